#include "core/signals.h"
#include "core/terminal.h"
#include "report/live_report.h"
#include "run/invocation.h"

namespace tutti::cli {
namespace {

class Train final : public Command {
 public:
  CommandHelp help() const override {
    return {
        "train", "Train the model of a recipe",
        "The run folder gets best.safetensors, last.safetensors, metrics.jsonl and the resolved\n"
        "recipe.toml. They are the same, bit for bit, for any number of replicas and across any\n"
        "resume. SIGINT, SIGTERM, SIGHUP and SIGUSR1 save and exit with 75. Under mpirun or srun,\n"
        "each process is one replica.\n\n"
        "Examples:\n  tutti train denoiser.toml --set optimizer.lr=1e-3 --out runs/fast\n"
        "  tutti train denoiser.toml --resume --time-limit 23h30m\n"
        "  tutti train mask.toml --external 'pesq=python3 score_pesq.py {pairs}' \\\n"
        "    --set train.monitor=valid.pesq"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A TOML recipe");
    arguments.optional("--out", "DIR", out_,
                       "The run folder (default: runs/ and the recipe's name)");
    arguments.flag("--resume", resume_,
                   "Go on from the folder's newest checkpoint, or start if it has none");
    arguments.integer("--stop-after", controls_.stop_after, 1, recipe::kMaxSteps,
                      "Save and pause after this step of the run");
    arguments.optional("--time-limit", "TIME", time_limit_,
                       "Save and pause this long after the start, such as 90s or 23h30m");
    arguments.scorers(scorers_);
    arguments.overrides(overrides_);
    devices_.declare_replicas(arguments);
    arguments.json(json_);
  }

  void run() override {
    exit_on_signals();
    const auto limit = time_limit_.empty() ? INFINITY : parse_duration(time_limit_);
    if (!limit) {
      throw InputError(
          R"(--time-limit must be a time with its unit, such as 90s or 23h30m, not "{}")",
          time_limit_);
    }
    controls_.pause = [limit, watch = Stopwatch()] {
      return pause_signalled() || watch.seconds() >= *limit;
    };
    const recipe::Table recipe = recipe::load_recipe(recipe_, overrides_);
    const run::RunFiles files(out_.empty() ? "runs" / Path(recipe_).stem() : Path(out_));
    if (resume_) run::keep_recorded_model(recipe, files);
    auto experiment = tasks::read_experiment(recipe);
    run::as_job(experiment->options().timeout_seconds, [&](engine::Job& job) {
      if (resume_) {
        const std::string recorded = job.share(job.leads() ? run::recorded_recipe(files) : "");
        run::keep_recorded_values(recipe, experiment, recorded, files);
      }
      experiment->validate_with(scorers_);
      run::Invocation invocation(job, devices_, recipe, *experiment, files.folder, resume_);
      if (invocation.has_work())
        paused_ = invocation.train(controls_, report::make_live_report).paused;
      if (job.leads()) report(invocation.files(), invocation.has_work());
    });
  }

  ExitStatus status() const override { return paused_ ? kPaused : kDone; }

 private:
  void report(const run::RunFiles& files, bool trained) const {
    const Json status = files.read_status();
    const std::vector<Json> log = files.read_log();
    const Json row = log.empty() ? Json::object() : log.back();
    const Index step = status.value("step", status.value("steps", Index{0}));
    const Index best_step = status.value("best_step", Index{0});
    if (status.contains("stopped_early")) {
      notice(
          fmt::format("stopped early after step {}: {}", step, status.value("stopped_early", "")));
    }
    if (paused_) {
      notice(fmt::format("saved and paused after step {}; go on with --resume", step));
    } else {
      notice(fmt::format("{} in {}; the best model, of step {}, is {}",
                         trained ? "trained" : "nothing to do: the run has already finished,",
                         duration_text(row.value("time.seconds", 0.0)), best_step,
                         run::model_path(files.folder).string()));
    }
    if (!json_) return;
    Json summary{{"run", files.folder.string()}, {"status", status["status"]}};
    summary.update(row);
    summary.update({{"step", step},
                    {"best_step", best_step},
                    {"skipped_files", status.value("skipped_files", Index{0})}});
    fmt::print("{}", to_text(summary, 2));
  }

  std::string recipe_;
  std::string out_;
  bool resume_ = false;
  std::string time_limit_;
  std::vector<std::string> scorers_;
  engine::RunControls controls_;
  recipe::Overrides overrides_;
  DeviceFlags devices_;
  bool json_ = false;
  bool paused_ = false;
};

}  // namespace

std::unique_ptr<Command> make_train_command() { return std::make_unique<Train>(); }

}  // namespace tutti::cli
