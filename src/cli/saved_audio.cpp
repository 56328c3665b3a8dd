#include "cli/saved_audio.h"

#include <map>

#include "cli/protected_files.h"
#include "data/listing.h"
#include "recipe/node.h"

namespace tutti {
namespace {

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

std::vector<Path> plan_saved_audio(const Path& folder, const WholeTracks& tracks,
                                   const Table& data) {
  ProtectedFiles inputs;
  protect_sources(recipe::parse_toml(data.to_toml(), {"the recipe's data"}, false), inputs);
  std::map<Path, std::string> sources;
  std::vector<Path> paths(tracks.size());
  for (Index file = 0; file < tracks.size(); ++file) {
    paths[file] = folder / (tracks.split().recordings[file].name + ".wav");
    inputs.check(paths[file]);
    const std::string source = tracks.files().path(tracks.examples(file).first);
    if (const auto [earlier, fresh] = sources.emplace(paths[file], source); !fresh) {
      throw InputError("{} and {} would both be written to {}; evaluate them separately",
                       earlier->second, source, paths[file].string());
    }
  }
  return paths;
}

}  // namespace tutti
