#include "support/same_bits.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_PATH(WaveformLossSameBits);

TEST_P(WaveformLossSameBits, WithPenaltiesAndRatios) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"loss={l2={}, huber={delta=0.05}, si_sdr={weight=0.1}, snr={weight=0.1}}"},
                   {3});
}

TEST_P(WaveformLossSameBits, WithEveryStftTerm) {
  const ScratchFolder folder;
  expect_same_bits(
      GetParam(), write_ragged_recipe(folder),
      {"loss.stft.window=sqrt_hann", "loss.stft.distance=l2", "loss.stft.linear_magnitude=0.1",
       "loss.stft.compressed_magnitude=0.7", "loss.stft.compressed_complex=0.3"},
      {3});
}

TEST_P(WaveformLossSameBits, WithMelFiltersAndABand) {
  const ScratchFolder folder;
  expect_same_bits(GetParam(), write_ragged_recipe(folder),
                   {"loss.stft.mel_bins=[8, 0]", "loss.stft.min_hz=300", "loss.stft.max_hz=3400"},
                   {3});
}

TEST_P(WaveformLossSameBits, WithStoiAndPhases) {
  const ScratchFolder folder;
  const Path recipe = write_ragged_recipe(folder);
  folder.write_pairs("train", {3300, 4000, 3600});
  expect_same_bits(GetParam(), recipe,
                   {"loss={l1={}, stoi={}, phase={fft_size=32, weight=0.01}}",
                    "data.segment_seconds=0.42", "train.phase_warmup_steps=0", "model.resample=1"},
                   {3});
}

}  // namespace
}  // namespace tutti::test
