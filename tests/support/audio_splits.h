// Reads a [data] table of waveforms, at 8 kHz, from a scratch folder.
#pragma once

#include "data/audio/examples.h"
#include "recipe/recipe.h"
#include "support/parts.h"
#include "support/samples.h"

namespace tutti::test {

/// A segment has 200 samples.
inline DataOptions audio_options(const ScratchFolder& folder, const std::string& keys) {
  return read_data_options(
      load_recipe(folder.write("r.toml", "sample_rate = 8000\nsegment_seconds = 0.025\n" + keys)));
}

inline Corpus index_afresh(const DataOptions& options, Scrutiny scrutiny = Scrutiny::Usual) {
  FileIndex index;
  return index_corpus(options, index, scrutiny);
}

inline Corpus audio_corpus(const ScratchFolder& folder, const std::string& keys) {
  return index_afresh(audio_options(folder, keys));
}

inline Segments audio_segments(const ScratchFolder& folder, const std::string& keys,
                               Index length = 200, Index batch_size = 1) {
  const DataOptions options = audio_options(folder, keys);
  const Corpus corpus = index_afresh(options);
  refuse_problems(corpus.problems);
  return {corpus.train, {length, 1, options.stride, batch_size}};
}

inline Samples noise_in(const Example& example) {
  Samples noise(example.noisy.size());
  std::ranges::transform(example.noisy, example.clean, noise.begin(), std::minus());
  return noise;
}

inline Samples counting_from(float first, Index count) {
  Samples values(count);
  for (float& value : values) value = first++;
  return values;
}

}  // namespace tutti::test
