#include <cmath>
#include <map>

#include "cli/device_choice.h"
#include "cli/metric_lines.h"
#include "core/leftover.h"
#include "core/ownership.h"
#include "core/parallel.h"
#include "data/audio_writer.h"
#include "data/clip.h"
#include "data/pair_fit.h"
#include "data/pairing.h"
#include "engine/share_out.h"
#include "report/file_progress.h"
#include "report/json.h"
#include "tasks/experiment.h"
#include "tasks/scorer.h"

namespace tutti {
namespace {

struct ClipPair {
  Clip reference;
  Clip estimate;
};

/// In milliseconds. It warns of them, and of estimates that are upside down or of something else.
std::vector<double> find_delays(const std::vector<ClipPair>& pairs) {
  std::vector<PairFit> fits(pairs.size());
  for_each_in_parallel(std::ssize(pairs),
                       [&](Index i) { fits[i] = fit_of(pairs[i].reference, pairs[i].estimate); });
  std::vector<double> delays(pairs.size());
  std::map<PairFit::Kind, std::vector<Suspect>> found;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Clip& estimate = pairs[i].estimate;
    if (fits[i].kind != PairFit::kSound)
      found[fits[i].kind].push_back(suspect_of(fits[i], estimate));
    delays[i] = 1000.0 * static_cast<double>(fits[i].lag) / static_cast<double>(estimate.rate());
  }
  Remarks remarks;
  remarks.suspect(found[PairFit::kOffset],
                  "a delay spoils these scores, so align the estimates first");
  remarks.suspect(found[PairFit::kInverted],
                  "these estimates have the opposite sign of their references");
  remarks.suspect(found[PairFit::kUnrelated], "these estimates show no trace of their references");
  remarks.announce();
  return delays;
}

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
    devices_.declare_count(arguments, "How many GPUs or threads share the files (default: all)");
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    overrides_.check_used("score", {"loss"}, {""});
    const Table recipe =
        recipe_.empty() ? parse_recipe("[loss.l1]\n[loss.stft]", "the default loss", overrides_)
                        : load_recipe(recipe_, overrides_);
    if (check_outline(recipe, false) != Domain::Waveforms) {
      throw InputError("{} is a recipe for images; use `tutti evaluate`", recipe_);
    }
    const LossSet losses(recipe.table("loss"));
    const std::vector<ClipPair> pairs = open_pairs();
    const auto gradient = gradient_.empty() ? std::nullopt : std::optional(gradient_file(pairs));
    remove_leftovers_on_signals();
    const std::vector<Metrics> scores = score_all(pairs, losses, gradient);
    const std::vector<double> delays = find_delays(pairs);
    Json per_file = Json::array();
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      per_file.push_back(with_metrics({{"path", pairs[i].estimate.path().string()}}, scores[i]));
      if (delays[i] != 0) per_file.back()["delay_ms"] = delays[i];
    }
    print(mean_of(scores), per_file);
  }

 private:
  std::vector<Metrics> score_all(const std::vector<ClipPair>& pairs, const LossSet& losses,
                                 const std::optional<Destination>& file) {
    Job job(INFINITY);
    const std::vector<Placement> placements = devices_.open_all(job, std::ssize(pairs));
    double seconds = 0;
    for (const ClipPair& pair : pairs) seconds += track_of(pair.reference).seconds();
    FileProgress progress(std::ssize(pairs), file ? 2 * seconds : seconds);
    std::vector<Metrics> scores(pairs.size());
    share_out(std::ssize(pairs), placements, job, [&](const Share& share) {
      Evaluator evaluator(share.device());
      share.for_each([&](Index i) {
        const Track reference = track_of(pairs[i].reference);
        const auto advance = [&](Index frames) {
          share.go_on();
          progress.advance(frames, reference.rate);
        };
        const auto compare = [&](const ChannelSink& gradient) {
          scores[i] =
              score(reference, track_of(pairs[i].estimate), losses, evaluator, advance, gradient);
        };
        if (!file) {
          compare({});
        } else {
          write_audio(*file, info_of(reference, float_wav_format()), compare);
        }
        progress.file_done();
      });
    });
    return scores;
  }

  std::vector<ClipPair> open_pairs() const {
    const std::vector<ListedFile> references = list_audio(reference_);
    const std::vector<ListedFile> estimates = list_audio(estimate_);
    const bool single = references.size() == 1 && estimates.size() == 1 &&
                        !is_directory(Path(reference_)) && !is_directory(Path(estimate_));
    std::vector<ClipPair> pairs;

    for (const FilePair& pair : single ? std::vector{FilePair{references[0], estimates[0]}}
                                       : pair_by_name(references, estimates)) {
      check_complete(pair, reference_, estimate_);
      const Clip reference(pair.reference.value().path, rate_);
      const Clip estimate(pair.other.value().path, reference.rate());
      check_aligned(reference, estimate);

      pairs.push_back({reference, estimate});
    }
    return pairs;
  }

  Destination gradient_file(const std::vector<ClipPair>& pairs) const {
    if (pairs.size() > 1)
      throw InputError("--gradient takes one pair of files, not {}", pairs.size());
    Outputs outputs("score", overwrite_);
    outputs.protect(pairs.front().reference.path());
    outputs.protect(pairs.front().estimate.path());
    if (!recipe_.empty()) outputs.protect(recipe_);
    return outputs.claim(gradient_);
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
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace tutti
