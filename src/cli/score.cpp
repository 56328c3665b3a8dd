#include "cli/device_choice.h"
#include "cli/metric_lines.h"
#include "cli/protected_files.h"
#include "data/audio_writer.h"
#include "data/clip.h"
#include "data/pairing.h"
#include "report/json.h"
#include "tasks/experiment.h"
#include "tasks/scorer.h"

namespace tutti {
namespace {

struct ClipPair {
  Clip reference;
  Clip estimate;
};

class ScoreCommand final : public Command {
 public:
  CommandHelp help() const override {
    return {"score", "Compare estimates with their references: SI-SDR, STOI, the loss and more",
            "Folders are paired by relative name without extension, and the scores are means over\n"
            "the files. The loss's terms are shown unweighted.\n\nExamples:\n"
            "  tutti score test/clean cleaned/\n"
            "  tutti score clean.wav noisy.wav --set loss.stft.framing=tensorflow --json"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("REFERENCE", "", reference_, "The clean file, or a folder of them");
    arguments.required("ESTIMATE", "", estimate_, "The file to judge, or a folder of them");
    arguments.optional("--recipe", "FILE", recipe_,
                       "Take the loss from this recipe (default: l1 and stft)");
    arguments.integer("--sample-rate", rate_, kMinSampleRate, kMaxSampleRate,
                      "Score at this many Hz (default: each reference's rate)");
    arguments.optional("--gradient", "FILE.wav", gradient_,
                       "Write d loss / d estimate as a float WAV; for one pair");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    arguments.json(json_);
  }

  void run() override {
    const Table recipe =
        recipe_.empty() ? parse_recipe("[loss.l1]\n[loss.stft]", "the default loss", overrides_)
                        : load_recipe(recipe_, overrides_);
    if (check_outline(recipe, false) != Domain::Waveforms) {
      throw InputError("{} is a recipe for images; use `tutti evaluate`", recipe_);
    }
    const LossSet losses(recipe.table("loss"));
    const std::vector<ClipPair> pairs = open_pairs();
    const std::shared_ptr<Device> device = devices_.open_one();
    Evaluator evaluator(*device);

    std::vector<Metrics> scores;
    Json per_file = Json::array();
    for (const auto& [reference, estimate] : pairs) {
      Audio estimated = estimate.read_all();
      // Two rates can round to lengths that differ slightly.
      for (Samples& channel : estimated.channels) channel.resize(reference.length());
      const Score result =
          score(reference.read_all(), estimated, losses, !gradient_.empty(), evaluator);
      if (!gradient_.empty()) write_audio(gradient_, result.gradient, float_wav_format());
      per_file.push_back(with_metrics({{"path", estimate.path().string()}}, result.metrics));
      scores.push_back(result.metrics);
    }
    print(mean_of(scores), per_file);
  }

 private:
  std::vector<ClipPair> open_pairs() const {
    const std::vector<ListedFile> references = list_audio(reference_);
    const std::vector<ListedFile> estimates = list_audio(estimate_);
    const bool single = references.size() == 1 && estimates.size() == 1 &&
                        !is_directory(Path(reference_)) && !is_directory(Path(estimate_));
    std::vector<ClipPair> pairs;
    ProtectedFiles inputs;
    for (const FilePair& pair : single ? std::vector{FilePair{references[0], estimates[0]}}
                                       : pair_by_name(references, estimates)) {
      check_complete(pair, reference_, estimate_);
      const Clip reference(pair.reference.value().path, rate_);
      const Clip estimate(pair.other.value().path, reference.rate());
      check_aligned(reference, estimate);
      inputs.add(reference.path());
      inputs.add(estimate.path());
      pairs.push_back({reference, estimate});
    }
    if (gradient_.empty()) return pairs;
    if (pairs.size() > 1)
      throw InputError("--gradient takes one pair of files, not {}", pairs.size());
    inputs.check(gradient_);
    return pairs;
  }

  void print(const Metrics& means, const Json& per_file) const {
    if (json_) {
      Json json = with_metrics(Json::object(), means);
      json["files"] = per_file.size();
      json["per_file"] = per_file;
      fmt::print("{}", to_text(json, 2));
      return;
    }
    fmt::print("{:<20} {}\n", "files", per_file.size());
    print_metrics(means);
  }

  std::string reference_;
  std::string estimate_;
  std::string recipe_;
  Index rate_ = 0;
  std::string gradient_;
  Overrides overrides_;
  DeviceChoice devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace tutti
