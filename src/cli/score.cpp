#include <algorithm>
#include <cmath>
#include <map>

#include "cli/device_flags.h"
#include "core/json.h"
#include "core/leftover.h"
#include "core/ownership.h"
#include "evaluate/pair_scores.h"
#include "report/text/metric_lines.h"
#include "tasks/experiment.h"

namespace tutti::cli {
namespace {

class ScoreCommand final : public Command {
 public:
  CommandHelp help() const override {
    return {"score", "Compare estimates with their references: SI-SDR, STOI, the loss and more",
            "Folders are paired by relative name without extension, and the scores are means over\n"
            "the files. The loss's terms are shown unweighted.\n\nExamples:\n"
            "  tutti score test/clean cleaned/\n"
            "  tutti score dns/clean cleaned/ --pair-by 'fileid_[0-9]+'\n"
            "  tutti score recordings/ --external 'dnsmos=python3 score_dnsmos.py {estimates}'\n"
            "  tutti score clean.wav noisy.wav --set loss.stft.framing=tensorflow --json"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("REFERENCE", "", reference_, "The clean file, or a folder of them");
    arguments.optional("ESTIMATE", "", estimate_,
                       "The file to judge, or a folder of them. Without it, the first is judged, "
                       "by --external alone");
    arguments.scorers(scorers_);
    arguments.optional("--pair-by", "PATTERN", pair_by_,
                       "Pair files by the part of their names that this regular expression finds");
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
    const recipe::Table recipe =
        recipe_.empty()
            ? recipe::parse_recipe("[loss.l1]\n[loss.stft]", "the default loss", overrides_)
            : recipe::load_recipe(recipe_, overrides_);
    if (!models::read_task(recipe, false).audio) {
      throw InputError("{} is a recipe for images; use `tutti evaluate`", recipe_);
    }
    const losses::LossSet losses(recipe.table("loss"));
    remove_leftovers_on_signals();
    std::optional<evaluate::ExternalScores> external;
    if (!scorers_.empty()) external.emplace(scorers_, losses);
    if (estimate_.empty()) return score_without_references(external);
    const std::vector<evaluate::ClipPair> pairs =
        evaluate::open_pairs(reference_, estimate_, pair_by_, rate_);
    const auto gradient = gradient_.empty() ? std::nullopt : std::optional(gradient_file(pairs));
    std::vector<Metrics> scores = evaluate::score_pairs(pairs, losses, devices_.opener(), gradient);
    if (external) add_external(pairs, *external, scores);
    const std::vector<double> delays = evaluate::find_delays(pairs);
    Json per_file = Json::array();
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      per_file.push_back(with_metrics({{"path", pairs[i].estimate.label()}}, scores[i]));
      if (delays[i] != 0) per_file.back()["delay_ms"] = delays[i];
    }
    print(mean_of(scores), per_file);
  }

 private:
  static void add_external(const std::vector<evaluate::ClipPair>& pairs,
                           const evaluate::ExternalScores& external, std::vector<Metrics>& scores) {
    std::vector<data::Clip> references;
    std::vector<data::Clip> estimates;
    for (const auto& [reference, estimate] : pairs) {
      references.push_back(reference);
      estimates.push_back(estimate);
    }
    const std::vector<Metrics> more = evaluate::score_externally(references, estimates, external);
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i].insert(scores[i].end(), more[i].begin(), more[i].end());
  }

  void score_without_references(const std::optional<evaluate::ExternalScores>& external) const {
    if (!external || !gradient_.empty() || !pair_by_.empty() ||
        std::ranges::any_of(external->scorers(), &evaluate::ExternalScorer::needs_reference)) {
      throw InputError(
          "ESTIMATE is required, unless all that is asked for are --external scores that take only "
          "{{estimate}} or {{estimates}}");
    }
    const std::vector<data::Clip> clips = evaluate::open_recordings(reference_, rate_);
    const std::vector<Metrics> scores = evaluate::score_externally({}, clips, *external);
    Json per_file = Json::array();
    for (std::size_t i = 0; i < clips.size(); ++i)
      per_file.push_back(with_metrics({{"path", clips[i].label()}}, scores[i]));
    print(mean_of(scores), per_file);
  }

  Destination gradient_file(const std::vector<evaluate::ClipPair>& pairs) const {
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
    report::print_metrics(means);
  }

  std::string reference_;
  std::string estimate_;
  std::vector<std::string> scorers_;
  std::string pair_by_;
  std::string recipe_;
  Index rate_ = 0;
  std::string gradient_;
  recipe::Overrides overrides_;
  DeviceFlags devices_;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_score_command() { return std::make_unique<ScoreCommand>(); }

}  // namespace tutti::cli
