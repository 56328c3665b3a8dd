// usage: tutti_onnx_reference RECIPE FOLDER [LENGTH...]
// Writes FOLDER/model.safetensors with random weights, and FOLDER/cases.safetensors with inputs and
// what tutti makes of them, channels second, for against_runtime.py.
#include "convert/predictor.h"
#include "core/error.h"
#include "core/random.h"
#include "cpu/cpu_device.h"
#include "data/audio/data_options.h"
#include "infer/audio_model.h"
#include "infer/enhancer.h"
#include "recipe/recipe.h"
#include "support/parts.h"
#include "weights/model_file.h"

namespace tutti::test {
namespace {

constexpr Index kExamples = 3;

Samples drawn(Index count, const std::string& purpose, double low, double high) {
  Samples values(count);
  Random(0, purpose).fill_uniform(values, low, high);
  return values;
}

/// Gains, biases and statistics of norms start at 0 or 1, which would hide a mix-up.
void write_random_model(const Path& path, const Model& model, const std::string& recipe) {
  Samples weights = model.initial_weights(1);
  // Fresh weights pass so little through the deepest layers that a fault there would not show.
  if (model.signature().task->audio) {
    for (float& weight : weights) weight *= 2;
  }
  for (const Parameter& parameter : model.parameters().all()) {
    if (parameter.bound > 0) continue;
    Random(1, parameter.name)
        .fill_uniform(slice(std::span(weights), parameter), parameter.centre - 0.3,
                      parameter.centre + 0.3);
  }
  write_model_file(path, recipe, model.parameters(), weights);
}

void append(NamedTensor& tensor, const Channels& planes) {
  for (const Samples& plane : planes)
    tensor.values.insert(tensor.values.end(), plane.begin(), plane.end());
}

std::vector<NamedTensor> audio_cases(Enhancer& enhancer, Index length) {
  const Index channels = enhancer.channels().count;
  std::vector<NamedTensor> cases;
  for (const char* name : {"input", "output", "streamed"}) {
    cases.push_back({fmt::format("{}.{}", name, length), {kExamples, channels, length}});
  }
  if (enhancer.why_not_streamable()) cases.pop_back();
  for (Index example = 0; example < kExamples; ++example) {
    const Channels x =
        separated(drawn(length * channels, std::to_string(example), -0.9, 1), channels);
    append(cases[0], x);
    append(cases[1], enhancer.run(x));
    if (cases.size() < 3) continue;
    const auto stream = enhancer.stream();
    Samples y = interleaved(stream->push(x));
    for (const float value : interleaved(stream->finish())) y.push_back(value);
    append(cases[2], separated(y, channels));
  }
  return cases;
}

std::vector<NamedTensor> image_cases(Predictor& predictor, Index outputs) {
  const ImageFormat& format = predictor.format();
  const ImageSize size = format.size;
  std::vector<NamedTensor> cases{{"input.0", {kExamples, format.channels, size.height, size.width}},
                                 {"output.0", {kExamples, outputs, size.height, size.width}}};
  if (!predictor.segments()) cases[1].shape.resize(2);
  for (Index example = 0; example < kExamples; ++example) {
    const Image image{size, format.channels,
                      drawn(size.pixels() * format.channels, std::to_string(example), 0, 1)};
    append(cases[0], separated(image.values, format.channels));
    append(cases[1], separated(predictor.logits(normalised(image, format)), outputs));
  }
  return cases;
}

void write_reference(const std::vector<std::string>& arguments) {
  const Table recipe = load_recipe(arguments.at(0), {});
  const Path folder = arguments.at(1);
  const Path model_file = folder / "model.safetensors";
  const TaskType& task = read_task(recipe, false);
  CpuDevice cpu;
  cpu.enter();
  std::vector<NamedTensor> cases;
  if (task.audio) {
    const ChannelLayout channels = read_channel_layout(recipe.table("data"));
    const Model model = waveform_model(recipe, 1000, channels);
    write_random_model(model_file, model, model_recipe(model, channels, {-24}));
    Enhancer enhancer(SafetensorsReader(model_file), cpu);
    for (const std::string& length : std::span(arguments).subspan(2)) {
      std::ranges::move(audio_cases(enhancer, std::stol(length)), std::back_inserter(cases));
    }
  } else {
    const ImageModel image(recipe.table("model"), task, read_image_format(recipe.table("data")));
    write_random_model(model_file, image.model, image.recipe());
    Predictor predictor(SafetensorsReader(model_file), cpu);
    cases = image_cases(predictor, image.model.signature().outputs);
  }
  write_file(folder / "cases.safetensors", encode_safetensors(cases, {{"format", "np"}}));
}

}  // namespace
}  // namespace tutti::test

int main(int argc, char** argv) {
  try {
    tutti::test::write_reference({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
