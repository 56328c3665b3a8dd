#include "losses/spectral/stft.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "core/error.h"
#include "graph/pass.h"
#include "losses/spectral/frequency_scale.h"
#include "losses/spectral/spectral_means.h"
#include "losses/spectral/stft_kernels.h"
#include "losses/waveform/sum_difference.h"
#include "ops/reduce/batch_mean.h"
#include "ops/shape/crop.h"
#include "ops/shape/split_channels.h"

namespace tutti::losses {
namespace {

constexpr Index kMaxFftSize = 65536;

struct StftTerms {
  static constexpr const char* kName = "stft_terms";
  Value means, terms;
  StftResolutions resolutions;
  StftTermSources sources;

  void forward(Pass& pass) const {
    pass.run(
        StftTermsForward{pass.read<double>(means), pass.write<double>(terms), resolutions, sources},
        {means.extent(0), sources.count});
  }

  void backward(Pass& pass) const {
    pass.run(StftTermsBackward{pass.read<double>(means), pass.gradient<double>(terms),
                               pass.input_gradient<double>(means), resolutions, sources},
             {means.extent(0), resolutions.count});
  }
};

struct StftTerm {
  const char* key;
  double weight;
  Index mean;
};

/// With their default weights. The first two are always worked out and logged.
constexpr auto kStftTerms = std::to_array<StftTerm>({
    {"convergence", 0.125, kErrorPower},
    {"log_magnitude", 0.125, kLogDistance},
    {"linear_magnitude", 0, kLinearDistance},
    {"compressed_magnitude", 0, kCompressedMagnitude},
    {"compressed_complex", 0, kCompressedComplex},
});

double mean_square_gain(const MelFilters& mel) {
  const std::vector<double> gains = mel.gains();
  return std::inner_product(gains.begin(), gains.end(), gains.begin(), 0.0) /
         static_cast<double>(gains.size());
}

/// Refuses unknown keys first, since a misspelt list would seem to be one of the wrong length.
std::vector<Resolution> read_resolutions(const recipe::Table& table) {
  const auto sizes = table.integers("fft_sizes", {1024, 2048, 512}, {2, kMaxFftSize});
  const auto hops = table.integers("hop_sizes", {120, 240, 50}, {1, kMaxFftSize});
  const auto windows = table.integers("win_lengths", {600, 1200, 240}, {2, kMaxFftSize});
  table.finish();

  if (sizes.empty() || std::ssize(sizes) > kMaxResolutions) {
    table.fail("fft_sizes", fmt::format("must have 1 to {} values", kMaxResolutions));
  }
  if (hops.size() != sizes.size() || windows.size() != sizes.size()) {
    table.fail(fmt::format(
        "needs equally many fft_sizes, hop_sizes and win_lengths, but has {}, {} and {}",
        sizes.size(), hops.size(), windows.size()));
  }
  std::vector<Resolution> resolutions;
  resolutions.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (windows[i] > sizes[i]) {
      table.fail("win_lengths",
                 fmt::format("has a window of {} samples, longer than its FFT of {} in fft_sizes",
                             windows[i], sizes[i]));
    }
    resolutions.push_back({sizes[i], hops[i], windows[i]});
  }
  return resolutions;
}

class StftLoss final : public WaveformLoss {
 public:
  explicit StftLoss(const recipe::Table& table)
      : scale_(table),
        reference_floor_(table.number("reference_floor", 0, recipe::kNotNegative)),
        per_example_(table.choice("scope", "batch", {"batch", "example"}) == "example"),
        sum_difference_(table.flag("sum_difference", false)),
        sum_difference_key_(table.where("sum_difference")) {
    for (StftTerm term : kStftTerms) {
      term.weight = table.number(term.key, term.weight, recipe::kNotNegative);
      if (term.weight > 0 || term.mean < kSpectralMeans) terms_.push_back(term);
    }
    const double compression =
        table.number("compression", 0.3, {.low = 0, .high = 1, .exclude_low = true});
    if (has(kCompressedMagnitude) || has(kCompressedComplex)) {
      spectral_.compression = static_cast<float>(compression);
    }
    spectral_.linear = has(kLinearDistance);
    spectral_.squared = table.choice("distance", "l1", {"l1", "l2"}) == "l2";
    spectral_.eps = static_cast<float>(table.number("eps", 1e-7, {1e-20, 1}));
    spectral_.framing = table.choice("framing", "torch", {"torch", "tensorflow"}) == "torch"
                            ? Framing::Torch
                            : Framing::TensorFlow;
    spectral_.window_function = ops::window_named(
        table.choice("window", "hann", {ops::kWindowNames.begin(), ops::kWindowNames.end()}));
    spectral_.resolutions = read_resolutions(table);
    scale_.check(table, spectral_.resolutions.size());
    if (has(kCompressedComplex) && scale_.has_mel()) {
      table.fail(
          "compressed_complex",
          "needs phases, which mel_bins discards; give it a loss of its own, with type = \"stft\"");
    }
  }

