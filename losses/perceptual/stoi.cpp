#include "losses/perceptual/stoi.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/pass.h"
#include "losses/perceptual/stoi_kernels.h"
#include "losses/waveform/waveform_loss.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/reduce/batch_mean.h"
#include "ops/reduce/example_sums.h"
#include "ops/shape/split_channels.h"
#include "ops/spectral/spectrum.h"
#include "ops/spectral/stft.h"

namespace tutti::losses {
namespace {

struct SegmentCorrelations {
  static constexpr const char* kName = "stoi";
  Value estimate, reference, power, terms, order, places;

  StoiEnvelopes envelopes(Pass& pass) const {
    return {pass.read(estimate), pass.read(reference), pass.read(order), estimate.extent(1),
            estimate.extent(2)};
  }
  Extent segments() const { return {order.count(), estimate.extent(2)}; }

  void forward(Pass& pass) const {
    pass.run(
        OrderLoudFrames{pass.read(power), pass.write(order), pass.write(places), power.extent(1)},
        power.extent(0));
    pass.run(CorrelateSegments{envelopes(pass), pass.write(terms)}, segments());
  }

  void backward(Pass& pass) const {
    const StoiEnvelopes all = envelopes(pass);
    float* shares = pass.scratch(estimate.count() * kStoiSegmentFrames);
    pass.run(DifferentiateSegments{all, pass.gradient(terms), shares}, segments());
    pass.run(AddSegmentShares{all, pass.read(places), shares, pass.input_gradient(estimate)},
             segments());
  }
};

/// STOI's 15 third-octave bands, by the edges that it gives them: those of bins 10000/512 Hz wide.
std::vector<double> third_octave_edges(Index sample_rate) {
  constexpr double kBin = 10000.0 / 512;
  std::vector<double> edges;
  while (edges.size() <= 15 &&
         (edges.empty() || edges.back() < static_cast<double>(sample_rate) / 2)) {
    const double exact = 150 * std::exp2((static_cast<double>(edges.size()) - 0.5) / 3);
    edges.push_back((std::round(exact / kBin) - 0.5) * kBin);
  }
  return edges;
}

/// The share of each bin that lies between each two neighbouring `edges`, in bins of that width.
Value band_filters(Graph& graph, const std::vector<double>& edges, Index bins, double width) {
  std::vector<float> shares;
  for (std::size_t band = 1; band < edges.size(); ++band) {
    for (Index bin = 0; bin < bins; ++bin) {
      const auto centre = static_cast<double>(bin);
      const double overlap = std::min(edges[band] / width, centre + 0.5) -
                             std::max(edges[band - 1] / width, centre - 0.5);
      shares.push_back(static_cast<float>(std::max(overlap, 0.0)));
    }
  }
  return graph.constant(std::move(shares), {std::ssize(edges) - 1, bins});
}

/// The nearest to STOI's 128 samples at 10 kHz that has no large factor to slow the FFT.
Index stoi_hop(Index sample_rate) {
  const auto is_smooth = [](Index number) {
    for (const Index factor : {2, 3, 5, 7}) {
      while (number % factor == 0) number /= factor;
    }
    return number == 1;
  };
  const Index exact = std::max(std::llround(0.0128 * static_cast<double>(sample_rate)), 1LL);
  for (Index away = 0;; ++away) {
    for (const Index hop : {exact - away, exact + away}) {
      if (is_smooth(hop)) return hop;
    }
  }
}

class StoiLoss final : public WaveformLoss {
 public:
  explicit StoiLoss(std::string where) : where_(std::move(where)) {}

  std::vector<LossTerm> terms() const override { return {{.phase_blind = true}}; }
  bool moves_silence() const override { return false; }

  PieceValues build_piece(Value estimate, Value reference, Index sample_rate,
                          const LossPiece& piece) const override {
    Graph& graph = estimate.graph();
    if (sample_rate == 0) throw InputError("{} needs a sample rate", where_);
    const Index hop = stoi_hop(sample_rate);
    if (graph.is_training() && piece.length < kStoiSegmentFrames * hop) {
      throw InputError("{} compares 0.4 s at a time; raise data.segment_seconds", where_);
    }
    const ops::FrameSizes sizes{2 * hop, hop, ops::WindowFunction{}};
    const double width = static_cast<double>(sample_rate) / static_cast<double>(sizes.fft_size);
    const Value bands = band_filters(graph, third_octave_edges(sample_rate), sizes.bins(), width);
    const auto power_of = [&](Value x) {
      return ops::magnitudes(ops::stft(ops::split_channels(x), sizes), 2);
    };
    const auto envelopes = [&](Value power) { return ops::power(ops::matmul(power, bands), 0.5F); };
    const Value got = envelopes(power_of(estimate));
    const Value wanted = power_of(reference);
    const Value loudness = ops::matmul(wanted, band_filters(graph, {0, 5000}, sizes.bins(), width));
    const Value sums = ops::example_sums(segment_correlations(got, envelopes(wanted), loudness));
    return {{sums}, ops::mean_ratio(ops::batch_total(piece.total_for(sums)), {.complement = true})};
  }

 private:
  std::string where_;
};

}  // namespace

Value segment_correlations(Value estimate, Value reference, Value power) {
  Graph& graph = estimate.graph();
  const SegmentCorrelations op{
      estimate,
      reference,
      power,
      graph.tensor({estimate.extent(0), estimate.extent(1) * estimate.extent(2), 2}),
      graph.tensor(power.shape()),
      graph.tensor(power.shape())};
  graph.add(op, {estimate, reference, power}, {op.terms, op.order, op.places});
  return op.terms;
}

std::unique_ptr<Loss> make_stoi_loss(const recipe::Table& table) {
  return std::make_unique<StoiLoss>(table.where("type") + R"( "stoi")");
}

}  // namespace tutti::losses
