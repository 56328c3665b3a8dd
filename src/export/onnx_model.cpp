#include "export/onnx_model.h"

#include "convert/image_model.h"
#include "core/error.h"
#include "cpu/cpu_device.h"
#include "data/audio/data_options.h"
#include "export/onnx_stream.h"
#include "graph/evaluator.h"
#include "infer/audio_model.h"
#include "infer/model_stream.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::exporter {
namespace {

constexpr const char* kInputName = "input";

/// With its channels second. A sequence may have any length.
OnnxGraph::Port port_for(const char* name, Value value) {
  const Shape shape = value.shape();
  OnnxGraph::Port port{name, OnnxGraph::kFloat, {"batch", shape.back()}};
  if (shape.size() == 3) port.shape.emplace_back("time");
  if (shape.size() == 4) port.shape.insert(port.shape.end(), {shape[1], shape[2]});
  return port;
}

std::vector<float> fold(Value static_value, std::span<const float> weights) {
  cpu::CpuDevice device;
  device.enter();
  const Buffer held = upload(device, *device.make_stream(), weights);
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  const Value copy = StaticCopies(static_value.graph(), *graph).of(static_value);
  graph->keep(copy);
  Evaluator evaluator(device, held.as<float>());
  evaluator.run(std::move(graph), {});
  return evaluator.read(copy);
}

/// Lets `write` lead from `x` to `y`, and makes those two the first input and output.
OnnxGraph graph_between(Value x, Value y, const weights::SafetensorsReader& file,
                        const std::function<Onnx::Name(Onnx&)>& write) {
  const std::vector<float> weights = weights::read_state_dict(file, x.graph().parameters());
  Onnx o(weights, [&](Value value) { return fold(value, weights); });
  o.graph().inputs.push_back(port_for(kInputName, x));
  try {
    o.output(write(o), port_for("output", y));
  } catch (const InputError& error) {
    throw InputError("{} cannot be exported: {}", file.path().string(), error.what());
  }
  std::ranges::reverse(o.graph().outputs);
  return std::move(o.graph());
}

OnnxModel audio_to_onnx(const weights::SafetensorsReader& file, const recipe::Table& recipe,
                        bool stream) {
  const ChannelLayout channels = read_channel_layout(recipe.table("data"));
  const Index rate = read_sample_rate(recipe.table("data"), recipe::kRequired);
  Json facts{{"task", "enhance"}, {"sample_rate", rate}};
  Graph graph(Graph::Mode::Translatable);
  const Value x = graph.input({1, 1, channels.count});
  const models::Model model = infer::waveform_model(recipe, rate, channels);
  const Value y = model.build(x);
  if (!stream) {
    const auto write = [&](Onnx& o) {
      o.define(x, kInputName);
      return o.write(y);
    };
    return {graph_between(x, y, file, write), facts};
  }
  if (const auto reason = infer::why_not_streamable(model)) {
    throw InputError("{} cannot stream: {}; export it without --stream", file.path().string(),
                     *reason);
  }
  const Index block = ops::least_block(x, y);
  const ops::BlockGraph pass = ops::make_block_graph(x, y, block);
  facts.update({{"block", block}, {"delay", pass.delay}, {"latency", block + pass.delay}});
  return {graph_between(x, y, file, [&](Onnx& o) { return write_stream(o, pass, kInputName); }),
          facts};
}

OnnxModel image_to_onnx(const weights::SafetensorsReader& file, const recipe::Table& recipe,
                        const models::TaskType& task) {
  const convert::ImageModel image(recipe.table("model"), task,
                                  data::read_image_format(recipe.table("data")));
  const data::ImageFormat& format = image.format;
  Graph graph(Graph::Mode::Translatable);
  const Value x = graph.input(image.input_shape(1));
  const Value y = image.model.build(x);
  const auto write = [&](Onnx& o) {
    const auto per_channel = [&](const std::vector<double>& values) {
      return o.floats({format.channels, 1, 1},
                      [&](Index c) { return static_cast<float>(values[c]); });
    };
    const Onnx::Name centred = o.node("Sub", {kInputName, per_channel(format.mean)});
    o.define(x, o.node("Div", {centred, per_channel(format.std)}));
    return o.write(y);
  };
  return {graph_between(x, y, file, write), {{"task", task.name}, {"classes", format.classes}}};
}

}  // namespace

OnnxModel to_onnx(const weights::SafetensorsReader& model_file, bool stream) {
  const recipe::Table recipe = weights::recipe_of(model_file);
  const models::TaskType& task = models::read_task(recipe);
  if (stream && !task.audio) {
    throw InputError("{} is a model for images, and only audio streams; export it without --stream",
                     model_file.path().string());
  }
  OnnxModel model = task.audio ? audio_to_onnx(model_file, recipe, stream)
                               : image_to_onnx(model_file, recipe, task);
  for (const auto& [key, value] : model.facts.items()) {
    std::string text = to_text(value, -1);
    text.pop_back();
    model.graph.metadata[key] = value.is_string() ? value.get<std::string>() : text;
  }
  return model;
}

}  // namespace tutti::exporter
