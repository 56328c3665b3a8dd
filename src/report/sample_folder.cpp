#include "report/sample_folder.h"

#include <algorithm>

#include "core/error.h"
#include "report/json.h"

namespace tutti {
namespace {

constexpr const char* kSampleIndex = "index.json";
constexpr Index kMaxSampleBytes = Index{1} << 28;

Path panel_file(const Path& folder, Index exhibit, std::string_view name, const char* extension) {
  return folder / fmt::format("{}-{}.{}", exhibit + 1, name, extension);
}

/// All that there may be, with the index first.
std::vector<Path> sample_files(const Path& folder) {
  std::vector<Path> files{folder / kSampleIndex};
  for (Index i = 0; i < kMaxExhibits; ++i) {
    for (const char* name : kPanelNames) {
      for (const char* extension : {"png", "wav"})
        files.push_back(panel_file(folder, i, name, extension));
    }
  }
  return files;
}

Json write_exhibit(const Path& folder, Index number, const Exhibit& exhibit) {
  Json json{{"path", exhibit.path}, {"metrics", with_metrics(Json::object(), exhibit.metrics)}};
  if (const AudioInfo& audio = exhibit.audio; audio.rate > 0) {
    json.update({{"rate", audio.rate}, {"channels", audio.channels}, {"frames", audio.frames}});
  }
  for (const Panel& panel : exhibit.panels) {
    write_file(panel_file(folder, number, panel.name, "png"), panel.png);
    if (!panel.wav.empty()) write_file(panel_file(folder, number, panel.name, "wav"), panel.wav);
    json["pictures"][panel.name] = {panel.size.height, panel.size.width};
  }
  return json;
}

Exhibit read_exhibit(const Path& folder, Index number, const Json& json) {
  Exhibit exhibit{.path = json.at("path"),
                  .audio = {.frames = json.value("frames", Index{0}),
                            .rate = json.value("rate", Index{0}),
                            .channels = json.value("channels", Index{0})}};
  for (const auto& item : json.at("metrics").items()) {
    exhibit.metrics.push_back({item.key()});
    if (item.value().is_number()) exhibit.metrics.back().value = item.value().get<double>();
  }
  for (const char* name : kPanelNames) {
    if (!json.at("pictures").contains(name)) continue;
    const auto read = [&](const char* extension) {
      return read_file(panel_file(folder, number, name, extension), kMaxSampleBytes);
    };
    const Json& size = json["pictures"][name];
    exhibit.panels.push_back({name,
                              {size.at(0).get<Index>(), size.at(1).get<Index>()},
                              read("png"),
                              exhibit.audio.rate > 0 ? read("wav") : ""});
  }
  return exhibit;
}

bool names_only_its_classes(const Gallery& gallery) {
  const auto known = [&](Index number) {
    return number >= 0 && number < std::ssize(gallery.classes);
  };
  return std::ranges::all_of(gallery.confusion, [&](const Confusion& cell) {
    return known(cell.truth) && known(cell.predicted) && cell.count > 0;
  });
}

}  // namespace

void write_samples(const Path& folder, const Gallery& gallery) {
  remove(folder / kSampleIndex);
  Json index{{"step", gallery.step}};
  for (Index i = 0; i < std::ssize(gallery.exhibits); ++i) {
    index["examples"].push_back(write_exhibit(folder, i, gallery.exhibits[i]));
  }
  if (!gallery.classes.empty()) index["classes"] = gallery.classes;
  if (!gallery.legend.empty()) index["legend"] = gallery.legend;
  for (const Confusion& cell : gallery.confusion) {
    index["confusion"].push_back({cell.truth, cell.predicted, cell.count});
  }
  write_file(folder / kSampleIndex, to_text(index, 1));
}

std::optional<Gallery> read_samples(const Path& folder) {
  try {
    const Json index = Json::parse(read_file(folder / kSampleIndex, kMaxSampleBytes));
    Gallery gallery{.step = index.at("step").get<Index>(),
                    .classes = index.value("classes", std::vector<std::string>()),
                    .legend = index.value("legend", std::vector<Index>())};
    for (const Json& json : index.at("examples")) {
      gallery.exhibits.push_back(read_exhibit(folder, std::ssize(gallery.exhibits), json));
    }
    for (const auto& cell : index.value("confusion", std::vector<std::array<Index, 3>>())) {
      gallery.confusion.push_back({cell[0], cell[1], cell[2]});
    }
    if (!gallery.exhibits.empty() && names_only_its_classes(gallery)) return gallery;
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

bool holds_samples(const Path& folder) {
  return is_directory(folder) &&
         std::ranges::any_of(sample_files(folder), [](const Path& file) { return exists(file); });
}

void remove_samples(const Path& folder) {
  if (!is_directory(folder)) return;
  for (const Path& file : sample_files(folder)) remove(file);
}

}  // namespace tutti
