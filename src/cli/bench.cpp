#include <algorithm>

#include "cli/device_flags.h"
#include "core/terminal.h"
#include "report/text/ledger_report.h"
#include "report/text/profile_report.h"
#include "tasks/experiment.h"

namespace tutti::cli {
namespace {

constexpr Index kWarmUpSteps = 2;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

class StepTimer final : public engine::Observer {
 public:
  void step_accepted(Index step, double /*loss*/) override {
    const double elapsed = std::exchange(watch_, {}).seconds();
    if (step > kWarmUpSteps) seconds.push_back(elapsed);
    if (step == kWarmUpSteps) profile.restart();
  }

  // A refused step skips the update, and would flatter the time.
  void step_refused(Index step, const std::string& reason) override {
    throw TrainingFault("step {}: {}; lower optimizer.lr for the benchmark", step, reason);
  }

  /// Of steps that take turns with and without checks. Neighbours share the machine's moods.
  double cost_of_checks() const {
    std::vector<double> ratios;
    for (std::size_t i = 0; i + 1 < seconds.size(); ++i) {
      ratios.push_back(i % 2 == 0 ? seconds[i] / seconds[i + 1] : seconds[i + 1] / seconds[i]);
    }
    return median(ratios) - 1;
  }

  std::vector<double> seconds;
  engine::Profile profile;

 private:
  Stopwatch watch_;
};

class Bench final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "bench", "Time a recipe's training step on generated data",
        "Reports the median step after warm-up, and the peak memory: of the whole process on the\n"
        "CPU, or of tutti's allocations on the fullest GPU. The recipe's files are not needed.\n\n"
        "Examples:\n  tutti bench denoiser.toml --loss-only --replicas 1\n"
        "  tutti bench denoiser.toml --ledger --set train.shards=1"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A TOML recipe");
    arguments.integer("--steps", steps_, 1, 1'000'000, "How many steps to time (default: 10)");
    arguments.flag("--loss-only", loss_only_,
                   "Time the loss, forward and backward, without the model");
    arguments.flag("--guards", guards_,
                   "Leave the checksums out of every other step, and report what they cost");
    arguments.flag("--profile", profile_, "Also show the time of each operation");
    arguments.flag("--ledger", ledger_,
                   "Run nothing, and count what one GPU would be asked to do in a step");
    arguments.overrides(overrides_);
    devices_.declare_replicas(arguments);
    arguments.json(json_);
  }

  void run() override {
    if (guards_ && steps_ < 2) throw InputError("--guards needs --steps 2 or more");
    if (ledger_ && (guards_ || profile_)) {
      throw InputError("--ledger times nothing, so it does not go with --guards or --profile");
    }
    std::vector<std::string> unused{"data.train",
                                    "data.valid",
                                    "data.test",
                                    "data.valid_fraction",
                                    "data.group_by",
                                    "data.stride_seconds",
                                    "data.cache_mb",
                                    "data.on_error",
                                    "data.check_pairs",
                                    "data.hold_out_noise",
                                    "data.degrade_validation",
                                    "train.steps",
                                    "train.epochs",
                                    "train.checkpoint_every",
                                    "train.keep_checkpoints",
                                    "train.early_stop",
                                    "train.monitor",
                                    "train.monitor_mode",
                                    "train.validate_every",
                                    "train.phase_warmup_steps"};
    if (loss_only_) unused.emplace_back("model");
    overrides_.check_used("bench", {}, unused);
    const auto experiment =
        tasks::read_experiment(recipe::load_recipe(recipe_, overrides_),
                               tasks::Benchmark{kWarmUpSteps + steps_, loss_only_});
    const engine::TrainOptions& options = experiment->options();
    if (ledger_) {
      const Index replicas = devices_.replicas_or(1);
      run::check_replicas(replicas, options);
      return report::print_ledger(
          engine::ledger_of(*experiment->make_task(), options, static_cast<int>(replicas)), json_);
    }
    run::as_job(options.timeout_seconds, [&](engine::Job& job) {
      const auto task = experiment->make_task();
      engine::Trainer trainer(*task, options, devices_.open_replicas(options, job));
      StepTimer timer;
      trainer.train(job, timer,
                    {.saves = false,
                     .checked = [&](Index step) { return !guards_ || step % 2 == 1; },
                     .profile = profile_ ? &timer.profile : nullptr});
      if (job.leads()) report(timer, trainer, std::ssize(job.names()));
    });
  }

 private:
  void report(const StepTimer& timer, const engine::Trainer& trainer, Index replicas) const {
    const std::vector<Placement>& placements = trainer.placements();
    const double seconds = median(timer.seconds);
    Index peak = 0;
    for (const Placement& placement : placements) {
      peak = std::max(peak, placement.device->peak_bytes());
    }
    const Json profile =
        profile_ ? report::describe_profile(timer.profile, steps_, trainer) : Json::object();
    if (json_) {
      Json json{{"seconds_per_step", seconds},
                {"peak_bytes", peak},
                {"steps", steps_},
                {"device", placements.front().device->model()},
                {"replicas", replicas}};
      if (guards_) json["guard_share"] = timer.cost_of_checks();
      json.update(profile);
      return fmt::print("{}", to_text(json, 2));
    }
    fmt::print("{:.1f} ms a step (median of {}), peak memory {}\n", 1000 * seconds, steps_,
               bytes_text(peak));
    if (guards_) fmt::print("the checksums add {:.1f}%\n", 100 * timer.cost_of_checks());
    if (profile_) report::print_profile(profile);
  }

  std::string recipe_;
  Index steps_ = 10;
  bool loss_only_ = false;
  bool guards_ = false;
  bool profile_ = false;
  bool ledger_ = false;
  recipe::Overrides overrides_;
  DeviceFlags devices_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_bench_command() { return std::make_unique<Bench>(); }

}  // namespace tutti::cli
