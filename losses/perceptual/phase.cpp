#include "losses/perceptual/phase.h"

#include "graph/pass.h"
#include "losses/perceptual/phase_kernels.h"
#include "losses/waveform/waveform_loss.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/example_sums.h"
#include "ops/shape/concat.h"
#include "ops/shape/crop.h"
#include "ops/shape/reshape.h"
#include "ops/shape/split_channels.h"
#include "ops/spectral/stft.h"

namespace tutti::losses {
namespace {

struct PhaseErrors {
  static constexpr const char* kName = "phase_errors";
  Value estimate, reference, errors;
  float eps;

  SpectrumPair pair(Pass& pass) const {
    return {pass.read(estimate), pass.read(reference), errors.extent(2), eps};
  }
  Extent bins() const { return {errors.extent(0) * errors.extent(1), errors.extent(2)}; }

  void forward(Pass& pass) const {
    pass.run(PhaseErrorsForward{pair(pass), pass.write(errors)}, bins());
  }
  void backward(Pass& pass) const {
    pass.run(PhaseErrorsBackward{pair(pass), pass.gradient(errors), pass.input_gradient(estimate)},
             bins());
  }
};

Value phase_errors(Value estimate, Value reference, float eps) {
  const Value errors =
      estimate.graph().tensor({estimate.extent(0), estimate.extent(1), estimate.extent(2) / 2});
  estimate.graph().add(PhaseErrors{estimate, reference, errors, eps}, {estimate, reference},
                       {errors});
  return errors;
}

struct AntiWrap {
  static constexpr const char* kName = "anti_wrap";
  Value angles, distances;

  void forward(Pass& pass) const {
    pass.run(AntiWrapForward{pass.read(angles), pass.write(distances)}, angles.count());
  }
  void backward(Pass& pass) const {
    pass.run(
        AntiWrapBackward{pass.read(angles), pass.gradient(distances), pass.input_gradient(angles)},
        angles.count());
  }
};

Value anti_wrap(Value angles) {
  const Value distances = angles.graph().tensor(angles.shape());
  angles.graph().add(AntiWrap{angles, distances}, {angles}, {distances});
  return distances;
}

class PhaseLoss final : public WaveformLoss {
 public:
  explicit PhaseLoss(const recipe::Table& table)
      : size_(table.integer("fft_size", 512, {4, 1 << 16})),
        hop_(table.integer("hop_size", size_ / 4, {1, static_cast<double>(size_) / 2})),
        eps_(static_cast<float>(table.number("eps", 1e-7, {1e-20, 1}))) {
    if (size_ % 2 != 0) table.fail("fft_size", "must be even");
    for (const char* name : {"instantaneous", "group_delay", "angular_frequency"}) {
      // Half a turn cancels in a difference.
      terms_.push_back({name, table.number(name, 1, recipe::kNotNegative), !terms_.empty()});
    }
  }

  std::vector<LossTerm> terms() const override { return terms_; }
  bool moves_silence() const override { return false; }
  Index margin() const override { return size_; }

  PieceValues build_piece(Value estimate, Value reference, Index /*sample_rate*/,
                          const LossPiece& piece) const override {
    const ops::FrameSizes sizes{size_, hop_, ops::WindowFunction{}};
    // The padding puts a piece's frames where those of the whole signal are.
    const auto spectrum = [&](Value x) {
      return ops::stft(ops::pad(ops::split_channels(x), 1, piece.first % hop_, 0), sizes);
    };
    const Value got = spectrum(estimate);
    const Value all = phase_errors(got, spectrum(reference), eps_);
    const Index frames = ceil_div(piece.length + sizes.overlap(), hop_);
    const Index first = ceil_div(piece.own.first, hop_);
    const Index end = piece.own.end() == piece.length ? frames : ceil_div(piece.own.end(), hop_);
    const Range own{first - piece.first / hop_, end - first};
    // Before the first bin and the first frame, the error is zero.
    const Value errors = ops::slice(all, 1, own);
    const Value lower = ops::crop(errors, 2, -1, 1);
    const Value earlier = ops::slice(all, 1, {own.first - 1, own.count});
    const auto column = [](Value x) { return ops::reshape(x, 1, {-1, 1}); };
    const Value two = ops::concat(column(errors), column(errors - lower));
    const Value angles = ops::concat(two, column(errors - earlier));
    const Value sums = ops::example_sums(anti_wrap(angles));
    return {{sums},
            ops::batch_mean(piece.total_for(sums) / static_cast<double>(frames * sizes.bins()))};
  }

 private:
  Index size_;
  Index hop_;
  float eps_;
  std::vector<LossTerm> terms_;
};

}  // namespace

std::unique_ptr<Loss> make_phase_loss(const recipe::Table& table) {
  return std::make_unique<PhaseLoss>(table);
}

}  // namespace tutti::losses
