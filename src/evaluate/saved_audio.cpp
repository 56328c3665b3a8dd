#include "evaluate/saved_audio.h"

#include <map>

#include "data/corpus/listing.h"

namespace tutti::evaluate {
namespace {

void protect_source(data::Source source, Outputs& outputs) {
  source.segments = false;
  try {
    for (const data::ListedFile& file : data::list_corpus_audio(source)) {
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
  for (const data::Source& source : data::read_data_options(data).sources()) {
    protect_source(source, outputs);
  }
  std::map<std::string_view, Index> uses;
  for (const data::Recording& recording : tracks.split().recordings) ++uses[recording.name];
  std::map<Path, std::string> sources;
  std::vector<Destination> paths;
  for (Index file = 0; file < tracks.size(); ++file) {
    const data::Recording& recording = tracks.split().recordings[file];
    Path name = recording.name;
    // One clean file may have several noisy ones.
    if (recording.noisy && uses[recording.name] > 1) name /= recording.noisy->path().stem();
    paths.push_back(outputs.claim(folder / name.concat(".wav")));
    const std::string source = tracks.files().path(tracks.examples(file).first);
    if (const auto [earlier, fresh] = sources.emplace(paths[file].path, source); !fresh) {
      throw InputError("{} and {} would both be written to {}; evaluate them separately",
                       earlier->second, source, paths[file].path.string());
    }
  }
  return paths;
}

}  // namespace tutti::evaluate
