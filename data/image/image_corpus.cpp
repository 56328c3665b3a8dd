#include "data/image/image_corpus.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "core/floats.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/corpus/classes.h"
#include "data/image/class_balance.h"
#include "data/image/false_classes.h"
#include "data/image/io/image_file.h"

namespace tutti::data {
namespace {

using Facts = FileIndex::Facts;

Index pixel_hash(const Image& grey) {
  return static_cast<Index>(stable_hash(bytes_in(grey.values)));
}

/// The height, the width, a hash, and whether it is all of one grey.
Facts examine_image(const Path& path) {
  const Image image = read_image(path, 1);
  return {image.size.height, image.size.width, pixel_hash(image),
          std::ranges::min(image.values) == std::ranges::max(image.values) ? 1 : 0};
}

/// The height, the width and each class's pixels.
Facts examine_mask(const Path& path, const MaskCoding& coding) {
  const Image mask = read_mask(path, coding);
  Facts facts{mask.size.height, mask.size.width};
  facts.resize(2 + coding.classes);
  for (const float value : mask.values) {
    const auto number = static_cast<Index>(value);
    if (number < coding.classes) ++facts[2 + number];
  }
  return facts;
}

class ImageIndexer {
 public:
  ImageIndexer(const ImageOptions& options, FileIndex& index, Scrutiny scrutiny)
      : options_(options), index_(index), scrutiny_(scrutiny) {
    corpus_.format = options.format;
    corpus_.on_error = options.on_error;
  }

  ImageCorpus index() && {
    corpus_.train = open(options_.train);
    if (options_.valid) corpus_.valid = open(*options_.valid);
    if (options_.test) corpus_.test = open(*options_.test);
    // Without training data, every other label would be reported as unknown.
    const bool has_labels = options_.target == Target::Label && !corpus_.train.entries.empty();
    if (has_labels) choose_classes();
    if (options_.hold_out) hold_out(*options_.hold_out);
    for (ImageSplit* split : {&corpus_.train, &corpus_.valid, &corpus_.test}) {
      if (has_labels) name_classes(*split);
      if (has_labels || options_.target == Target::Mask) count_classes(*split);
    }
    warn_of_copies(corpus_.valid, "validation");
    warn_of_copies(corpus_.test, "[data.test]");
    warn_of_conflicts();
    corpus_.suspect(blank_, fmt::format("found {} of a single colour on a white ground",
                                        counted(std::ssize(blank_), "image")));
    check_class_balance(corpus_, options_.target);
    return std::move(corpus_);
  }

 private:
  ImageSplit open(const ImageSplitOptions& options) {
    std::vector<ImageEntry> listed = list_entries(options, corpus_);
    if (listed.empty()) return {};
    if (options.table) drop_gaps(listed, options.table->file);
    if (options.labels) {
      for (ImageEntry& entry : listed) {
        if (scrutiny_ == Scrutiny::Close) entry.hash = pixel_hash(entry.read(1, {}).image);
      }
      return {std::move(listed)};
    }
    const auto images = index_.find(paths_in(listed, &ImageEntry::path), "image", examine_image);
    const auto masks = examine_masks(listed);
    ImageSplit split;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (accept(listed[i], images[i], masks.empty() ? nullptr : &masks[i])) {
        split.entries.push_back(std::move(listed[i]));
      }
    }
    check_left(split, options.where);
    return split;
  }

  void drop_gaps(std::vector<ImageEntry>& entries, const Path& table) {
    std::erase_if(entries, [&](const ImageEntry& entry) {
      if (!marks_a_gap(entry.label) ||
          std::ranges::count(options_.format.classes, entry.label) > 0) {
        return false;
      }
      corpus_.reject(fmt::format(R"({}: {} is labelled "{}", which marks a missing value; correct )"
                                 "the row, or list that class in data.classes",
                                 table.string(), entry.name, entry.label));
      return true;
    });
  }

  static std::vector<std::string> paths_in(const std::vector<ImageEntry>& entries,
                                           std::string ImageEntry::*member) {
    std::vector<std::string> paths(entries.size());
    std::ranges::transform(entries, paths.begin(), member);
    return paths;
  }

  std::vector<FileIndex::Finding> examine_masks(const std::vector<ImageEntry>& entries) {
    if (options_.target != Target::Mask) return {};
    const MaskCoding& coding = options_.masks;
    return index_.find(
        paths_in(entries, &ImageEntry::mask_path),
        fmt::format("mask {} {} {}", coding.classes, coding.ignore.value_or(-1), coding.colours),
        [&](const Path& path) { return examine_mask(path, coding); });
  }

  bool accept(ImageEntry& entry, const FileIndex::Finding& image, const FileIndex::Finding* mask) {
    bool good = true;
    for (const FileIndex::Finding* finding : {&image, mask}) {
      if (finding == nullptr || finding->problem.empty()) continue;
      corpus_.reject(finding->problem);
      good = false;
    }
    if (!good) return false;
    entry.version = image.version;
    entry.size = {image.facts.at(0), image.facts.at(1)};
    entry.hash = image.facts.at(2);
    if (image.facts.at(3) != 0 && image.facts[0] * image.facts[1] > 1)
      blank_.push_back({"blank", entry.path});
    if (mask == nullptr) return true;
    entry.mask_version = mask->version;
    entry.class_pixels.assign(mask->facts.begin() + 2, mask->facts.end());
    return corpus_.attempt([&] {
      check_same_size(entry.path, {image.facts[0], image.facts[1]}, entry.mask_path,
                      {mask->facts[0], mask->facts[1]});
    });
  }

  void check_left(const ImageSplit& split, const std::string& where) {
    if (!split.entries.empty() || options_.on_error == OnError::Stop) return;
    corpus_.refuse(where + ": no file is left after skipping the bad ones");
  }

