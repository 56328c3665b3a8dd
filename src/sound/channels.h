// The part of [data] that says at what rate, and how by channel, sound becomes a model's input.
#pragma once

#include "recipe/table.h"
#include "sound/samples.h"

namespace tutti {

enum class ChannelMode { Each, Mix, Joint };

struct ChannelLayout {
  ChannelMode mode = ChannelMode::Each;
  /// Of an example. Only a joint one has several.
  Index count = 1;

  /// Throws an InputError if the sound of that name cannot be taken so.
  void check(std::string_view name, Index channels) const;
};

ChannelLayout read_channel_layout(const recipe::Table& data);
/// The lines of a [data] table that `read_channel_layout` reads back; none for the default.
std::string to_toml(const ChannelLayout& layout);

Index read_sample_rate(const recipe::Table& data, std::optional<Index> fallback);

}  // namespace tutti
