// Frames go through all stages a tile at a time: a cache's worth on the CPU, the whole shard on a
// GPU. The backward pass gets the estimate's spectrum, and what the comparison keeps.
//
// With the plainest options, the CPU does all in one sweep instead. That keeps the slope of each
// mean by the samples, a sixth of the memory, and the backward pass only weighs the slopes.
#include "losses/spectral/spectral_means.h"

#include <algorithm>
#include <optional>

#include "graph/pass.h"
#include "losses/spectral/spectral_comparison.h"
#include "ops/reduce/partial_sums_kernels.h"
#include "ops/shape/reflect_pad.h"

namespace tutti::losses {
namespace {

/// One resolution, applied to signals of a known length.
struct Analysis {
  Index fft_size;
  Index hop;
  /// Of the first window, in the padded signal.
  Index start;
  /// In this piece, and in all of them.
  Index frames;
  Index all_frames;
  Value window;
  SpectralComparison comparison;
  // Kept for the backward pass, if there is one.
  std::optional<Value> spectrum;
  std::optional<Value> kept;
  /// In their place after one sweep: [2, examples, time].
  std::optional<Value> slopes;

  double per_element() const { return 1 / static_cast<double>(all_frames * comparison.elements()); }
};

/// Some frames of one example, or all frames of all.
struct Tile {
  Range examples;
  Fft fft;
  FrameLayout layout;
  /// Of its first window in the padded signals, and of its first frame among all frames.
  Index sample;
  Index row;
};

struct SpectralMeans {
  static constexpr const char* kName = "spectral_means";
  Value estimate, reference, means;
  std::vector<Analysis> analyses;
  /// The means of each resolution.
  Index width;
  float eps;

  bool in_one_sweep(const Pass& pass) const {
    return width == kSpectralMeans && !pass.traits().gpu_kernels;
  }

  /// The transform of the largest tile.
  Fft tile_shape(Pass& pass, const Analysis& analysis) const {
    const Index size = analysis.fft_size;
    if (pass.traits().tile_bytes == 0) return {size, estimate.extent(0) * analysis.frames};
    return {size, pass.traits().tile_frames(size, analysis.frames)};
  }

  template <class F>
  void for_each_tile(const Analysis& analysis, Index rows, F visit) const {
    const Index size = analysis.fft_size;
    const Index hop = analysis.hop;
    const Index window = analysis.window.count();
    const Index time = estimate.extent(1);
    const Index examples = ceil_div(rows, analysis.frames);
    for (Index example = 0; example < estimate.extent(0); example += examples) {
      for (Index frame = 0; frame < analysis.frames; frame += rows) {
        const Index frames = std::min(rows, analysis.frames - frame);
        const Fft fft{size, examples * frames};
        visit(Tile{.examples = {example, examples},
                   .fft = fft,
                   .layout = {time, frames, hop, window, size, fft.sample_stride()},
                   .sample = example * time + analysis.start + frame * hop,
                   .row = example * analysis.frames + frame});
      }
    }
  }

  void forward(Pass& pass) const {
    auto* all_means = pass.write<double>(means);
    const Workspace work = workspace(pass);
    for (std::size_t r = 0; r < analyses.size(); ++r) {
      if (in_one_sweep(pass)) {
        sweep(pass, analyses[r], all_means + r * width);
      } else {
        compare(pass, analyses[r], work, all_means + r * width);
      }
    }
  }

  void backward(Pass& pass) const {
    float* d_estimate = pass.zeroed(pass.input_gradient(estimate), estimate.count());
    const auto* d_means = pass.gradient<double>(means);
    const Workspace work = workspace(pass);
    for (std::size_t r = 0; r < analyses.size(); ++r) {
      const Analysis& analysis = analyses[r];
      if (in_one_sweep(pass)) {
        pass.run(AddWeightedSlopes{pass.read(analysis.slopes.value()), d_means + r * width,
                                   d_estimate, estimate.extent(1), estimate.count(),
                                   means.extent(1), analysis.per_element()},
                 estimate.extent(0));
      } else {
        add_gradient(pass, analysis, work, d_means + r * width, d_estimate);
      }
    }
  }

