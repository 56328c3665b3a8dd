#include "engine/train_options.h"

#include <algorithm>

#include "core/duration.h"

namespace tutti::engine {
namespace {

constexpr Index kMaxBatchSize = Index{1} << 20;
constexpr Index kMaxShards = 1024;

Monitor read_monitor(const recipe::Table& train, const Monitors& monitors) {
  const std::string prefix = "valid.";
  std::vector<std::string> keys;
  keys.reserve(monitors.known.size());
  for (const Monitor& monitor : monitors.known) keys.push_back(prefix + monitor.metric);
  const std::string given = train.text("monitor", "valid.loss");
  if (monitors.open && std::ranges::count(keys, given) == 0 && given.starts_with(prefix) &&
      given.rfind('.') + 1 == prefix.size() && given != prefix) {
    const bool higher = train.choice("monitor_mode", "max", {"max", "min"}) == "max";
    return {given.substr(prefix.size()), higher, true};
  }
  const std::string chosen = train.choice("monitor", "valid.loss", {keys.begin(), keys.end()});
  if (train.has("monitor_mode")) {
    train.fail("monitor_mode", "is only for a score that --external gives; remove it");
  }
  return monitors.known[std::ranges::find(keys, chosen) - keys.begin()];
}

void read_checkpoints(const recipe::Table& train, TrainOptions& options) {
  const auto seconds = train.holds_text("checkpoint_every")
                           ? parse_duration(train.text("checkpoint_every", recipe::kRequired))
                           : std::nullopt;
  if (seconds) {
    options.checkpoint_seconds = *seconds;
  } else {
    options.checkpoint_every =
        recipe::read_interval(train, "checkpoint_every", recipe::Interval{1, true});
  }
  if (train.holds_text("keep_checkpoints")) {
    train.choice("keep_checkpoints", recipe::kRequired, {"all"});
  } else {
    options.keep_checkpoints = train.integer("keep_checkpoints", 2, {1, recipe::kMaxSteps});
  }
}

}  // namespace

Phase::Phase(std::string title, const recipe::Table& table, Index first)
    : name(std::move(title)),
      optimizer(table.table("optimizer")),
      schedule(table.table("schedule"), optimizer.lr),
      first_step(first) {}

TrainOptions::TrainOptions(const recipe::Table& recipe, const Monitors& monitors,
                           std::optional<Index> fixed_length)
    : seed(recipe.integer("seed", 0, recipe::kNotNegative)), phases{Phase("", recipe)} {
  const recipe::Table train = recipe.table("train");
  batch_size = train.integer("batch_size", recipe::kRequired, {1, kMaxBatchSize});
  shards = train.integer("shards", std::min<Index>(4, batch_size), {1, kMaxShards});
  accumulate = train.integer("accumulate", 1, {1, static_cast<double>(batch_size)});
  const bool has_steps = train.has("steps");
  const bool has_epochs = train.has("epochs");
  drop_last = train.flag("drop_last", false);
  tf32 = train.choice("precision", "tf32", {"fp32", "tf32"}) == "tf32";
  sync_batch_norm = train.flag("sync_batch_norm", true);
  if (train.has("ema_decay"))
    ema_decay = train.number("ema_decay", recipe::kRequired, recipe::kFraction);
  validate_every = recipe::read_interval(train, "validate_every", recipe::Interval{1, true});
  log_every = recipe::read_interval(train, "log_every", recipe::Interval{10});
  monitor = read_monitor(train, monitors);
  if (train.has("early_stop")) early_stop.emplace(train.table("early_stop"));
  read_checkpoints(train, *this);
  max_refused_steps = train.integer("max_refused_steps", 10, {1, recipe::kMaxSteps});
  timeout_seconds = train.number("timeout_seconds", kUsualTimeoutSeconds, {.low = 1});
  train.finish();

  if (fixed_length) {
    length = {*fixed_length};
  } else if (has_steps && has_epochs) {
    train.fail("has both steps and epochs; remove one, as with --unset train.epochs");
  } else if (has_steps || has_epochs) {
    length = {
        train.integer(has_steps ? "steps" : "epochs", recipe::kRequired, {1, recipe::kMaxSteps}),
        has_epochs};
  } else {
    train.missing("steps", R"( or "epochs")");
  }
}

bool TrainOptions::needs_validation() const {
  return std::ranges::any_of(phases, &optim::Schedule::needs_validation, &Phase::schedule);
}

bool TrainOptions::depends_on_length() const {
  return std::ranges::any_of(phases, &optim::Schedule::depends_on_length, &Phase::schedule);
}

Index TrainOptions::state_arrays() const {
  Index most = 0;
  for (const Phase& phase : phases) most = std::max(most, phase.optimizer.rule->state_arrays());
  return most;
}

}  // namespace tutti::engine
