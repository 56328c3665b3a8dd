#include "run/checkpoint_file.h"

#include "core/error.h"
#include "core/json.h"
#include "weights/checksum.h"
#include "weights/model_file.h"
#include "weights/state_dict.h"

namespace tutti::run {
namespace {

const std::string kAverage(weights::kAveragePrefix);
const std::string kBestPrefix = std::string(weights::kPrivatePrefix) + "best.";

/// A checkpoint is a model file too, so the weights of later phases must not look like the model's.
std::string weights_prefix(int phase) {
  return std::string(phase == 0 ? "" : weights::kPrivatePrefix);
}

std::string optimizer_prefix(Index array) {
  return fmt::format("{}optimizer.{}.", weights::kPrivatePrefix, array);
}

Json json_of(std::optional<double> value) { return value ? Json(*value) : Json(); }
Json json_of(const optim::Patience& patience) {
  return {{"best", json_of(patience.best)}, {"waited", patience.waited}};
}

std::optional<double> number_in(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<double>());
}

Index count_in(const Json& json) {
  if (json.is_number_unsigned() && json <= Index{1} << 60) return json;
  throw std::domain_error("a count is out of range");
}

optim::Patience patience_in(const Json& json) {
  return {number_in(json.at("best")), count_in(json.at("waited"))};
}

optim::Plateau plateau_in(const Json& json) {
  return {patience_in(json.at("plateau")), count_in(json.at("plateau_cuts"))};
}

}  // namespace

std::string state_text(const engine::RunState& state) {
  Json window = Json::array();
  for (const auto& [name, sum] : state.window) window.push_back({name, json_of(sum)});
  const optim::Plateau& plateau = state.phases.front().plateau;
  Json json{{"step", state.step},
            {"closed", state.closed},
            {"refused", state.refused},
            {"refused_in_a_row", state.refused_in_a_row},
            {"window", window},
            {"window_counts", state.window_counts},
            {"window_steps", state.window_steps},
            {"gradient_shift", state.gradient_shift},
            {"best_score", json_of(state.best_score)},
            {"best_step", state.best_step},
            {"plateau", json_of(plateau.patience)},
            {"plateau_cuts", plateau.cuts},
            {"early_stop", json_of(state.early_stop)},
            {"stopped", state.stopped}};
  for (const engine::PhaseState& phase : std::span(state.phases).subspan(1)) {
    json["later_phases"].push_back({{"updates", phase.updates},
                                    {"plateau", json_of(phase.plateau.patience)},
                                    {"plateau_cuts", phase.plateau.cuts}});
  }
  return to_text(json, -1);
}

engine::RunState state_from_text(const std::string& text) {
  const Json json = Json::parse(text);
  engine::RunState state{.step = count_in(json.at("step")),
                         .closed = json.at("closed"),
                         .refused = count_in(json.at("refused")),
                         .refused_in_a_row = count_in(json.at("refused_in_a_row")),
                         .window_counts = json.at("window_counts"),
                         .window_steps = count_in(json.at("window_steps")),
                         .best_score = number_in(json.at("best_score")),
                         .best_step = count_in(json.at("best_step")),
                         .early_stop = patience_in(json.at("early_stop")),
                         .stopped = json.at("stopped")};
  if (json.contains("gradient_shift")) state.gradient_shift = count_in(json.at("gradient_shift"));
  state.phases.front() = {state.step - state.refused, plateau_in(json)};
  for (const Json& phase : json.value("later_phases", Json::array())) {
    state.phases.push_back({count_in(phase.at("updates")), plateau_in(phase)});
  }
  for (const Json& sum : json.at("window")) {
    state.window.push_back({sum.at(0), number_in(sum.at(1)).value_or(NAN)});
  }
  return state;
}