  std::vector<LossTerm> terms() const override {
    std::vector<LossTerm> named;
    named.reserve(terms_.size());
    for (const StftTerm& term : terms_)
      named.push_back({term.key, term.weight, term.mean != kCompressedComplex});
    return named;
  }
  Index shortest_signal() const override { return spectral_.padding() + 1; }
  bool moves_silence() const override { return has(kCompressedComplex); }
  bool needs_stereo() const override { return sum_difference_; }

  Index margin() const override { return spectral_.padding() + 1; }

  PieceValues build_piece(Value estimate, Value reference, Index sample_rate,
                          const LossPiece& piece) const override {
    SpectralOptions options = spectral_;
    scale_.apply(options.resolutions, sample_rate);
    const Value got = signals(estimate);
    const Value wanted = signals(reference);
    const Value sums = spectral_means(got, wanted, options,
                                      piece.length < shortest_signal() ? whole_signal(got) : piece);
    const Value means = piece.total_for(sums);
    return {{sums},
            per_example_ ? ops::batch_mean(terms_of(means, options))
                         : terms_of(ops::batch_mean(means), options)};
  }

 private:
  bool has(Index mean) const { return std::ranges::count(terms_, mean, &StftTerm::mean) > 0; }

  Value signals(Value x) const {
    if (sum_difference_ && x.extent(2) != 2) {
      throw InputError(
          "{} needs 2 channels, but gets {}; use stereo files, and data.channel_mode = \"joint\"",
          sum_difference_key_, x.extent(2));
    }
    return ops::resize_time(sum_difference_ ? sum_difference_signals(x) : ops::split_channels(x),
                            std::max(x.extent(1), shortest_signal()));
  }

  Value terms_of(Value means, const SpectralOptions& options) const {
    StftResolutions resolutions{.width = options.means()};
    for (const Resolution& resolution : options.resolutions) {
      // White noise of RMS r has this mean square under the window.
      const double power = reference_floor_ * reference_floor_ *
                           options.window_function.mean_square() *
                           static_cast<double>(resolution.window);
      resolutions.floors[resolutions.count++] =
          resolution.mel ? power * mean_square_gain(*resolution.mel) : power;
    }
    StftTermSources sources{};
    for (const StftTerm& term : terms_) sources.means[sources.count++] = term.mean;
    const Value terms = means.graph().tensor({means.extent(0), sources.count}, Type::Double);
    means.graph().add(StftTerms{means, terms, resolutions, sources}, {means}, {terms});
    return terms;
  }

  FrequencyScale scale_;
  double reference_floor_;
  bool per_example_;
  bool sum_difference_;
  std::string sum_difference_key_;
  std::vector<StftTerm> terms_;
  SpectralOptions spectral_;
};

}  // namespace

std::unique_ptr<Loss> make_stft_loss(const recipe::Table& table) {
  return std::make_unique<StftLoss>(table);
}

}  // namespace tutti::losses
