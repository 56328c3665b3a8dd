// How the channels of a file become a model's input: the part of [data] that says so, and the
// changes of layout.
#pragma once

#include <span>

#include "data/audio/io/audio_file.h"
#include "recipe/table.h"

namespace tutti::data {

/// Equally long.
using Channels = std::vector<Samples>;

enum class ChannelMode { Each, Mix, Joint };

struct ChannelLayout {
  ChannelMode mode = ChannelMode::Each;
  /// Of an example. Only a joint one has several.
  Index count = 1;

  /// Throws an InputError if the file cannot be taken so.
  void check(const Path& path, const AudioInfo& info) const;
};

ChannelLayout read_channel_layout(const recipe::Table& data);
/// The lines of a [data] table that `read_channel_layout` reads back; none for the default.
std::string to_toml(const ChannelLayout& layout);

/// [time, channels].
Samples interleaved(Channels channels);
Channels separated(std::span<const float> samples, Index count);
Samples mixed_down(const Channels& channels);

}  // namespace tutti::data
