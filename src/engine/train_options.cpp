#include "engine/train_options.h"

#include <algorithm>

#include "core/duration.h"

namespace tutti::engine {
namespace {

constexpr Index kMaxBatchSize = Index{1} << 20;
constexpr Index kMaxShards = 1024;

Monitor read_monitor(const recipe::Table& train, const std::vector<Monitor>& monitors) {
  std::vector<std::string> keys;
  keys.reserve(monitors.size());
  for (const Monitor& monitor : monitors) keys.push_back("valid." + monitor.metric);
  const std::string chosen = train.choice("monitor", "valid.loss", {keys.begin(), keys.end()});
  return monitors[std::ranges::find(keys, chosen) - keys.begin()];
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

TrainOptions::TrainOptions(const recipe::Table& recipe, const std::vector<Monitor>& monitors,
                           std::optional<Index> fixed_length)
    : seed(recipe.integer("seed", 0, recipe::kNotNegative)),
      optimizer(recipe.table("optimizer")),
      schedule(recipe.table("schedule"), optimizer.lr) {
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

}  // namespace tutti::engine
