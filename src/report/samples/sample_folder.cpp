#include "report/samples/sample_folder.h"

#include <algorithm>

#include "core/error.h"
#include "report/json_metrics.h"

namespace tutti::report {
namespace {

constexpr const char* kSampleIndex = "index.json";
constexpr Index kMaxSampleBytes = Index{1} << 28;

Path panel_file(const Path& folder, Index shown, std::string_view name, const char* extension) {
  return folder / fmt::format("{}-{}.{}", shown + 1, name, extension);
}

/// All that there may be, with the index first.
std::vector<Path> sample_files(const Path& folder) {
  std::vector<Path> files{folder / kSampleIndex};
  for (Index i = 0; i < kMaxGalleryItems; ++i) {
    for (const char* name : kPanelNames) {
      for (const char* extension : {"png", "wav"})
        files.push_back(panel_file(folder, i, name, extension));
    }
  }
  return files;
}

Json write_item(const Path& folder, Index number, const GalleryItem& shown) {
  Json json{{"path", shown.path}, {"metrics", with_metrics(Json::object(), shown.metrics)}};
  if (const data::AudioInfo& audio = shown.audio; audio.rate > 0) {
    json.update({{"rate", audio.rate}, {"channels", audio.channels}, {"frames", audio.frames}});
  }
  for (const Panel& panel : shown.panels) {
    write_file(panel_file(folder, number, panel.name, "png"), panel.png);
    if (!panel.wav.empty()) write_file(panel_file(folder, number, panel.name, "wav"), panel.wav);
    json["pictures"][panel.name] = {panel.size.height, panel.size.width};
  }
  return json;
}

GalleryItem read_item(const Path& folder, Index number, const Json& json) {
  GalleryItem shown{.path = json.at("path"),
                    .audio = {.frames = json.value("frames", Index{0}),
                              .rate = json.value("rate", Index{0}),
                              .channels = json.value("channels", Index{0})}};
  shown.metrics = metrics_in(json.at("metrics"));
  for (const char* name : kPanelNames) {
    if (!json.at("pictures").contains(name)) continue;
    const auto read = [&](const char* extension) {
      return read_file(panel_file(folder, number, name, extension), kMaxSampleBytes);
    };
    const Json& size = json["pictures"][name];
    shown.panels.push_back({name,
                            {size.at(0).get<Index>(), size.at(1).get<Index>()},
                            read("png"),
                            shown.audio.rate > 0 ? read("wav") : ""});
  }
  return shown;
}

bool names_only_its_classes(const Gallery& gallery) {
  const auto known = [&](Index number) {
    return number >= 0 && number < std::ssize(gallery.classes);
  };
  return std::ranges::all_of(gallery.confusion, [&](const evaluate::Confusion& cell) {
    return known(cell.truth) && known(cell.predicted) && cell.count > 0;
  });
}

}  // namespace

void write_samples(const Path& folder, const Gallery& gallery) {
  remove(folder / kSampleIndex);
  Json index{{"step", gallery.step}};
  for (Index i = 0; i < std::ssize(gallery.items); ++i) {
    index["examples"].push_back(write_item(folder, i, gallery.items[i]));
  }
  if (!gallery.classes.empty()) index["classes"] = gallery.classes;
  if (!gallery.input.empty()) index["input"] = with_metrics(Json::object(), gallery.input);
  if (!gallery.legend.empty()) index["legend"] = gallery.legend;
  for (const evaluate::Confusion& cell : gallery.confusion) {
    index["confusion"].push_back({cell.truth, cell.predicted, cell.count});
  }
  write_file(folder / kSampleIndex, to_text(index, 1));
}

std::optional<Gallery> read_samples(const Path& folder) {
  try {
    const Json index = Json::parse(read_file(folder / kSampleIndex, kMaxSampleBytes));
    Gallery gallery{.step = index.at("step").get<Index>(),
                    .classes = index.value("classes", std::vector<std::string>()),
                    .legend = index.value("legend", std::vector<Index>()),
                    .input = metrics_in(index.value("input", Json::object()))};
    for (const Json& json : index.at("examples")) {
      gallery.items.push_back(read_item(folder, std::ssize(gallery.items), json));
    }
    for (const auto& cell : index.value("confusion", std::vector<std::array<Index, 3>>())) {
      gallery.confusion.push_back({cell[0], cell[1], cell[2]});
    }
    if (!gallery.items.empty() && names_only_its_classes(gallery)) return gallery;
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void remove_samples(const Path& folder) {
  if (!is_directory(folder)) return;
  for (const Path& file : sample_files(folder)) remove(file);
}

}  // namespace tutti::report
