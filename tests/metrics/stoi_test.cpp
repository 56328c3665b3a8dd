#include "metrics/stoi.h"

#include "support/samples.h"

namespace tutti::test {
namespace {

struct BothForms {
  std::optional<double> stoi;
  std::optional<double> estoi;
};

BothForms intelligibility(const Samples& reference, const Samples& estimate, Index rate) {
  LoudestFrame loudest(rate, std::ssize(reference));
  loudest.add(reference);
  Intelligibility score(loudest, rate, std::ssize(reference));
  score.add(reference, estimate);
  return {score.stoi(), score.estoi()};
}

TEST(Stoi, AgreesWithPystoiAtEveryRate) {
  struct Case {
    Index rate;
    double stoi;
    double estoi;
  };
  // From pystoi 0.4.1.
  for (const Case& wanted : std::vector<Case>{
           {8000, 0.928897, 0.684630},
           {10000, 0.930753, 0.691275},
           {16000, 0.927039, 0.673355},
           {44100, 0.923381, 0.686150},
           {48000, 0.934597, 0.712886},
           {9001, 0.928579, 0.692087},
       }) {
    const auto [clean, noisy] = swelling_noise(wanted.rate);
    const BothForms got = intelligibility(clean, noisy, wanted.rate);
    EXPECT_NEAR(got.stoi.value(), wanted.stoi, 1e-4) << wanted.rate;
    EXPECT_NEAR(got.estoi.value(), wanted.estoi, 1e-4) << wanted.rate;
  }
}

TEST(Stoi, NeedsThirtyFramesOfSpeech) {
  // Joining the frames of speech costs one of them.
  const Samples enough = uniform_noise(256 + 30 * 128 + 1, 1);
  EXPECT_NEAR(intelligibility(enough, enough, 10000).stoi.value(), 1, 1e-9);
  EXPECT_NEAR(intelligibility(enough, enough, 10000).estoi.value(), 1, 1e-9);
  Samples brief(enough.begin() + 1, enough.end());
  EXPECT_FALSE(intelligibility(brief, brief, 10000).stoi);
  brief.resize(2000);
  brief.resize(20000);
  EXPECT_FALSE(intelligibility(brief, brief, 10000).estoi);
  EXPECT_FALSE(intelligibility(Samples{1}, Samples{1}, 48000).stoi);
}

TEST(Stoi, SilenceIsUndefinedOrZeroButANaNShows) {
  const Samples signal = uniform_noise(8000, 1);
  EXPECT_FALSE(intelligibility(Samples(8000), signal, 8000).stoi);
  EXPECT_EQ(intelligibility(signal, Samples(8000), 8000).stoi, 0);
  EXPECT_EQ(intelligibility(signal, Samples(8000), 8000).estoi, 0);
  Samples spoilt = signal;
  spoilt[4000] = NAN;
  EXPECT_TRUE(std::isnan(intelligibility(signal, spoilt, 8000).stoi.value()));
  EXPECT_TRUE(std::isnan(intelligibility(signal, spoilt, 8000).estoi.value()));
}

}  // namespace
}  // namespace tutti::test
