#include "evaluate/saved_audio.h"

#include <map>

#include "data/corpus/listing.h"
#include "recipe/changes.h"

namespace tutti::evaluate {
namespace {

void protect_source(const Path& source, Outputs& outputs) {
  try {
    for (const data::ListedFile& file : data::list_audio(source)) {
      outputs.protect(file.path);
      // A second file of that name would spoil the pairing.
      outputs.protect(Path(file.path).replace_extension(".wav"));
    }
  } catch (const InputError&) {
    return;  // the other splits need not be there
  }
}

}  // namespace

std::vector<Destination> plan_saved_audio(const Path& folder, const data::WholeTracks& tracks,
                                          const recipe::Table& data, Outputs outputs) {
  for (const std::string& source : recipe::paths_in(data.to_toml()))
    protect_source(source, outputs);
  std::map<Path, std::string> sources;
  std::vector<Destination> paths;
  for (Index file = 0; file < tracks.size(); ++file) {
    paths.push_back(outputs.claim(folder / (tracks.split().recordings[file].name + ".wav")));
    const std::string source = tracks.files().path(tracks.examples(file).first);
    if (const auto [earlier, fresh] = sources.emplace(paths[file].path, source); !fresh) {
      throw InputError("{} and {} would both be written to {}; evaluate them separately",
                       earlier->second, source, paths[file].path.string());
    }
  }
  return paths;
}

}  // namespace tutti::evaluate
