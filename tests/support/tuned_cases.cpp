#include "support/tuned_cases.h"

#include "ops/convolution/convolution.h"
#include "ops/convolution/matmul.h"
#include "ops/convolution/pooling.h"
#include "ops/convolution/resize.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/layer_norm.h"
#include "ops/reduce/reduce.h"
#include "ops/sequence/attention.h"
#include "ops/sequence/gru.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"

namespace tutti::test {
namespace {

using Inputs = std::vector<Value>;
using Cases = std::map<std::string, OpCase>;

/// In several chunks of rows, of which the last is short.
void add_sweeps(Cases& cases, Index rows, Index channels) {
  const Shape x{2, rows / 2, channels};
  const Shape each{channels};
  const auto put = [&](const char* name, std::vector<Shape> shapes, decltype(OpCase::build) build) {
    cases[name + " of "s + to_text(x)] = {std::move(shapes), std::move(build)};
  };
  put("bias", {x, each}, [](const Inputs& in) { return add_bias(in[0], in[1]); });
  put("relu", {x, each}, [](const Inputs& in) { return relu(add_bias(in[0], in[1])); });
  put("glu", {{2, rows / 2, 2 * channels}, {2 * channels}},
      [](const Inputs& in) { return glu(add_bias(in[0], in[1])); });
  put("relu and add", {x, each, x},
      [](const Inputs& in) { return add(relu(add_bias(in[0], in[1])), in[2]); });
  put("layer norm", {x, each}, [](const Inputs& in) { return layer_norm(in[0], in[1], 1e-5); });
  put("prelu", {x, each}, [](const Inputs& in) { return ops::prelu(in[0], in[1]); });
  put("bias and leaky relu", {x, each},
      [](const Inputs& in) { return leaky_relu(add_bias(in[0], in[1]), 0.2F); });
  put("silu", {x, each}, [](const Inputs& in) { return silu(add_bias(in[0], in[1])); });
  put("instance norm and silu", {x, each, each},
      [](const Inputs& in) { return silu(normalise_by_example(in[0], in[1], in[2], 1e-5)); });
  put("norm and prelu", {x, each, each, each}, [](const Inputs& in) {
    return ops::prelu(normalise_by_batch(in[0], in[1], in[2], 1e-5, Then::Nothing), in[3]);
  });
  put("depthwise", {x, {channels, 3, 1}}, [=](const Inputs& in) {
    return add(convolve(in[0], in[1], {.padding = 2, .dilation = 2, .groups = channels}), in[0]);
  });
  put("centring", {x}, [](const Inputs& in) { return silu(in[0] - ops::mean(in[0], {1})); });
  put("scaling", {x}, [](const Inputs& in) { return in[0] * ops::mean(in[0], {1, 2}); });
  put("permutation", {x}, [](const Inputs& in) { return permute(in[0], {1, 0, 2}); });
  for (const bool sync : {true, false}) {
    const auto norm = [sync](const Inputs& in, Value of, Then then) {
      of.graph().sync_batch_norm(sync);
      return normalise_by_batch(of, in[1], in[2], 1e-5, then);
    };
    put(sync ? "synced norm" : "norm", {x, each, each},
        [=](const Inputs& in) { return norm(in, in[0], Then::Relu); });
    put(sync ? "relu and synced norm" : "relu and norm", {x, each, each, each},
        [=](const Inputs& in) { return norm(in, relu(add_bias(in[0], in[3])), Then::Nothing); });
    put(sync ? "synced norm, add and relu" : "norm, add and relu", {x, each, each, x},
        [=](const Inputs& in) { return relu(add(norm(in, in[0], Then::Nothing), in[3])); });
  }
}

void add_recurrences(Cases& cases, Index width) {
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    const std::string name =
        std::to_string(width) + (direction == Direction::Forward ? "" : ", back");
    const auto small = [=](Index gates) { return uniform_noise(gates * width * width, 5, 0.2); };
    cases["gru of " + name] = {
        {{3 * width, width}, {2, 4, 3 * width}, {3 * width}},
        [=](const Inputs& in) { return gru_recurrence(in[1], in[0], in[2], direction); },
        {small(3)}};
    cases["lstm of " + name] = {
        {{4 * width, width}, {2, 4, 4 * width}},
        [=](const Inputs& in) { return lstm_recurrence(in[1], in[0], direction); },
        {small(4)}};
  }
}

}  // namespace

