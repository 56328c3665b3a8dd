#include <algorithm>

#include "cli/device_choice.h"
#include "cli/outputs.h"
#include "core/floats.h"
#include "core/terminal.h"
#include "data/audio_writer.h"
#include "data/clip.h"
#include "data/listing.h"
#include "report/json.h"
#include "report/run_files.h"
#include "tasks/enhancer.h"

namespace tutti {
namespace {

struct Piece {
  Clip input;
  Path output;
  int format;
};

class Enhance final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "enhance", "Clean recordings with a trained model",
        "Each output keeps its input's rate, channels, length and, where its container allows,\n"
        "sample format.\n\nExamples:\n"
        "  tutti enhance runs/quickstart noisy.wav --out clean.wav\n"
        "  tutti enhance model.safetensors recordings/ --out cleaned/"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("MODEL", "", model_, "A model file, or a run folder for its best model");
    arguments.many("INPUT", "", inputs_, "Audio files, or folders of them");
    arguments.required("--out", "PATH", out_,
                       "A file; or a folder that mirrors the inputs, if it ends in /, is one "
                       "already, or an input is one");
    devices_.declare_device(arguments);
    arguments.json(json_);
  }

  void run() override {
    const SafetensorsReader model(model_path(model_));
    const std::vector<Piece> pieces = plan_pieces();
    const std::shared_ptr<Device> device = devices_.open_one();
    Enhancer enhancer(model, *device);
    for (const Piece& piece : pieces) {
      enhancer.channels().check(piece.input.path(), piece.input.info());
    }
    warn_of_bandwidth(pieces, enhancer.sample_rate());

    Json files = Json::array();
    for (const Piece& piece : pieces) {
      const Index clipped = write_audio(piece.output, enhance(enhancer, piece.input), piece.format);
      notice(fmt::format("wrote {}", piece.output.string()));
      if (clipped > 0) {
        warn(fmt::format("{} clipped in {}", counted(clipped, "sample"), piece.output.string()));
      }
      files.push_back({{"path", piece.input.path().string()},
                       {"output", piece.output.string()},
                       {"clipped_samples", clipped}});
    }
    if (json_) fmt::print("{}", to_text(Json{{"files", pieces.size()}, {"per_file", files}}, 2));
  }

 private:
  /// Finds every problem that it can before anything is written.
  std::vector<Piece> plan_pieces() const {
    std::vector<Piece> pieces;
    for (const auto& [input, output] : plan_outputs(inputs_, list_audio, out_)) {
      const Clip clip(input, 0);
      const bool named_alike = output.extension() == clip.path().extension();
      pieces.push_back(
          {clip, output,
           named_alike ? format_like(clip.info()) : output_format(output, clip.info())});
    }
    return pieces;
  }

  static void warn_of_bandwidth(const std::vector<Piece>& pieces, Index model_rate) {
    const auto wider = [&](const Piece& piece) { return piece.input.rate() > model_rate; };
    const auto first = std::ranges::find_if(pieces, wider);
    if (first == pieces.end()) return;
    const Index others = std::ranges::count_if(pieces, wider) - 1;
    warn(fmt::format("the model works at {} Hz, which cuts the bandwidth of {} ({} Hz){} to {} Hz",
                     model_rate, first->input.path().string(), first->input.rate(),
                     others > 0 ? " and " + counted(others, "other file") : "", model_rate / 2));
  }

  static Audio enhance(Enhancer& enhancer, const Clip& input) {
    try {
      Audio audio = enhancer.enhance(input.read_all());
      for (const Samples& channel : audio.channels) {
        if (all_finite(channel)) continue;
        throw Error("the model's output for {} is not finite", input.path().string());
      }
      return audio;
    } catch (const OutOfMemory& error) {
      throw OutOfMemory("{} is too long to enhance in one piece: {}; split it",
                        input.path().string(), error.what());
    }
  }

  std::string model_;
  std::vector<std::string> inputs_;
  std::string out_;
  DeviceChoice devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_enhance_command() { return std::make_unique<Enhance>(); }

}  // namespace tutti