  void sweep(Pass& pass, const Analysis& analysis, double* out) const {
    const Index examples = estimate.extent(0);
    const float* got = pass.read(estimate);
    const float* wanted = pass.read(reference);
    const float* window = pass.read(analysis.window);
    auto* sums = pass.scratch<double>(examples * width);
    float* slopes = analysis.slopes
                        ? pass.zeroed(pass.write(*analysis.slopes), analysis.slopes->count())
                        : nullptr;
    for (Index example = 0; example < examples; ++example) {
      const Index first = example * estimate.extent(1) + analysis.start;
      pass.stream().compare_stfts(
          {.fft_size = analysis.fft_size,
           .hop = analysis.hop,
           .window_length = analysis.window.count(),
           .frames = analysis.frames,
           .eps = eps,
           .window = window,
           .estimate = got + first,
           .reference = wanted + first,
           .sums = sums + example * width,
           .error_slope = analysis.slopes ? slopes + first : nullptr,
           .log_slope = analysis.slopes ? slopes + estimate.count() + first : nullptr});
    }
    pass.run(ops::AddPartialSums{sums, out, 1, width, means.extent(1), analysis.per_element()},
             examples * width);
  }

  /// Room for one tile of any resolution.
  struct Workspace {
    float* frames;
    Complex* bins;
    float* scratch;
  };

  Workspace workspace(Pass& pass) const {
    if (in_one_sweep(pass)) return {};
    Index samples = 0;
    Index bins = 0;
    Index scratch = 0;
    for (const Analysis& analysis : analyses) {
      const Fft tile = tile_shape(pass, analysis);
      samples = std::max(samples, tile.count * tile.sample_stride());
      bins = std::max(bins, tile.count * tile.bin_stride());
      scratch = std::max(scratch, tile.count * analysis.comparison.scratch_floats());
    }
    return {pass.scratch(samples), pass.scratch<Complex>(bins),
            scratch > 0 ? pass.scratch(scratch) : nullptr};
  }

  void compare(Pass& pass, const Analysis& analysis, const Workspace& work, double* out) const {
    const Fft largest = tile_shape(pass, analysis);
    const Index stride = largest.bin_stride();
    const Index examples = estimate.extent(0);
    const float* got = pass.read(estimate);
    const float* wanted = pass.read(reference);
    const float* window = pass.read(analysis.window);
    auto* partials = pass.scratch<double>(examples * analysis.frames * width);
    Complex* spectrum = analysis.spectrum ? pass.write<Complex>(*analysis.spectrum)
                                          : pass.scratch<Complex>(largest.count * stride);
    const Index kept_floats = analysis.comparison.kept_floats();
    float* kept =
        analysis.kept ? pass.write(*analysis.kept) : pass.scratch(largest.count * kept_floats);

    for_each_tile(analysis, largest.count, [&](const Tile& tile) {
      const auto transform = [&](const float* signal, Complex* bins) {
        pass.run(CutFrames{signal + tile.sample, window, work.frames, tile.layout}, tile.fft.count);
        pass.stream().fft(tile.fft, work.frames, bins);
      };
      const Index row = analysis.spectrum ? tile.row : 0;
      transform(wanted, work.bins);
      transform(got, spectrum + row * stride);
      analysis.comparison.compare(pass,
                                  {.estimate = spectrum + row * stride,
                                   .reference = work.bins,
                                   .kept = kept + row * kept_floats,
                                   .scratch = work.scratch,
                                   .partials = partials + tile.row * width,
                                   .bins = tile.fft.bins(),
                                   .bin_stride = stride},
                                  tile.fft.count);
    });
    pass.run(ops::AddPartialSums{partials, out, analysis.frames, width, means.extent(1),
                                 analysis.per_element()},
             examples * width);
  }

