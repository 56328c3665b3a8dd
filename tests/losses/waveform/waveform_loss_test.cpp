// fixtures/make_loss_fixtures.py wrote the recipes that most of these tests go through.
#include <numeric>

#include "core/error.h"
#include "losses/loss_set.h"
#include "losses/waveform/sum_difference.h"
#include "metrics/sdr.h"
#include "ops/shape/split_channels.h"
#include "recipe/recipe.h"
#include "support/op_check.h"
#include "support/run_loss.h"
#include "weights/safetensors.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(WaveformLossOps);

constexpr LossBatch kStereo{.examples = 2, .channels = 2};
constexpr Index kValues = 560;

SafetensorsReader recorded() { return SafetensorsReader(fixture("pytorch/losses.safetensors")); }

LossSet losses_of(const std::string& recipe) {
  return LossSet(parse_recipe(recipe, "r").table("loss"));
}

double inner(const Samples& a, const Samples& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

TEST_P(WaveformLossOps, MatchPyTorchInTermsAndGradient) {
  const SafetensorsReader file = recorded();
  ASSERT_FALSE(file.metadata().empty());
  for (const auto& [name, recipe] : file.metadata()) {
    SCOPED_TRACE(name);
    const LossOutcome got =
        run_loss(device(), recipe, file.read("estimate"), file.read("reference"), kStereo);
    const Samples terms = file.read(name + ".terms");
    ASSERT_EQ(got.terms.size(), terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      EXPECT_NEAR(got.terms[i], terms[i], 1e-5 * std::abs(terms[i])) << i;
    }
    const Samples gradient = file.read(name + ".gradient");
    EXPECT_TRUE(all_near(got.gradient, gradient, 1e-4 * std::sqrt(inner(gradient, gradient))));
  }
}

TEST_P(WaveformLossOps, StayFiniteFromSilenceToHugeAmplitudes) {
  const SafetensorsReader file = recorded();
  for (const auto& [name, recipe] : file.metadata()) {
    const auto expect_finite = [&, text = recipe](const Samples& estimate,
                                                  const Samples& reference) {
      const LossOutcome got = run_loss(device(), text, estimate, reference, kStereo);
      EXPECT_TRUE(all_finite(Samples(got.terms.begin(), got.terms.end())) &&
                  all_finite(got.gradient))
          << text << estimate[1] << " against " << reference[1];
    };
    for (const float level : {0.0F, 1e-6F, 1.0F, 1e4F}) {
      const Samples estimate = uniform_noise(kValues, 1, level);
      for (const double other : {0.0, 1e-6, 1e4}) {
        expect_finite(estimate, sine(kValues, 0.125, other));
      }
      expect_finite(estimate, Samples(kValues, level));
      expect_finite(Samples(kValues, level), Samples(kValues, level));
    }
  }
}

TEST_P(WaveformLossOps, IdenticalSignalsAreAMinimum) {
  const SafetensorsReader file = recorded();
  for (const auto& [name, recipe] : file.metadata()) {
    for (const double amplitude : {0.0, 1e-6, 1.0, 1e4}) {
      SCOPED_TRACE(testing::Message() << name << " at " << amplitude);
      const Samples signal = uniform_noise(kValues, 1, amplitude);
      const LossOutcome got = run_loss(device(), recipe, signal, signal, kStereo);
      if (name.starts_with("si_sdr")) {
        // Its eps shrinks the target a little, so the gradient is not exactly zero.
        EXPECT_TRUE(got.terms[0] < (amplitude < 1 ? 0.1 : -15) && all_finite(got.gradient));
        continue;
      }
      EXPECT_EQ(got.gradient, Samples(kValues));
      if (name == "snr") continue;
      EXPECT_EQ(got.terms, std::vector<double>(got.terms.size()));
    }
  }
}

TEST_P(WaveformLossOps, SayWhetherTheyMoveASilentEstimate) {
  const SafetensorsReader file = recorded();
  for (const auto& [name, recipe] : file.metadata()) {
    const Samples silence(kValues);
    const LossOutcome got = run_loss(device(), recipe, silence, file.read("reference"), kStereo);
    // In training, si_sdr has an anchor that does.
    const bool anchored = losses_of(recipe).losses().front()->level_anchor() != nullptr;
    EXPECT_EQ(losses_of(recipe).moves_silence(), anchored || got.gradient != silence) << name;
  }
}

TEST_P(WaveformLossOps, LetANaNThrough) {
  const SafetensorsReader file = recorded();
  Samples estimate(kValues);
  estimate[100] = NAN;
  for (const auto& [name, recipe] : file.metadata()) {
    const LossOutcome got = run_loss(device(), recipe, estimate, file.read("reference"), kStereo);
    EXPECT_TRUE(std::ranges::all_of(got.terms, [](double term) { return std::isnan(term); }))
        << name;
    EXPECT_TRUE(std::isnan(got.gradient[100])) << name;
  }
}

TEST_P(WaveformLossOps, RatiosOfLongSignalsAreMinusTheMetrics) {
  const Samples reference = uniform_noise(2500, 1);
  const Samples direction = uniform_noise(2500, 3);
  const auto estimate = [&](float step) {
    Samples x = uniform_noise(2500, 2, 0.1);
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] += 0.7F * reference[i] + 0.1F + step * direction[i];
    return x;
  };
  for (const auto& [name, metric] : {std::pair{"si_sdr", &si_sdr}, std::pair{"snr", &snr}}) {
    const LossOutcome got =
        run_loss(device(), fmt::format("[loss.{}]", name), estimate(0), reference);
    EXPECT_NEAR(got.terms[0], -metric(reference, estimate(0)).value(), 1e-5);
    const double fall =
        metric(reference, estimate(-1e-3F)).value() - metric(reference, estimate(1e-3F)).value();
    EXPECT_NEAR(inner(got.gradient, direction), fall / 2e-3,
                1e-3 * std::sqrt(inner(got.gradient, got.gradient)));
  }
}

