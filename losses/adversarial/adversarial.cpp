#include "losses/adversarial/adversarial.h"

#include <algorithm>

#include "losses/waveform/mean_penalty.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/reshape.h"
#include "ops/shape/split_channels.h"
#include "recipe/interval.h"

namespace tutti::losses {
namespace {

constexpr recipe::Bounds kDiscriminatorChannels{1, 4096};

std::vector<SpectrogramDiscriminatorOptions> read_spectrograms(const recipe::Table& table) {
  const std::vector<Index> sizes = table.integers("fft_sizes", {1024, 2048, 512}, {4, 1 << 16});
  std::vector<Index> hops(sizes.size());
  std::ranges::transform(sizes, hops.begin(), [](Index size) { return size / 4; });
  hops = table.integers("hop_sizes", hops, {1, 1 << 15});
  if (hops.size() != sizes.size()) table.fail("hop_sizes", "must have one for each of fft_sizes");
  const Index channels = table.integer("spectrogram_channels", 32, kDiscriminatorChannels);
  std::vector<SpectrogramDiscriminatorOptions> all;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] % 2 != 0) table.fail("fft_sizes", "must be even");
    if (2 * hops[i] > sizes[i]) table.fail("hop_sizes", "must be at most half of fft_sizes");
    all.push_back({sizes[i], hops[i], channels});
  }
  return all;
}

Value example_mean(Value x) {
  const Index values = x.count() / x.extent(0);
  return ops::example_total(x) / static_cast<double>(values);
}

}  // namespace

Adversarial::Adversarial(std::string name, const recipe::Table& table, double weight)
    : name_(std::move(name)),
      hinge_(table.choice("objective", "least_squares", {"least_squares", "hinge"}) == "hinge"),
      after_(std::max<Index>(table.integer("after", 0, {0, recipe::kMaxSteps}), 1)),
      periods_(table.integers("periods", {2, 3, 5, 7, 11}, {1, 1000})),
      period_channels_(
          table.integers("period_channels", {32, 128, 512, 1024}, kDiscriminatorChannels)),
      spectrograms_(read_spectrograms(table)),
      terms_{{"generator", 0, weight},
             {"feature_matching", 0,
              weight * table.number("feature_matching", 2, recipe::kNotNegative)},
             {"discriminator", 1, 1},
             {"real_score", -1, 0},
             {"fake_score", -1, 0}} {
  table.has("optimizer");
  table.has("schedule");
  table.finish();
  if (period_channels_.empty()) table.fail("period_channels", "needs at least one layer");
  if (periods_.empty() && spectrograms_.empty()) {
    table.fail("has no discriminator; give it periods or fft_sizes");
  }
}

Index Adversarial::shortest_signal() const {
  return periods_.empty() ? 1 : std::ranges::max(periods_);
}

std::vector<Features> Adversarial::judge(const nn::Builder& net, Value waveforms) const {
  const Value x = ops::split_channels(waveforms);
  std::vector<Features> all;
  all.reserve(periods_.size() + spectrograms_.size());
  for (Index i = 0; i < std::ssize(periods_); ++i) {
    all.push_back(period_discriminator(net / "periods" / i, x, periods_[i], period_channels_));
  }
  for (Index i = 0; i < std::ssize(spectrograms_); ++i) {
    all.push_back(spectrogram_discriminator(net / "spectrograms" / i, x, spectrograms_[i]));
  }
  for (Features& features : all) {
    for (Value& feature : features) feature = ops::view(feature, {waveforms.extent(0), -1});
  }
  return all;
}

Value Adversarial::penalty(Value scores, bool real) const {
  if (hinge_) return example_mean(ops::relu(ops::scale_shift(scores, real ? -1 : 1, 1)));
  return example_mean(ops::square(real ? scores + -1 : scores));
}

std::vector<Value> Adversarial::build(Value estimate, Value reference) const {
  estimate.graph().begin_phase();
  const nn::Builder net = (nn::Builder(estimate.graph()) / "discriminator").sharing();
  const std::vector<Features> real = judge(net, reference);
  const std::vector<Features> fake = judge(net, estimate);
  std::vector<Value> sums;
  for (std::size_t i = 0; i < real.size(); ++i) {
    Value distance = mean_absolute_errors(fake[i][0], real[i][0]);
    for (std::size_t layer = 1; layer < real[i].size(); ++layer) {
      distance = distance + mean_absolute_errors(fake[i][layer], real[i][layer]);
    }
    const Value of_real = real[i].back();
    const Value of_fake = fake[i].back();
    const Value caught = penalty(of_fake, false);
    std::vector own{penalty(of_fake, true), distance, penalty(of_real, true) + caught,
                    example_mean(of_real), example_mean(of_fake)};
    for (std::size_t term = 0; term < sums.size(); ++term) own[term] = sums[term] + own[term];
    sums = std::move(own);
  }
  for (Value& sum : sums) sum = ops::batch_mean(sum / static_cast<double>(real.size()));
  return sums;
}

ParameterLayout Adversarial::parameters() const {
  Graph graph(Graph::Mode::Inference, 2);
  const Value signal = graph.input({1, shortest_signal(), 1});
  build(signal, signal);
  return graph.parameters();
}

}  // namespace tutti::losses
