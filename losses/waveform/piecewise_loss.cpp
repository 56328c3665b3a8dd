#include "losses/waveform/piecewise_loss.h"

#include <algorithm>
#include <functional>

namespace tutti::losses {
namespace {

/// Losses that need the same frames share one.
struct PieceInput {
  Range frames;
  Value estimate;
  Value reference;
};

}  // namespace

PiecewiseLoss::PiecewiseLoss(const LossSet& losses, const PiecewiseOptions& options,
                             Evaluator& evaluator)
    : losses_(losses),
      options_(options),
      evaluator_(evaluator),
      pieces_(ceil_div(options.length, options.piece)),
      totals_(losses.losses().size()) {
  each_.reserve(totals_.size());
  for (const auto& loss : losses.losses()) {
    each_.push_back(&dynamic_cast<const WaveformLoss&>(*loss));
    margin_ = std::max(margin_, each_.back()->margin());
  }
}

Range PiecewiseLoss::around(Index margin) const {
  const Index first = std::max<Index>(own().first - margin, 0);
  return {first, std::min(own().end() + margin, options_.length) - first};
}

void PiecewiseLoss::hold(std::span<const float> estimate, std::span<const float> reference) {
  estimate_.insert(estimate_.end(), estimate.begin(), estimate.end());
  reference_.insert(reference_.end(), reference.begin(), reference.end());
}

bool PiecewiseLoss::holds_piece() const {
  return first_ + std::ssize(estimate_) / options_.channels >= around(margin_).end();
}

void PiecewiseLoss::run(Goal goal) {
  const Index channels = options_.channels;
  auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
  std::vector<PieceInput> inputs;
  std::vector<std::vector<float>> fed;
  const auto input_for = [&](Range frames) {
    const auto found = std::ranges::find(inputs, frames, &PieceInput::frames);
    if (found != inputs.end()) return *found;
    for (const std::vector<float>* held : {&estimate_, &reference_}) {
      const auto start = held->begin() + (frames.first - first_) * channels;
      fed.emplace_back(start, start + frames.count * channels);
    }
    const Shape shape{1, frames.count, channels};
    return inputs.emplace_back(PieceInput{
        frames, goal == Goal::Gradient ? graph->differentiable_input(shape) : graph->input(shape),
        graph->input(shape)});
  };
  std::vector<std::vector<Value>> sums;
  std::vector<Value> parts;
  for (std::size_t i = 0; i < each_.size(); ++i) {
    const PieceInput input = input_for(around(each_[i]->margin()));
    const PieceValues values =
        each_[i]->build_piece(input.estimate, input.reference, options_.sample_rate,
                              {options_.length, own(), input.frames.first,
                               goal == Goal::Sums ? std::vector<double>() : totals_[i]});
    for (const Value each : values.sums) graph->keep(each);
    sums.push_back(values.sums);
    parts.push_back(values.terms);
  }
  const Value terms = losses_.combine(parts, options_.scale);
  evaluator_.run(std::move(graph), fed);

  if (goal == Goal::Terms) terms_ = evaluator_.read<double>(terms);
  for (std::size_t i = 0; goal == Goal::Sums && i < sums.size(); ++i) {
    std::vector<double> own;
    for (const Value each : sums[i])
      std::ranges::copy(evaluator_.read<double>(each), std::back_inserter(own));
    totals_[i].resize(own.size());
    std::ranges::transform(totals_[i], own, totals_[i].begin(), std::plus());
  }
  for (std::size_t i = 0; goal == Goal::Gradient && i < inputs.size(); ++i) {
    const std::vector<float> share = evaluator_.read_gradient(inputs[i].estimate);
    const auto to = gradient_.begin() + (inputs[i].frames.first - first_) * channels;
    std::transform(share.begin(), share.end(), to, to, std::plus());
  }
}

Index PiecewiseLoss::advance() {
  next_ = (next_ + 1) % pieces_;
  const Index first = around(margin_).first;
  const Index count = ((next_ == 0 ? options_.length : first) - first_) * options_.channels;
  estimate_.erase(estimate_.begin(), estimate_.begin() + count);
  reference_.erase(reference_.begin(), reference_.begin() + count);
  first_ = first;
  return count;
}

void PiecewiseLoss::add(std::span<const float> estimate, std::span<const float> reference) {
  for (hold(estimate, reference); holds_piece(); advance()) {
    if (pieces_ > 1) run(Goal::Sums);
    if (next_ == pieces_ - 1) run(Goal::Terms);
  }
}

std::vector<float> PiecewiseLoss::differentiate(std::span<const float> estimate,
                                                std::span<const float> reference) {
  hold(estimate, reference);
  gradient_.resize(estimate_.size());
  std::vector<float> ready;
  while (holds_piece()) {
    run(Goal::Gradient);
    const auto end = gradient_.begin() + advance();
    ready.insert(ready.end(), gradient_.begin(), end);
    gradient_.erase(gradient_.begin(), end);
  }
  return ready;
}

}  // namespace tutti::losses
