#include <fmt/ranges.h>
#include <malloc.h>

#include "cli/device_flags.h"
#include "core/json.h"
#include "core/ownership.h"
#include "core/terminal.h"
#include "data/corpus/data_manifest.h"
#include "engine/trainer.h"
#include "tasks/experiment.h"
#include "weights/state_dict.h"

namespace tutti::cli {
namespace {

constexpr Index kSampleCount = 8;
constexpr std::size_t kShownClasses = 100;

struct Findings : tasks::Survey {
  // These need at least one usable training file.
  std::optional<optim::RunLength> length;
  std::optional<engine::MemoryEstimate> memory;
  std::optional<infer::ModelCost> cost;
  Json samples = Json::array();
};

class Check final : public Command {
 public:
  CommandHelp help() const override {
    return {"check", "Read a recipe and all its data, and report problems, layers and memory",
            "Exits with 2 if there are problems.\n\nExample:\n  tutti check denoiser.toml"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("RECIPE", "", recipe_, "A TOML recipe");
    arguments.optional("--samples", "DIR", samples_,
                       "Write the first training examples there, mixed and augmented");
    arguments.overrides(overrides_);
    devices_.declare_replicas(arguments);
    arguments.overwrite(overwrite_);
    arguments.json(json_);
  }

  void run() override {
    const auto experiment = tasks::read_experiment(recipe::load_recipe(recipe_, overrides_));
    const Findings findings = examine(*experiment);
    const ParameterLayout& parameters = experiment->parameters();
    for (const std::string& warning : findings.warnings) warn(printable(warning));
    if (json_) {
      print_json(findings, parameters);
    } else {
      print_text(findings, parameters);
    }
    for (const std::string& reason : findings.skipped) notice("skipped: " + printable(reason));
    for (const std::string& problem : findings.problems) notice("problem: " + printable(problem));
    if (!findings.problems.empty()) {
      throw InputError("{} has {}", recipe_, counted(std::ssize(findings.problems), "problem"));
    }
  }

 private:
  Findings examine(tasks::Experiment& experiment) {
    engine::Job job(experiment.options().timeout_seconds);
    std::vector<Placement> placements = devices_.open_replicas(experiment.options(), job);
    data::FileIndex index = data::FileIndex::cached(data::FileIndex::Use::Renew);
    Findings findings{experiment.survey(index, data::Scrutiny::Close)};
    if (const engine::Monitor& monitor = experiment.options().monitor; monitor.external) {
      findings.warnings.push_back(
          fmt::format("train.monitor is none of tutti's scores, so `tutti train` will need "
                      "--external {}=COMMAND",
                      monitor.metric));
    }
    if (findings.train_files == 0) return findings;
    // Examples cannot be drawn from a source that has no usable files.
    if (!samples_.empty() && findings.problems.empty()) write_samples(experiment, findings);
    try {
      const auto task = experiment.make_task();
      engine::Trainer trainer(*task, experiment.options(), std::move(placements));
      findings.length = trainer.length();
      findings.cost = experiment.model_cost();
      ::malloc_trim(0);  // training will not have looked so closely
      findings.memory = trainer.memory();
      findings.memory->host_bytes += data::DataManifest::kBytesPerFile * std::ssize(findings.files);
      trainer.prepare();
    } catch (const InputError& error) {
      findings.problems.emplace_back(error.what());
    } catch (const OutOfMemory& error) {
      // The run may be meant for a larger machine.
      findings.warnings.emplace_back(error.what());
    }
    return findings;
  }

  void write_samples(const tasks::Experiment& experiment, Findings& findings) const {
    Outputs outputs("check", overwrite_);
    for (const data::DataFile& file : findings.files) {
      if (!file.path.empty()) outputs.protect(file.path);
    }
    const std::vector<tasks::TrainingSample> samples = experiment.samples(kSampleCount);
    std::vector<Destination> destinations;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      for (const tasks::TrainingSample::File& file : samples[i].files)
        destinations.push_back(
            outputs.claim(Path(samples_) / fmt::format("{}-{}", i + 1, file.name)));
    }
    auto next = destinations.begin();
    for (const tasks::TrainingSample& sample : samples) {
      std::vector<std::string> paths(sample.files.size());
      for (std::size_t i = 0; i < paths.size(); ++i, ++next) {
        sample.files[i].write(*next);
        paths[i] = next->path;
      }
      notice(fmt::format("wrote {}: {}", fmt::join(paths, " and "), printable(sample.origin)));
      findings.samples.push_back({{"files", paths}, {"origin", sample.origin}});
    }
  }

