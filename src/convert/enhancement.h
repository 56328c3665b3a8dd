// The way of one recording from its file or pipe, through the model, to its output.
#pragma once

#include "core/json.h"
#include "data/audio/io/audio_writer.h"
#include "infer/cleaner.h"

namespace tutti::convert {

struct Enhancement {
  /// As the user gave them.
  std::string input;
  std::string output;
  /// Of a pipe, only the rate and the channels.
  Track track;
  /// Empty for a file.
  data::AudioProducer pipe;
  data::AudioWriter write;
  Index out_rate = 0;
};

/// What the `input` becomes at that rate.
data::AudioInfo at_rate(data::AudioInfo input, Index rate);

struct EnhancementResult {
  Index clipped = 0;
  // All in seconds.
  double length = 0;
  /// Without reading, writing or waiting for either.
  double busy = 0;
  double latency = 0;
};

/// `advance` hears of the frames that have been written.
EnhancementResult enhance(const Enhancement& work, infer::Enhancer& enhancer,
                          const infer::CleaningOptions& options,
                          const std::function<void(Index)>& advance);

/// What --json prints.
Json enhancement_json(const std::vector<Enhancement>& works,
                      const std::vector<EnhancementResult>& results, bool live);

}  // namespace tutti::convert
