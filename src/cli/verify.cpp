#include "cli/device_choice.h"
#include "cli/temporary_folder.h"
#include "core/terminal.h"
#include "engine/trainer.h"
#include "models/checksum.h"
#include "report/checkpoint_file.h"
#include "report/json.h"
#include "report/trace.h"
#include "tasks/experiment.h"

namespace tutti {
namespace {

/// Takes each checkpoint through a real file.
class ResumableTrace final : public Trace {
 public:
  explicit ResumableTrace(const Experiment& experiment)
      : Trace(experiment.parameters()), experiment_(experiment) {}

  void checkpoint(const Checkpoint& checkpoint) override {
    const TemporaryFolder folder;
    const Path file = folder / "checkpoint";
    write_checkpoint(file, checkpoint, {}, experiment_.parameters(), 0);
    if (const auto damage = damage_in(file))
      throw Error("{} is damaged: {}", file.string(), *damage);
    saved = CheckpointFile(file).read(experiment_.parameters());
  }

  Checkpoint saved;

 private:
  const Experiment& experiment_;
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
    arguments.integer("--steps", steps_, 2, kMaxSteps, "How many steps to run (default: 6)");
    arguments.overrides(overrides_);
    devices_.declare_device(arguments);
    devices_.declare_fast_path(arguments);
    arguments.json(json_);
  }

  void run() override {
    experiment_ = read_experiment(load_recipe(recipe_, overrides_));
    const TrainOptions& options = experiment_->options();
    if (counts_.empty()) {
      for (Index count = 1; count <= std::min<Index>(3, options.shards); ++count)
        counts_.push_back(count);
    }
    for (const Index count : counts_) check_replicas(count, options);
    devices_.open_one();
    FileIndex index = FileIndex::cached();
    usable_data(*experiment_, index);
    task_ = experiment_->make_task();
    steps_ = std::min(steps_, Batching(options, task_->epoch_size()).length().steps);

    for (const Index count : counts_) {
      Trace trace(experiment_->parameters());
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
  Outcome train(Index replicas, Trace& trace, Course course) {
    const TrainOptions& options = experiment_->options();
    course.traces = true;
    Job job(options.timeout_seconds);
    return Trainer(*task_, options, devices_.place(replicas, options.tf32))
        .train(job, trace, course);
  }

  void add(const std::string& title, Index replicas, const Trace& trace) {
    if (!first_) first_.emplace(trace);
    Json run{{"run", title}, {"replicas", replicas}, {"hash", trace.hash()}};
    std::string remark;
    if (const auto difference = first_->first_difference(trace)) {
      run["first_difference"] = {{"step", difference->step}, {"tensor", difference->name}};
      remark = fmt::format(" differs from {}, first at step {} in {}",
                           runs_.front().value("run", ""), difference->step, difference->name);
      if (mismatch_.empty()) mismatch_ = title + remark;
    }
    runs_.push_back(std::move(run));
    if (json_) return;
    fmt::print("{}  {}{}\n", trace.hash(), title, printable(remark));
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
  Overrides overrides_;
  DeviceChoice devices_;
  bool json_ = false;

  std::unique_ptr<Experiment> experiment_;
  std::unique_ptr<Task> task_;
  std::optional<Trace> first_;
  Json runs_ = Json::array();
  std::string mismatch_;
};

}  // namespace

std::unique_ptr<Command> make_verify_command() { return std::make_unique<Verify>(); }

}  // namespace tutti