  static void print_json(const Findings& findings, const ParameterLayout& parameters) {
    Json suspects = Json::array();
    for (const auto& [kind, path, detail] : findings.suspects) {
      suspects.push_back({{"kind", kind}, {"path", path}, {"detail", detail}});
    }
    const std::optional<infer::ModelCost>& cost = findings.cost;
    const Json json{
        {"parameters", parameters.count()},
        {"multiply_adds_per_second", cost ? Json(cost->multiply_adds) : Json()},
        {"latency_ms",
         cost && cost->latency_seconds ? Json(1000 * *cost->latency_seconds) : Json()},
        {"train_examples", findings.train_files},
        {"valid_examples", findings.valid_files},
        {"classes", findings.classes},
        {"class_counts", findings.class_counts},
        {"problems", findings.problems},
        {"skipped", findings.skipped},
        {"warnings", findings.warnings},
        {"suspects", suspects},
        {"samples", findings.samples},
        {"memory_bytes", findings.memory ? Json(findings.memory->device_peak()) : Json()},
        {"host_memory_bytes", findings.memory ? Json(findings.memory->host_peak()) : Json()}};
    fmt::print("{}", to_text(json, 2));
  }

  static std::string classes_text(const Findings& findings) {
    std::vector<std::string> shown(std::min(findings.classes.size(), kShownClasses));
    for (std::size_t i = 0; i < shown.size(); ++i) {
      shown[i] = fmt::format("{} ({})", printable(findings.classes[i]), findings.class_counts[i]);
    }
    const std::size_t more = findings.classes.size() - shown.size();
    if (more > 0) shown.push_back(fmt::format("and {} more, which --json lists", more));
    return fmt::format("{}", fmt::join(shown, ", "));
  }

  static void print_text(const Findings& findings, const ParameterLayout& parameters) {
    std::size_t width = 34;
    for (const Parameter& each : parameters.all()) width = std::max(width, each.name.size() + 2);
    for (const Parameter& parameter : parameters.all()) {
      fmt::print("{:<{}}{:<18}{:>10}\n", printable(parameter.name), width,
                 to_text(weights::torch_shape(parameter)), parameter.range.count);
    }
    fmt::print("\nparameters  {}\n", parameters.count());
    if (findings.cost) {
      const auto& [multiply_adds, latency] = *findings.cost;
      fmt::print("work        {:.1f} million multiply-adds for a second of audio\nlatency     {}\n",
                 multiply_adds / 1e6,
                 latency ? fmt::format("{:.1f} ms", 1000 * *latency) : "it cannot stream");
    }
    fmt::print("training    {}\nvalidation  {}\n", findings.train, findings.valid);
    if (!findings.classes.empty()) fmt::print("classes     {}\n", classes_text(findings));
    if (findings.length && findings.memory) {
      fmt::print("steps       {}, with {} in an epoch\nmemory      {}\n", findings.length->steps,
                 findings.length->steps_per_epoch, bytes_text(findings.memory->device_peak()));
      if (!findings.memory->device_is_host)
        fmt::print("host memory {}\n", bytes_text(findings.memory->host_peak()));
    }
    if (!findings.skipped.empty()) fmt::print("skipped     {}\n", findings.skipped.size());
    fmt::print("problems    {}\n", findings.problems.size());
  }

  std::string recipe_;
  std::string samples_;
  recipe::Overrides overrides_;
  DeviceFlags devices_;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<Check>(); }

}  // namespace tutti::cli