  void add_gradient(Pass& pass, const Analysis& analysis, const Workspace& work,
                    const double* d_means, float* d_estimate) const {
    const Fft largest = tile_shape(pass, analysis);
    const Index stride = largest.bin_stride();
    const Index means_stride = means.extent(1);
    const auto* spectrum = pass.read<Complex>(analysis.spectrum.value());
    const float* kept = pass.read(analysis.kept.value());
    const float* window = pass.read(analysis.window);

    for_each_tile(analysis, largest.count, [&](const Tile& tile) {
      const ComparedSpectra spectra{.estimate = spectrum + tile.row * stride,
                                    .kept = kept + tile.row * analysis.comparison.kept_floats(),
                                    .scratch = work.scratch,
                                    .d_means = d_means + tile.examples.first * means_stride,
                                    .gradient = work.bins,
                                    .means_stride = means_stride,
                                    .frames = tile.layout.frames,
                                    .fft_size = tile.fft.size,
                                    .bin_stride = stride,
                                    .per_element = analysis.per_element()};
      analysis.comparison.differentiate(pass, spectra, tile.fft.count);
      pass.stream().inverse_fft(tile.fft, work.bins, work.frames);
      const Index samples = (tile.layout.frames - 1) * tile.layout.hop + tile.layout.window;
      const Index spans = ceil_div(samples, OverlapAdd::kSpan);
      pass.run(OverlapAdd{work.frames, window, d_estimate + tile.sample, tile.layout, spans},
               tile.examples.count * spans);
    });
  }
};

Analysis analyse(Value signal, const Resolution& resolution, const SpectralOptions& options,
                 const LossPiece& piece) {
  const Index size = resolution.fft_size;
  const Index hop = resolution.hop;
  const Index window = resolution.window;
  // TensorFlow's periodic window is symmetric when its length is odd.
  const Index period = options.framing == Framing::TensorFlow ? window - window % 2 : window;
  const Index frame_length = options.framing == Framing::Torch ? size : window;
  const Index frames = 1 + (piece.length + size / 2 * 2 - frame_length) / hop;
  const Index first = ceil_div(piece.own.first, hop);
  const Index end = piece.own.end() == piece.length ? frames : ceil_div(piece.own.end(), hop);
  Graph& graph = signal.graph();
  Analysis analysis{.fft_size = size,
                    .hop = hop,
                    .start = options.padding() - size / 2 + (frame_length - window) / 2 +
                             first * hop - piece.first,
                    .frames = end - first,
                    .all_frames = frames,
                    .window = graph.constant(options.window_function.samples(window, period)),
                    .comparison = {graph, resolution, options}};
  if (signal.needs_gradient()) {
    const Fft all{size, signal.extent(0) * analysis.frames};
    analysis.spectrum = graph.tensor({all.count, all.bin_stride(), 2});
    analysis.kept = graph.tensor({all.count, analysis.comparison.kept_floats()});
    analysis.slopes = graph.tensor({2, signal.extent(0), signal.extent(1) + 2 * options.padding()});
  }
  return analysis;
}

}  // namespace

Index SpectralOptions::padding() const {
  return std::ranges::max_element(resolutions, {}, &Resolution::fft_size)->fft_size / 2;
}

Index SpectralOptions::means() const {
  const bool every_bin = std::ranges::all_of(resolutions, [](const Resolution& resolution) {
    return !resolution.mel && resolution.band.count == resolution.fft_size / 2 + 1;
  });
  return every_bin && !squared && !linear && !compression ? kSpectralMeans : kAllSpectralMeans;
}

Value spectral_means(Value estimate, Value reference, const SpectralOptions& options,
                     const LossPiece& piece) {
  Graph& graph = estimate.graph();
  // A shorter reflection is the inner part of a longer one, so all resolutions share the padding.
  SpectralMeans op{
      .estimate = ops::reflect_pad(estimate, options.padding()),
      .reference = ops::reflect_pad(reference, options.padding()),
      .means = graph.tensor({estimate.extent(0), std::ssize(options.resolutions) * options.means()},
                            Type::Double),
      .width = options.means(),
      .eps = options.eps};
  std::vector<Value> inputs{op.estimate, op.reference};
  std::vector<Value> outputs{op.means};
  for (const Resolution& resolution : options.resolutions) {
    const Analysis& analysis =
        op.analyses.emplace_back(analyse(estimate, resolution, options, piece));
    inputs.push_back(analysis.window);
    if (const auto& filters = analysis.comparison.filters()) inputs.push_back(*filters);
    if (analysis.spectrum)
      outputs.insert(outputs.end(), {*analysis.spectrum, *analysis.kept, *analysis.slopes});
  }
  graph.add(op, std::move(inputs), std::move(outputs));
  return op.means;
}

}  // namespace tutti::losses
