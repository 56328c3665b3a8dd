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

}  // namespace

std::string state_text(const engine::RunState& state) {
  Json window = Json::array();
  for (const auto& [name, sum] : state.window) window.push_back({name, json_of(sum)});
  return to_text({{"step", state.step},
                  {"closed", state.closed},
                  {"refused", state.refused},
                  {"refused_in_a_row", state.refused_in_a_row},
                  {"window", window},
                  {"window_counts", state.window_counts},
                  {"window_steps", state.window_steps},
                  {"gradient_shift", state.gradient_shift},
                  {"best_score", json_of(state.best_score)},
                  {"best_step", state.best_step},
                  {"plateau", json_of(state.plateau.patience)},
                  {"plateau_cuts", state.plateau.cuts},
                  {"early_stop", json_of(state.early_stop)},
                  {"stopped", state.stopped}},
                 -1);
}

engine::RunState state_from_text(const std::string& text) {
  const Json json = Json::parse(text);
  engine::RunState state{
      .step = count_in(json.at("step")),
      .closed = json.at("closed"),
      .refused = count_in(json.at("refused")),
      .refused_in_a_row = count_in(json.at("refused_in_a_row")),
      .window_counts = json.at("window_counts"),
      .window_steps = count_in(json.at("window_steps")),
      .best_score = number_in(json.at("best_score")),
      .best_step = count_in(json.at("best_step")),
      .plateau = {patience_in(json.at("plateau")), count_in(json.at("plateau_cuts"))},
      .early_stop = patience_in(json.at("early_stop")),
      .stopped = json.at("stopped")};
  if (json.contains("gradient_shift")) state.gradient_shift = count_in(json.at("gradient_shift"));
  for (const Json& sum : json.at("window")) {
    state.window.push_back({sum.at(0), number_in(sum.at(1)).value_or(NAN)});
  }
  return state;
}

void write_checkpoint(const Path& path, const engine::Checkpoint& checkpoint,
                      const RunDescription& run, const ParameterLayout& layout, double seconds) {
  std::vector<weights::NamedTensor> tensors = weights::to_state_dict(layout, checkpoint.weights);
  const auto add = [&](const std::string& prefix, std::span<const float> values) {
    for (weights::NamedTensor& tensor : weights::to_state_dict(layout, values)) {
      tensor.name.insert(0, prefix);
      tensors.push_back(std::move(tensor));
    }
  };
  const Index size = layout.flat_size();
  for (Index array = 0; array * size < std::ssize(checkpoint.optimizer); ++array) {
    add(optimizer_prefix(array), std::span(checkpoint.optimizer).subspan(array * size, size));
  }
  if (!checkpoint.average.empty()) add(kAverage, checkpoint.average);
  if (!checkpoint.best.empty()) add(kBestPrefix, checkpoint.best);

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
  engine::Checkpoint checkpoint{state_, weights::read_state_dict(file_, layout)};
  for (Index array = 0; holds(optimizer_prefix(array)); ++array) {
    const std::vector<float> values = weights::read_tensors(file_, layout, optimizer_prefix(array));
    checkpoint.optimizer.insert(checkpoint.optimizer.end(), values.begin(), values.end());
  }
  if (holds(kAverage)) {
    checkpoint.average =
        std::exchange(checkpoint.weights, weights::read_tensors(file_, layout, ""));
  }
  if (holds(kBestPrefix)) checkpoint.best = weights::read_tensors(file_, layout, kBestPrefix);
  return checkpoint;
}

}  // namespace tutti::run
