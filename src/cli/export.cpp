#include <fmt/ranges.h>

#include "cli/command.h"
#include "core/ownership.h"
#include "core/terminal.h"
#include "export/onnx_file.h"
#include "export/onnx_model.h"
#include "run/run_files.h"

namespace tutti::cli {
namespace {

/// The shape of each, by its name.
Json shapes_of_ports(const std::vector<OnnxGraph::Port>& ports) {
  Json shapes = Json::object();
  for (const OnnxGraph::Port& port : ports) {
    for (const auto& extent : port.shape) {
      std::visit([&](const auto& each) { shapes[port.name].push_back(each); }, extent);
    }
  }
  return shapes;
}

/// "input [batch, 1, time], state [batch, 768]".
std::string ports_as_text(const Json& shapes) {
  std::vector<std::string> ports;
  for (const auto& port : shapes.items()) {
    std::vector<std::string> extents;
    for (const Json& extent : port.value()) {
      extents.push_back(extent.is_string() ? extent.get<std::string>() : extent.dump());
    }
    ports.push_back(fmt::format("{} [{}]", port.key(), fmt::join(extents, ", ")));
  }
  return fmt::format("{}", fmt::join(ports, ", "));
}

class Export final : public Command {
 public:
  CommandHelp help() const override {
    return {"export", "Write a model as an ONNX file",
            "Audio is [batch, channels, time] at the model's rate. Images are [batch, channels,\n"
            "height, width] from 0 to 1, and give logits.\n\nExamples:\n"
            "  tutti export runs/quickstart --onnx model.onnx\n"
            "  tutti export runs/quickstart --onnx live.onnx --stream"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", "", model_, "A model file, or a run folder for its best model");
    arguments.required("--onnx", "FILE", out_, "The file to write");
    arguments.flag("--stream", stream_,
                   "Take audio block by block, with the state as an input and an output");
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    const weights::SafetensorsReader file(run::model_path(model_));
    const Path out = out_;
    if (!out.has_filename() || (exists(out) && !is_regular_file(out))) {
      throw InputError(R"(--onnx needs the name of a file, such as model.onnx, not "{}")", out_);
    }
    Outputs outputs("export", overwrite_);
    outputs.protect(file.path());
    outputs.check_not_an_input(out);
    if (out.extension() == ".safetensors") {
      throw InputError("{} is the name of a model file; choose one that ends in .onnx", out_);
    }

    const Destination to = outputs.claim(out);
    exporter::OnnxModel model = exporter::to_onnx(file, stream_);
    Json result{{"onnx", out_},
                {"inputs", shapes_of_ports(model.graph.inputs)},
                {"outputs", shapes_of_ports(model.graph.outputs)}};
    result.update(model.facts);
    write_file(to, exporter::encode_onnx(std::move(model.graph)));

    notice(fmt::format("wrote {}: it takes {} and gives {}", out_, ports_as_text(result["inputs"]),
                       ports_as_text(result["outputs"])));
    if (stream_) {
      notice(fmt::format("time must be a multiple of {}, and the output lags by {}",
                         result["block"].get<Index>(),
                         counted(result["delay"].get<Index>(), "sample")));
    }
    if (json_) fmt::print("{}", to_text(result, 2));
  }

 private:
  std::string model_;
  std::string out_;
  bool stream_ = false;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<Export>(); }

}  // namespace tutti::cli
