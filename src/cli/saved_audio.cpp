#include "cli/saved_audio.h"

#include <algorithm>
#include <map>

#include "cli/protected_files.h"
#include "data/audio_writer.h"
#include "data/listing.h"
#include "recipe/node.h"

namespace tutti {
namespace {

/// Given a file's first example. Its name has a channel after it if there are more.
std::string file_name(const WholeFiles& files, Index first) {
  const std::string name = files.name(first);
  const bool several = first + 1 < files.size() && files.path(first + 1) == files.path(first);
  return name.substr(0, several ? name.rfind(".ch1") : name.size()) + ".wav";
}

void protect_source(const Path& source, ProtectedFiles& inputs) {
  try {
    for (const ListedFile& file : list_audio(source)) {
      inputs.add(file.path);
      // A second file of that name would spoil the pairing.
      inputs.add(Path(file.path).replace_extension(".wav"));
    }
  } catch (const InputError&) {
    return;  // the other splits need not be there
  }
}

/// Reading a recipe has made every path in it absolute.
void protect_sources(const recipe::Node& node, ProtectedFiles& inputs) {
  if (const auto* text = std::get_if<std::string>(&node.value)) {
    if (text->starts_with('/')) protect_source(*text, inputs);
  } else if (const auto* items = std::get_if<recipe::Array>(&node.value)) {
    for (const recipe::Node& item : *items) protect_sources(item, inputs);
  } else if (const auto* members = std::get_if<recipe::Members>(&node.value)) {
    for (const auto& member : *members) protect_sources(member.second, inputs);
  }
}

}  // namespace

SavedAudio::SavedAudio(const Path& folder, const WholeFiles& files, const Table& data) {
  ProtectedFiles inputs;
  protect_sources(recipe::parse_toml(data.to_toml(), {"the recipe's data"}, false), inputs);
  std::map<Path, std::string> sources;
  for (Index i = 0; i < files.size(); ++i) {
    if (i == 0 || files.path(i) != files.path(i - 1)) {
      const Path path = folder / file_name(files, i);
      inputs.check(path);
      if (const auto [earlier, fresh] = sources.emplace(path, files.path(i)); !fresh) {
        throw InputError("{} and {} would both be written to {}; evaluate them separately",
                         earlier->second, files.path(i), path.string());
      }
      outputs_.push_back({path, {i, 0}});
    }
    ++outputs_.back().examples.count;
    outputs_.back().parts.emplace_back();
  }
}

void SavedAudio::add(Index example, Audio enhanced) {
  Output& output = *std::ranges::partition_point(
      outputs_, [&](const Output& other) { return other.examples.end() <= example; });
  Audio whole{enhanced.rate};
  {
    const std::lock_guard lock(mutex_);
    output.parts[example - output.examples.first] = std::move(enhanced);
    if (++output.arrived < output.examples.count) return;
  }
  for (Audio& part : output.parts) {
    std::ranges::move(part.channels, std::back_inserter(whole.channels));
  }
  write_audio(output.path, whole, float_wav_format());
}

}  // namespace tutti