void write_checkpoint(const Path& path, const engine::Checkpoint& checkpoint,
                      const RunDescription& run, const ParameterLayout& layout, double seconds) {
  std::vector<weights::NamedTensor> tensors;
  const auto add = [&](const std::string& prefix, const ParameterLayout& part,
                       std::span<const float> values) {
    for (weights::NamedTensor& tensor : weights::to_state_dict(part, values)) {
      tensor.name.insert(0, prefix);
      tensors.push_back(std::move(tensor));
    }
  };
  for (int phase = 0; phase < layout.phases(); ++phase) {
    add(weights_prefix(phase), layout.of_phase(phase),
        std::span(checkpoint.weights).subspan(layout.range_of(phase).first));
  }
  const Index size = layout.flat_size();
  for (Index array = 0; array * size < std::ssize(checkpoint.optimizer); ++array) {
    add(optimizer_prefix(array), layout,
        std::span(checkpoint.optimizer).subspan(array * size, size));
  }
  if (!checkpoint.average.empty()) add(kAverage, layout.of_phase(0), checkpoint.average);
  if (!checkpoint.best.empty()) add(kBestPrefix, layout.of_phase(0), checkpoint.best);

  weights::Metadata metadata = weights::model_metadata(run.model_recipe);
  metadata["tutti.checkpoint_version"] = std::to_string(kCheckpointFormatVersion);
  metadata["tutti.state"] = state_text(checkpoint.state);
  metadata["tutti.machine"] = run.machine.text();
  metadata["tutti.run"] = to_text({{"recipe", run.recipe},
                                   {"data_fingerprint", run.data_fingerprint},
                                   {"steps", run.steps},
                                   {"seconds", seconds}},
                                  -1);
  const std::string bytes = weights::encode_with_checksum(std::exchange(tensors, {}), metadata);
  write_file(path, bytes);
}

CheckpointFile::CheckpointFile(const Path& path) : file_(path) {
  const auto entry = [&](const std::string& key) -> const std::string& {
    if (file_.metadata().contains(key)) return file_.metadata().at(key);
    throw InputError("{} is no checkpoint, since it lacks {}", path.string(), key);
  };
  const std::string& version = entry("tutti.checkpoint_version");
  if (version != std::to_string(kCheckpointFormatVersion)) {
    throw InputError("{} has format version {}, but this tutti reads version {}; update tutti",
                     path.string(), version, kCheckpointFormatVersion);
  }
  try {
    const Json run = Json::parse(entry("tutti.run"));
    run_ = {.recipe = run.at("recipe"),
            .data_fingerprint = run.at("data_fingerprint"),
            .steps = count_in(run.at("steps")),
            .machine = Machine::from_text(entry("tutti.machine"))};
    seconds_ = run.at("seconds");
    state_ = state_from_text(entry("tutti.state"));
  } catch (const std::logic_error& error) {
    throw InputError("{} has damaged metadata: {}", path.string(), error.what());
  } catch (const Json::exception& error) {
    throw InputError("{} has damaged metadata: {}", path.string(), error.what());
  }
}

engine::Checkpoint CheckpointFile::read(const ParameterLayout& layout) const {
  const auto holds = [&](const std::string& prefix) {
    return !layout.all().empty() && file_.entries().contains(prefix + layout.all().front().name);
  };
  const auto append = [&](std::vector<float>& to, const ParameterLayout& part,
                          const std::string& prefix) {
    const std::vector<float> values = weights::read_tensors(file_, part, prefix);
    to.insert(to.end(), values.begin(), values.end());
  };
  const ParameterLayout model = layout.of_phase(0);
  engine::Checkpoint checkpoint{state_, weights::read_state_dict(file_, model)};
  if (holds(kAverage)) {
    checkpoint.average = std::exchange(checkpoint.weights, weights::read_tensors(file_, model, ""));
  }
  for (int phase = 1; phase < layout.phases(); ++phase)
    append(checkpoint.weights, layout.of_phase(phase), weights_prefix(phase));
  for (Index array = 0; holds(optimizer_prefix(array)); ++array)
    append(checkpoint.optimizer, layout, optimizer_prefix(array));
  if (holds(kBestPrefix)) append(checkpoint.best, model, kBestPrefix);
  return checkpoint;
}

}  // namespace tutti::run