Cases tuned_cases() {
  const Shape x{3, 50, 12};
  const Shape image{2, 7, 6, 16};
  Cases cases{
      {"activations",
       {{x}, [](const Inputs& in) { return tanh(leaky_relu(add(sigmoid(relu(in[0])), in[0]))); }}},
      {"functions",
       {{x},
        [](const Inputs& in) {
          const Value positive = ops::exp(ops::abs(gelu(ops::sin(ops::cos(in[0])))));
          return at_least(ops::log(power(ops::rsqrt(ops::square(positive + 1)), -1.5)), 1.3);
        }}},
      {"arithmetic",
       {{x, x, {3, 1, 12}},
        [](const Inputs& in) { return ops::atan2(in[0] / (in[1] + 3), in[1] + 2) + in[2]; }}},
      {"add and relu", {{x, x}, [](const Inputs& in) { return relu(add(in[0], in[1])); }}},
      {"glu without a bias", {{{3, 50, 24}}, [](const Inputs& in) { return glu(in[0]); }}},
      {"multiply", {{x, x}, [](const Inputs& in) { return multiply(in[0], in[1]); }}},
      {"gate", {{x, {3, 50, 1}}, [](const Inputs& in) { return multiply(in[0], in[1]); }}},
      {"concat", {{x, {3, 50, 8}}, [](const Inputs& in) { return concat(in[0], in[1]); }}},
      {"padding", {{x}, [](const Inputs& in) { return resize_time(in[0], 57); }}},
      {"pooling",
       {{image},
        [](const Inputs& in) {
          return max_pool(in[0], {3, 2, 1});
        }}},
      {"resizing",
       {{image},
        [](const Inputs& in) {
          return resize_bilinear(in[0], {9, 11});
        }}},
      {"attention",
       {{{3, 20, 12}, {3, 20, 12}, {3, 20, 12}},
        [](const Inputs& in) { return attend(in[0], in[1], in[2], {3}); }}},
      {"from one channel",
       {{{2, 23, 20, 1}, {40, 7, 7, 1}},
        [](const Inputs& in) { return convolve(in[0], in[1], {.stride = 2, .padding = 3}); }}},
      {"to one channel",
       {{{2, 300, 48}, {48, 8, 1}},
        [](const Inputs& in) { return convolve_transposed(in[0], in[1], {.stride = 4}); }}},
      {"depthwise image",
       {{image, {16, 2, 3, 1}},
        [](const Inputs& in) {
          return convolve_transposed(
              in[0], in[1], {.padding = {{0, 1}, {2, 0}}, .dilation = {2, 1}, .groups = 16});
        }}},
      {"gru for each frequency",
       {{{2, 3, 5, 12}, {12, 4}, {12}},
        [](const Inputs& in) { return gru_recurrence(in[0], in[1], in[2], Direction::Forward); }}},
      {"one output", {{x, {1, 12}}, [](const Inputs& in) { return matmul(in[0], in[1]); }}}};
  // A first layer that is too spread out for the direct kernels.
  cases["dilated, from one channel"] = {
      {{8, 3, 1}, {8}}, [](const Inputs& in) {
        const Value data = in[0].graph().constant(uniform_noise(60, 9), {2, 30, 1});
        return relu(add_bias(convolve(data, in[0], {.dilation = 2}), in[1]));
      }};
  // Threads that are left over in a block; and two tiles of columns, of unequal widths.
  add_sweeps(cases, 1500, 12);
  add_sweeps(cases, 70, 268);
  // The widest LSTM of one launch; one that is no multiple of four; and both too wide.
  for (const Index width : {128, 7, 152}) add_recurrences(cases, width);
  return cases;
}

}  // namespace tutti::test