TEST_P(WaveformLossOps, ChannelsBecomeSignals) {
  const OpCase split{{{2, 2, 3}},
                     [](const auto& in) { return split_channels(in[0]); },
                     {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}};
  EXPECT_EQ(run_op(device(), split), (Samples{1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12}));
  check_gradients(device(), {split.shapes, split.build});
  const OpCase mix{{{2, 2, 2}},
                   [](const auto& in) { return sum_difference_signals(in[0]); },
                   {{1, 2, 5, 3, 0, 4, 7, 7}}};
  EXPECT_EQ(run_op(device(), mix), (Samples{3, 8, -1, 2, 4, 14, -4, 0}));
  check_gradients(device(), {mix.shapes, mix.build});
}

TEST_P(WaveformLossOps, SeveralOfOneTypeAddUp) {
  const std::string first = "[loss.a]\ntype = 'stft'\nmel_bins = 20\n";
  const std::string second = "[loss.b]\ntype = 'stft'\nweight = 2\ncompressed_complex = 1\n";
  const auto run = [&](const std::string& recipe) {
    return run_loss(device(), recipe, uniform_noise(300, 1), uniform_noise(300, 2));
  };
  LossOutcome wanted = run(first);
  const LossOutcome other = run(second);
  wanted.terms.insert(wanted.terms.end(), other.terms.begin(), other.terms.end());
  std::ranges::transform(wanted.gradient, other.gradient, wanted.gradient.begin(), std::plus());
  const LossOutcome both = run(first + second);
  EXPECT_EQ(both.terms, wanted.terms);
  EXPECT_TRUE(all_near(both.gradient, wanted.gradient, 1e-7));
}

TEST_P(WaveformLossOps, RefuseKeysThatDoNotFitTheAudio) {
  const auto refusal = [&](const std::string& keys, Index rate = 8000) {
    return message_of<InputError>([&] {
      run_loss(device(), "[loss.stft]\n" + keys, Samples(9), Samples(9), {.sample_rate = rate});
    });
  };
  EXPECT_TRUE(
      contains(refusal("mel_bins = 8", 0), "r:2: loss.stft.mel_bins needs the sample rate"));
  EXPECT_TRUE(contains(refusal("min_hz = 8", 0), "min_hz needs the sample rate"));
  EXPECT_TRUE(
      contains(refusal("max_hz = 4001"), "max_hz is 4001, but audio at 8000 Hz ends at 4000"));
  EXPECT_TRUE(contains(refusal("min_hz = 4000"), "min_hz is 4000, but"));
  EXPECT_TRUE(contains(refusal("min_hz = 9\nmax_hz = 9"), "max_hz must be above min_hz"));
  EXPECT_TRUE(contains(refusal("min_hz = 1\nmax_hz = 2"), "leaves no bin from 1 to 2 Hz"));
  EXPECT_TRUE(contains(refusal("mel_bins = 400"), "of 400 filters without a bin in an FFT of 512"));
  EXPECT_TRUE(contains(refusal("mel_bins = [8, 8]"), "one for each of the 3 fft_sizes"));
  EXPECT_TRUE(contains(refusal("mel_bins = 8\ncompressed_complex = 1"), "needs phases"));
  EXPECT_TRUE(contains(refusal("sum_difference = true"), "needs 2 channels, but gets 1"));
}

TEST(WaveformLosses, LogOptionalTermsOnlyIfTheyHaveAWeight) {
  const LossSet losses = losses_of(
      "[loss.si_sdr]\n[loss.stft]\nconvergence = 0\nlinear_magnitude = 0\ncompressed_complex = 1");
  std::vector<std::string> names;
  for (const Metric& metric : losses.describe(std::vector<double>(losses.term_count()))) {
    names.push_back(metric.name);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"loss", "si_sdr_loss", "stft.convergence",
                                             "stft.log_magnitude", "stft.compressed_complex"}));
}

TEST(WaveformLosses, NeedStereoOnlyForSumAndDifference) {
  EXPECT_FALSE(losses_of("[loss.l1]\n[loss.stft]").needs_stereo());
  EXPECT_TRUE(losses_of("[loss.l1]\n[loss.stft]\nsum_difference = true").needs_stereo());
}

}  // namespace
}  // namespace tutti::test
