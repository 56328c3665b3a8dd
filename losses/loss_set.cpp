#include "losses/loss_set.h"

#include <algorithm>
#include <array>

#include "losses/adversarial/adversarial.h"
#include "losses/classification/bce.h"
#include "losses/classification/cross_entropy.h"
#include "losses/classification/dice.h"
#include "losses/perceptual/phase.h"
#include "losses/perceptual/stoi.h"
#include "losses/spectral/stft.h"
#include "losses/waveform/mean_penalty.h"
#include "losses/waveform/snr.h"
#include "ops/reduce/objective.h"
#include "recipe/factory.h"

namespace tutti::losses {
namespace {

constexpr auto kWaveformLosses = std::to_array<recipe::Factory<Loss>>({
    {"l1", make_l1_loss},
    {"l2", make_l2_loss},
    {"huber", make_huber_loss},
    {"si_sdr", make_si_sdr_loss},
    {"snr", make_snr_loss},
    {"stft", make_stft_loss},
    {"stoi", make_stoi_loss},
    {"phase", make_phase_loss},
});

constexpr auto kLogitLosses = std::to_array<recipe::Factory<Loss>>({
    {"cross_entropy", make_cross_entropy_loss},
    {"bce", make_bce_loss},
    {"dice", make_dice_loss},
});

/// Names that a loss would share with something else in the logs.
constexpr auto kReserved = std::to_array<std::string_view>(
    {"loss",     "lr",        "gradient_norm", "refused_steps", "si_sdr_gain", "path",   "split",
     "examples", "label",     "predicted",     "accuracy",      "precision",   "recall", "f1",
     "classes",  "confusion", "files",         "per_file",      "origin",      "input"});

/// A loss may have one of these names, but its term gets "_loss" after it.
constexpr auto kAlsoMetrics = std::to_array<std::string_view>(
    {"dice", "iou", "si_sdr", "snr", "stoi", "estoi", "segmental_snr", "lsd"});

/// `losses` has the names of all.
std::string term_name(const std::string& loss, const LossTerm& term, const recipe::Table& losses) {
  if (term.name.empty() && std::ranges::count(kAlsoMetrics, loss) == 0) return loss;
  std::string name = term.name.empty() ? loss + "_loss" : loss + "." + term.name;
  while (std::ranges::count(losses.keys(), name) > 0) name += "_loss";
  return name;
}

bool is_adversarial(const recipe::Table& options, const std::string& name) {
  std::vector<std::string_view> types(kWaveformLosses.size() + 1, "adversarial");
  std::ranges::transform(kWaveformLosses, types.begin(), &recipe::Factory<Loss>::type);
  return options.choice("type", name, types) == types.back();
}

}  // namespace

void LossSet::add(const recipe::Table& table, const std::string& name) {
  if (std::ranges::count(kReserved, name) > 0) {
    table.fail(name, "has the name of a metric; give the loss another name, and a type");
  }
  const recipe::Table options = table.table(name);
  const double weight = options.number("weight", 1, recipe::kNotNegative);
  if (waveforms_ && is_adversarial(options, name)) {
    if (adversarial_)
      table.fail(name, "is a second adversarial loss; one can hold all discriminators");
    adversarial_ = std::make_shared<Adversarial>(name, options, weight);
    return;
  }
  losses_.push_back(waveforms_ ? recipe::make_by_type(kWaveformLosses, options, name)
                               : recipe::make_by_type(kLogitLosses, options, name));
  for (const LossTerm& term : losses_.back()->terms()) {
    terms_.push_back({term_name(name, term, table), weight * term.weight, term.phase_blind});
  }
  if (const auto anchor = losses_.back()->level_anchor(); anchor && weight > 0) {
    anchors_.emplace_back(anchor, weight * anchor->terms().front().weight);
  }
  moves_silence_ = moves_silence_ || (weight > 0 && losses_.back()->moves_silence());
}

LossSet::LossSet(const recipe::Table& table, Estimate kind)
    : waveforms_(kind == Estimate::Waveforms) {
  if (table.keys().size() > 64) table.fail("has more than the limit of 64 losses");
  for (const std::string& name : table.keys()) add(table, name);
  if (std::ranges::none_of(terms_, [](const LossTerm& term) { return term.weight > 0; })) {
    table.fail(std::string(adversarial_ ? "needs, beside the adversarial one, " : "needs ") +
               "a loss with a weight above zero, such as an empty table " +
               (waveforms_ ? "[loss.l1]" : "[loss.cross_entropy] or [loss.bce]"));
  }
  const auto sees_phase = [](const LossTerm& term) { return term.weight > 0 && !term.phase_blind; };
  if (anchors_.empty() && std::ranges::none_of(terms_, sees_phase)) starter_ = make_l1_loss(table);
}

Value LossSet::build(Value estimate, Value reference, double scale, Index sample_rate) const {
  expect_shapes(!waveforms_ || estimate.shape() == reference.shape(), "a loss",
                {estimate, reference});
  std::vector<Value> parts;
  parts.reserve(losses_.size());
  for (const auto& loss : losses_) parts.push_back(loss->build(estimate, reference, sample_rate));
  return combine(parts, scale);
}

Value LossSet::build_for_training(Value estimate, Value reference, double scale, Index sample_rate,
                                  std::optional<Value> ramp) const {
  expect_shapes(estimate.shape() == reference.shape(), "a loss", {estimate, reference});
  std::vector<Value> parts;
  std::vector<double> weights;
  std::vector<double> at_first;
  const auto build = [&](const Loss& loss) {
    parts.push_back(loss.build(estimate, reference, sample_rate));
  };
  const auto weigh = [&](double first, double last) {
    at_first.push_back(scale * first);
    weights.push_back(scale * last);
  };
  for (const auto& loss : losses_) build(*loss);
  for (const LossTerm& term : terms_) weigh(term.phase_blind ? 0 : term.weight, term.weight);
  for (const auto& [anchor, weight] : anchors_) {
    build(*anchor);
    weigh(weight, weight);
  }
  if (ramp && starter_) {
    build(*starter_);
    weigh(1, 0);
  }
  std::vector<int> phases(parts.size());
  if (estimate.graph().phases() > 1) {
    std::ranges::copy(adversarial_->build(estimate, reference), std::back_inserter(parts));
    for (const Adversarial::Term& term : adversarial_->terms()) {
      weigh(term.phase == 0 ? 0 : term.weight, term.weight);
      phases.push_back(term.phase);
    }
  }
  return ops::objective(
      parts, std::move(weights),
      ramp ? std::optional(ops::WeightRamp{*ramp, std::move(at_first)}) : std::nullopt,
      std::move(phases));
}

Value LossSet::combine(const std::vector<Value>& parts, double scale) const {
  std::vector<double> weights;
  weights.reserve(terms_.size());
  for (const LossTerm& term : terms_) weights.push_back(scale * term.weight);
  return ops::objective(parts, std::move(weights));
}

Metrics LossSet::describe(std::span<const double> values) const {
  Metrics metrics{{"loss"}};
  double total = 0;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    metrics.push_back({terms_[i].name, values[i]});
    total += terms_[i].weight * values[i];
  }
  metrics.front().value = total;
  return metrics;
}

Metrics LossSet::describe_training(std::span<const double> values, int phases) const {
  Metrics metrics = describe(values);
  if (phases == 1) return metrics;
  auto value = values.end() - std::ssize(adversarial_->terms());
  double total = metrics.front().value.value();
  for (const Adversarial::Term& term : adversarial_->terms()) {
    if (term.phase == 0) total += term.weight * *value;
    metrics.push_back({adversarial_->name() + "." + term.name, *value++});
  }
  metrics.front().value = total;
  return metrics;
}

Index LossSet::shortest_signal() const {
  Index shortest = 1;
  for (const auto& loss : losses_) shortest = std::max(shortest, loss->shortest_signal());
  return shortest;
}

bool LossSet::has_phase_blind_terms() const {
  return std::ranges::any_of(
      terms_, [](const LossTerm& term) { return term.phase_blind && term.weight > 0; });
}

bool LossSet::needs_stereo() const { return std::ranges::any_of(losses_, &Loss::needs_stereo); }

}  // namespace tutti::losses
