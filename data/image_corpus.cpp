#include "data/image_corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/terminal.h"
#include "data/class_balance.h"
#include "data/classes.h"
#include "data/image_file.h"

namespace tutti {
namespace {

std::uint64_t content_hash(const Image& image) {
  return stable_hash(
      {reinterpret_cast<const char*>(image.values.data()), image.values.size() * sizeof(float)});
}

class Indexer {
 public:
  Indexer(const ImageOptions& options, Scrutiny scrutiny) : options_(options), scrutiny_(scrutiny) {
    corpus_.format = options.format;
  }

  ImageCorpus index() && {
    corpus_.train = list(options_.train);
    if (options_.valid) corpus_.valid = list(*options_.valid);
    if (options_.test) corpus_.test = list(*options_.test);
    // Without training data, every other label would be reported as unknown.
    const bool has_labels = options_.target == Target::Label && !corpus_.train.entries.empty();
    if (has_labels) choose_classes();
    if (options_.hold_out) hold_out(*options_.hold_out);
    for (ImageSplit* split : {&corpus_.train, &corpus_.valid, &corpus_.test}) {
      if (has_labels) name_classes(*split);
      open_all(*split);
      if (has_labels) count_labels(*split);
    }
    check_class_balance(corpus_, options_.target);
    return std::move(corpus_);
  }

 private:
  void report(const std::string& problem) {
    if (reported_.insert(problem).second) corpus_.problems.push_back(problem);
  }

  ImageSplit list(const ImageSplitOptions& options) {
    ImageEntries found = list_entries(options);
    for (const std::string& problem : found.problems) report(problem);
    std::ranges::move(found.warnings, std::back_inserter(corpus_.warnings));
    return {std::move(found.entries)};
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
    if (classes.size() < 2 || std::ssize(classes) > kMaxClasses) {
      report(fmt::format(R"({} has {} different labels, the first "{}"; tutti takes 2 to {})",
                         options_.train.where, classes.size(), classes.front(), kMaxClasses));
    }
    for (const std::string& name : classes) {
      if (is_utf8(name)) continue;
      report(fmt::format(R"({}: the name of the folder "{}" is not UTF-8; rename it)",
                         options_.train.where, name));
    }
  }

  void hold_out(const HoldOut& rule) {
    const auto stem = [](const ImageEntry& entry) {
      return Path(entry.name).replace_extension().string();
    };
    corpus_.valid.entries = rule.take_from(corpus_.train.entries, stem, "image", corpus_);
  }

  void name_classes(ImageSplit& split) {
    const std::vector<std::string>& classes = corpus_.format.classes;
    // Unless the recipe fixes the order, it would be a guess which word a number means.
    const ClassNumbers numbers(classes,
                               options_.ordered_classes && classes == options_.format.classes);
    std::set<std::string> unknown;
    for (ImageEntry& entry : split.entries) {
      const std::optional<Index> number = numbers.find(entry.label);
      if (!number && unknown.insert(entry.label).second) report_unknown(entry);
      entry.label = number ? classes[*number] : "";
    }
    std::erase_if(split.entries, [](const ImageEntry& entry) { return entry.label.empty(); });
  }

  void report_unknown(const ImageEntry& entry) {
    const std::vector<std::string>& classes = corpus_.format.classes;
    const auto shown = std::span(classes).first(std::min<std::size_t>(classes.size(), 10));
    report(fmt::format(
        R"({} has the class "{}", which {} ({}{}); correct it or leave that class out)",
        entry.origin(), entry.label,
        options_.format.classes.empty() ? "training never saw" : "is not among data.classes",
        fmt::join(shown, ", "), shown.size() < classes.size() ? " ..." : ""));
  }

  void open_all(ImageSplit& split) {
    if (options_.target == Target::Mask && scrutiny_ == Scrutiny::AllSamples) {
      split.class_counts.resize(options_.masks.classes);
    }
    std::vector<std::string> copies;
    std::erase_if(split.entries, [&](const ImageEntry& entry) {
      beat();
      try {
        if (scrutiny_ == Scrutiny::AllSamples) {
          decode(entry, split, copies);
        } else if (!entry.pack) {
          probe(entry);
        }
        return false;
      } catch (const InputError& error) {
        report(error.what());
        return true;
      }
    });
    if (copies.empty()) return;
    corpus_.warnings.push_back(
        fmt::format("training also holds {} of [data.{}], so its scores will flatter the model: {}",
                    counted(std::ssize(copies), "image"),
                    &split == &corpus_.valid ? "valid" : "test", copies.front()));
  }

  void probe(const ImageEntry& entry) const {
    const ImageSize size = probe_image(entry.path);
    // Reading has the last word, since a PNG's orientation may follow its pixels.
    if (!entry.mask_path.empty() && probe_image(entry.mask_path) != size) {
      entry.read(options_.format.channels, options_.masks);
    }
  }

  void decode(const ImageEntry& entry, ImageSplit& split, std::vector<std::string>& copies) {
    const Picture picture = entry.read(options_.format.channels, options_.masks);
    for (const float value : picture.mask.values) {
      const auto number = static_cast<Index>(value);
      if (number < options_.masks.classes) ++split.class_counts[number];
    }
    const std::uint64_t hash = content_hash(picture.image);
    if (&split == &corpus_.train) {
      trained_on_.emplace(hash, entry.origin());
    } else if (trained_on_.contains(hash)) {
      copies.push_back(fmt::format("{} equals {}", entry.origin(), trained_on_.at(hash)));
    }
  }

  void count_labels(ImageSplit& split) const {
    const ClassNumbers numbers(corpus_.format.classes);
    split.class_counts.resize(corpus_.format.classes.size());
    for (const ImageEntry& entry : split.entries) {
      ++split.class_counts[numbers.find(entry.label).value()];
    }
  }

  const ImageOptions& options_;
  Scrutiny scrutiny_;
  ImageCorpus corpus_;
  std::set<std::string> reported_;
  std::unordered_map<std::uint64_t, std::string> trained_on_;
};

}  // namespace

ImageCorpus index_images(const ImageOptions& options, Scrutiny scrutiny) {
  return Indexer(options, scrutiny).index();
}

}  // namespace tutti
