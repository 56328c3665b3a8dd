#include "cli/device_flags.h"
#include "core/json.h"
#include "core/temporary_folder.h"
#include "core/terminal.h"
#include "engine/trainer.h"
#include "run/checkpoint_file.h"
#include "run/trace.h"
#include "tasks/experiment.h"
#include "weights/checksum.h"

namespace tutti::cli {
namespace {

/// Takes each checkpoint through a real file.
class ResumableTrace final : public run::Trace {
 public:
  explicit ResumableTrace(const tasks::Experiment& experiment)
      : run::Trace(experiment.trained_parameters()), experiment_(experiment) {}

  void checkpoint(const engine::Checkpoint& checkpoint) override {
    const TemporaryFolder folder;
    const Path file = folder / "checkpoint";
    run::write_checkpoint(file, checkpoint, {}, experiment_.trained_parameters(), 0);
    if (const auto damage = weights::damage_in(file))
      throw Error("{} is damaged: {}", file.string(), *damage);
    saved = run::CheckpointFile(file).read(experiment_.trained_parameters());
  }

  engine::Checkpoint saved;

 private:
  const tasks::Experiment& experiment_;
};

class Verify final : public Command {
 public:
  CommandHelp help() const override {
    return {"verify",
            "Check that a recipe gives the same bits on several replica counts and across a resume",
            "It runs the first steps on the recipe's own data, and writes no run folder. On a\n"
            "mismatch it names the first step and tensor that differ, and exits with 3.\n\n"
            "Example:\n  tutti verify denoiser.toml --replicas 1,2,4 --steps 10"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A TOML recipe");
    arguments.integers("--replicas", counts_, 1, 1024,
                       "The replica counts to compare (default: 1,2,3, up to train.shards)");
    arguments.integer("--steps", steps_, 2, recipe::kMaxSteps,
                      "How many steps to run (default: 6)");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    devices_.declare_fast_path(arguments);
    arguments.json(json_);
  }

  void run() override {
    experiment_ = tasks::read_experiment(recipe::load_recipe(recipe_, overrides_));
    const engine::TrainOptions& options = experiment_->options();
    if (counts_.empty()) {
      for (Index count = 1; count <= std::min<Index>(3, options.shards); ++count)
        counts_.push_back(count);
    }
    for (const Index count : counts_) run::check_replicas(count, options);
    devices_.open_one();
    data::FileIndex index = data::FileIndex::cached();
    tasks::usable_data(*experiment_, index);
    task_ = experiment_->make_task();
    steps_ = std::min(steps_, engine::Batching(options, task_->epoch_size()).length().steps);

    for (const Index count : counts_) {
      run::Trace trace(experiment_->trained_parameters());
      train(count, trace, {.stop_after = steps_, .saves = false});
      add(counted(count, "replica"), count, trace);
    }
    ResumableTrace trace(*experiment_);
    const Index half = ceil_div(first_->steps(), 2);
    const bool paused = train(counts_.back(), trace, {.stop_after = half}).paused;
    if (paused)
      train(counts_.front(), trace, {.resume = &trace.saved, .stop_after = steps_, .saves = false});
    add(fmt::format("{}, resumed on {} after step {}", counted(counts_.back(), "replica"),
                    counts_.front(), half),
        counts_.back(), trace);
    conclude();
  }

 private:
  engine::Outcome train(Index replicas, run::Trace& trace, engine::RunControls controls) {
    const engine::TrainOptions& options = experiment_->options();
    controls.traces = true;
    engine::Job job(options.timeout_seconds);
    return engine::Trainer(*task_, options, devices_.place(replicas, options.tf32))
        .train(job, trace, controls);
  }

  void add(const std::string& title, Index replicas, const run::Trace& trace) {
    if (!first_) first_.emplace(trace);
    Json run{{"run", title}, {"replicas", replicas}, {"hash", trace.hash()}};
    std::string note;
    if (const auto difference = first_->first_difference(trace)) {
      run["first_difference"] = {{"step", difference->step}, {"tensor", difference->name}};
      note = fmt::format(" differs from {}, first at step {} in {}", runs_.front().value("run", ""),
                         difference->step, difference->name);
      if (mismatch_.empty()) mismatch_ = title + note;
    }
    runs_.push_back(std::move(run));
    if (json_) return;
    fmt::print("{}  {}{}\n", trace.hash(), title, printable(note));
    std::fflush(stdout);
  }

  void conclude() const {
    if (json_) {
      const Json json{{"same", mismatch_.empty()}, {"steps", first_->steps()}, {"runs", runs_}};
      fmt::print("{}", to_text(json, 2));
    }
    if (!mismatch_.empty())
      throw TrainingFault("the run on {}; `tutti doctor` tests the devices", mismatch_);
    if (!json_) fmt::print("the same bits after each of {}\n", counted(first_->steps(), "step"));
  }

  std::string recipe_;
  std::vector<Index> counts_;
  Index steps_ = 6;
  recipe::Overrides overrides_;
  DeviceFlags devices_;
  bool json_ = false;

  std::unique_ptr<tasks::Experiment> experiment_;
  std::unique_ptr<engine::Task> task_;
  std::optional<run::Trace> first_;
  Json runs_ = Json::array();
  std::string mismatch_;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<Verify>(); }

}  // namespace tutti::cli