  void choose_classes() {
    std::set<std::string> labels;
    for (const ImageEntry& entry : corpus_.train.entries) labels.insert(entry.label);
    const std::vector<std::string> found = sorted_classes(labels);
    std::vector<std::string>& classes = corpus_.format.classes;
    // A count says how many classes there are, but not that they are called 0, 1 and so on.
    const bool as_counted = classes == numbered_classes(std::ssize(found));
    if (!classes.empty() && !as_counted) return;
    classes = found;
    refuse_false_classes();
    if (classes.size() < 2 || std::ssize(classes) > kMaxClasses) {
      corpus_.refuse(
          fmt::format(R"({} has {} different labels, the first "{}"; tutti takes 2 to {})",
                      options_.train.where, classes.size(), classes.front(), kMaxClasses));
    }
    if (fmt::formatted_size("{}", fmt::join(classes, "\", \"")) > 1U << 20U) {
      corpus_.refuse(options_.train.where +
                     " has class names of more than the limit of 1 MiB in all");
    }
    for (const std::string& name : classes) {
      if (is_utf8(name)) continue;
      corpus_.refuse(fmt::format(R"({}: the name of the folder "{}" is not UTF-8; rename it)",
                                 options_.train.where, name));
    }
  }

  void refuse_false_classes() {
    const auto cause = options_.train.table ? several_labels(corpus_.train.entries)
                                            : splits_as_classes(corpus_.train.entries);
    if (!cause) return;
    corpus_.refuse(fmt::format("{} {}. If these classes are meant, list them in data.classes",
                               options_.train.where, *cause));
  }

  void hold_out(const HoldOut& rule) {
    const auto stem = [](const ImageEntry& entry) {
      return Path(entry.name).replace_extension().string();
    };
    corpus_.valid.entries = rule.take_from(corpus_.train.entries, stem, "image", corpus_);
  }

  void name_classes(ImageSplit& split) {
    if (split.entries.empty()) return;
    const std::vector<std::string>& classes = corpus_.format.classes;
    // Unless the recipe fixes the order, it would be a guess which word a number means.
    const ClassNumbers numbers(classes,
                               options_.ordered_classes && classes == options_.format.classes);
    std::set<std::string> unknown;
    for (ImageEntry& entry : split.entries) {
      const std::optional<Index> number = numbers.find(entry.label);
      // One problem a class is enough, but whatever is skipped must be counted.
      if (!number && (unknown.insert(entry.label).second || options_.on_error == OnError::Skip)) {
        reject_unknown(entry);
      }
      entry.label = number ? classes[*number] : "";
    }
    std::erase_if(split.entries, [](const ImageEntry& entry) { return entry.label.empty(); });
    check_left(split, &split == &corpus_.train ? "training" : "validation or testing");
  }

  void reject_unknown(const ImageEntry& entry) {
    const std::vector<std::string>& classes = corpus_.format.classes;
    const auto shown = std::span(classes).first(std::min<std::size_t>(classes.size(), 10));
    corpus_.reject(fmt::format(
        R"({} has the class "{}", which {} ({}{}); correct it or leave that class out)",
        entry.origin(), entry.label,
        options_.format.classes.empty() ? "training never saw" : "is not among data.classes",
        fmt::join(shown, ", "), shown.size() < classes.size() ? " ..." : ""));
  }

  void count_classes(ImageSplit& split) const {
    const bool masked = options_.target == Target::Mask;
    const ClassNumbers numbers(corpus_.format.classes);
    std::vector<Index>& counts = split.class_counts;
    counts.resize(masked ? options_.masks.classes : std::ssize(corpus_.format.classes));
    for (ImageEntry& entry : split.entries) {
      if (!masked) ++counts[numbers.find(entry.label).value()];
      std::ranges::transform(std::exchange(entry.class_pixels, {}), counts, counts.begin(),
                             std::plus());
    }
  }

  void warn_of_conflicts() {
    std::unordered_map<Index, const ImageEntry*> first;
    std::vector<Suspect> conflicts;
    for (const ImageEntry& entry : corpus_.train.entries) {
      const ImageEntry* twin =
          entry.hash ? first.emplace(*entry.hash, &entry).first->second : &entry;
      if (twin->label == entry.label) continue;
      conflicts.push_back({"conflict", entry.place(), "equals " + twin->place()});
    }
    corpus_.suspect(std::move(conflicts), "training has the same pixels under two labels");
  }

  void warn_of_copies(const ImageSplit& scored, std::string_view title) {
    if (scored.entries.empty()) return;
    std::unordered_map<Index, const ImageEntry*> trained_on;
    for (const ImageEntry& entry : corpus_.train.entries) {
      if (entry.hash) trained_on.emplace(*entry.hash, &entry);
    }
    std::vector<Suspect> copies;
    for (const ImageEntry& entry : scored.entries) {
      const auto twin = entry.hash ? trained_on.find(*entry.hash) : trained_on.end();
      if (twin == trained_on.end()) continue;
      copies.push_back({"copy", entry.place(), "equals " + twin->second->place()});
    }
    const std::string what =
        fmt::format("training also holds {} of {}, so its scores will flatter the model",
                    counted(std::ssize(copies), "image"), title);
    corpus_.suspect(std::move(copies), what);
  }

  const ImageOptions& options_;
  FileIndex& index_;
  Scrutiny scrutiny_;
  ImageCorpus corpus_;
  std::vector<Suspect> blank_;
};

}  // namespace

ImageCorpus index_images(const ImageOptions& options, FileIndex& index, Scrutiny scrutiny) {
  return ImageIndexer(options, index, scrutiny).index();
}

}  // namespace tutti::data
