#include "metrics/sdr.h"

#include "support/samples.h"

namespace tutti::test {
namespace {

TEST(Sdr, SiSdrIgnoresScaleAndOffsetButSnrDoesNot) {
  const Samples reference{1, -1, 1, -1};
  // The reference and a tenth of an orthogonal signal; then that times 10, plus 5.
  EXPECT_NEAR(snr(reference, Samples{1.1, -0.9, 0.9, -1.1}).value(), 20, 1e-5);
  EXPECT_NEAR(si_sdr(reference, Samples{16, -4, 14, -6}).value(), 20, 1e-9);
  EXPECT_LT(snr(reference, Samples{16, -4, 14, -6}).value(), -20);
}

TEST(Sdr, ExtremesAreUndefinedOrCappedButANaNShows) {
  const Samples signal{1, -1, 2};
  EXPECT_FALSE(si_sdr(Samples(3), signal));
  EXPECT_FALSE(snr(Samples(3), signal));
  EXPECT_EQ(si_sdr(signal, signal), 150);
  EXPECT_EQ(si_sdr(signal, Samples(3)), -150);
  EXPECT_TRUE(std::isnan(si_sdr(signal, Samples(3, NAN)).value()));
}

}  // namespace
}  // namespace tutti::test
