// Stacks of layers that have between them every kind that can stream.
#pragma once

#include <array>
#include <string>

namespace tutti::test {

/// The lines of a [model].
inline std::string stack_of(const std::string& layers) {
  return "type = 'layers'\nlayers = [" + layers + "]\n";
}

constexpr std::array kWaveformStacks{
    "{type='conv1d', channels=4, kernel=3, dilation=2, padding='causal', name='a'},"
    "{type='tanh'}, {type='conv1d', channels=4, kernel=4, groups=2, padding='same'},"
    "{type='batch_norm'}, {type='gru', hidden=4}, {type='layer_norm', name='b'},"
    "{type='multiply', from=['a', 'b']}, {type='dropout'}, {type='linear'}",
    "{type='conv1d', channels=2, kernel=3, stride=2, padding=5},"
    "{type='max_pool', kernel=3, stride=2, padding=1}, {type='lstm', hidden=3},"
    "{type='avg_pool', kernel=3, stride=1, padding=1}, {type='upsample'},"
    "{type='conv_transpose1d', kernel=3, stride=2, padding=2, output_padding=1, name='a'},"
    "{type='concat', from=['input', 'a']}, {type='conv1d', kernel=2, padding=1}",
    "{type='conv1d', channels=2, kernel=9}, {type='halve_rate'}, {type='leaky_relu'},"
    "{type='conv_transpose1d', channels=2, kernel=2, dilation=3, padding='causal'},"
    "{type='double_rate'}, {type='glu'}",
};

constexpr const char* kTimeFrequencyStack = R"(
  { type = "stft", fft_size = 16, hop = 4, window = "hamming", frequency_axis = true, name = "spectrum" },
  { type = "compress", exponent = 0.5 },
  { type = "conv2d", channels = 4, kernel = [2, 3], stride = [1, 2], padding = [0, 1], causal = true, weight_norm = true },
  { type = "batch_norm" },
  { type = "prelu", per_channel = true, name = "skip" },
  { type = "gru", hidden = 2, bidirectional = true, axis = "frequency", weight_norm = true },
  { type = "layer_norm", axes = ["frequency", "channels"] },
  { type = "attention", heads = 2, axis = "frequency" },
  { type = "lstm", hidden = 4 },
  { type = "linear", channels = 5, axis = "frequency" },
  { type = "silu" },
  { type = "conv2d", channels = 4, kernel = 3, dilation = [2, 1], groups = 4, padding = "same" },
  { type = "group_norm", groups = 2, axes = "frequency", eps = 0.1 },
  { type = "max_pool", kernel = [2, 1] },
  { type = "upsample", scale = [2, 1], name = "coarse" },
  { type = "add", from = ["skip", "coarse"] },
  { type = "conv_transpose2d", channels = 2, kernel = [2, 3], stride = [1, 2], padding = [0, 1], causal = true, name = "mask" },
  { type = "complex_multiply", from = ["spectrum", "mask"] },
  { type = "istft" },
)";

constexpr const char* kGeneralStack = R"(
  { type = "conv1d", channels = 12, kernel = 3, padding = "same" },
  { type = "reshape", shape = [2, 3, -1] },
  { type = "permute", order = [4, 2, 3] },
  { type = "gain", axes = [2, 4] },
  { type = "sum", axes = 2 },
  { type = "reshape", shape = [3, 2] },
  { type = "pad", axis = "frequency", before = 1 },
  { type = "pad", axis = "time", before = 2, after = 1 },
  { type = "slice", axis = "time", start = 1, stop = -2 },
  { type = "bias", axes = ["frequency", "channels"] },
  { type = "gelu", name = "a" },
  { type = "softmax", axis = "frequency", name = "b" },
  { type = "log" },
  { type = "sin" },
  { type = "scale", factor = 0.5, offset = 1, name = "c" },
  { type = "divide", from = ["a", "c"], name = "d" },
  { type = "atan2", from = ["d", "b"] },
  { type = "cos" },
  { type = "abs" },
  { type = "power", exponent = 1.5 },
  { type = "exp", name = "e" },
  { type = "mean", axes = "frequency", name = "f" },
  { type = "subtract", from = ["e", "f"], name = "g" },
  { type = "polar", from = ["c", "b"] },
  { type = "phase", name = "h" },
  { type = "concat", axis = "frequency", from = ["g", "h"] },
  { type = "reshape", shape = [-1] },
  { type = "linear", weight_norm = true },
)";

}  // namespace tutti::test
