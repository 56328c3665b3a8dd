#include "data/image/image_options.h"

#include <fmt/format.h>

#include <charconv>

#include "data/corpus/classes.h"

namespace tutti::data {
namespace {

/// Predicted masks are written with 8 bits.
constexpr Index kMaxMaskClasses = 256;

void read_label_source(const recipe::Table& split, ImageSplitOptions& options) {
  if (split.has("masks")) split.fail("masks", R"(needs task = "segment")");
  if (split.has("labels")) options.labels = split.path("labels");
  for (const char* key : {"path_column", "label_column"}) {
    if (split.has(key) && !split.has("table")) split.fail(key, R"(applies only to a "table")");
  }
  if (!split.has("table")) return;
  if (options.labels) split.fail("table", "cannot stand beside labels, which is for IDX files");
  LabelTable table{.file = split.path("table"), .label_columns = split.texts("label_column")};
  std::erase(table.label_columns, "");
  if (split.has("path_column")) table.path_column = split.text("path_column", recipe::kRequired);
  options.table = std::move(table);
  options.where = split.where("table");
}

ImageSplitOptions read_split(const recipe::Table& split, Target target) {
  ImageSplitOptions options{
      .images = read_sources(split, "images"),
      .selection = {split, target == Target::Label && split.has("table") ? "table" : "images"},
      .where = split.where("images")};
  if (target == Target::Label) {
    read_label_source(split, options);
  } else {
    options.masks = read_sources(split, "masks");
    options.pairing = PairRule::read(split, "images", "masks");
  }
  split.finish();
  if (options.images.entries.empty() && !options.table) {
    split.missing("images", target == Target::Label ? R"(, or "table")" : "");
  }
  if (target == Target::Mask && options.masks.entries.empty()) split.missing("masks");
  if (options.labels && options.images.entries.size() > 1) {
    split.fail("images", "must be one IDX file, to go with labels");
  }
  return options;
}

std::optional<ImageSplitOptions> read_scored_split(const recipe::Table& data, std::string_view key,
                                                   Target target) {
  if (!data.has(key)) return std::nullopt;
  const recipe::Table split = data.table(key);
  if (split.has("augment")) split.fail("augment", "applies only to [data.train]");
  return read_split(split, target);
}

std::optional<MaskColour> colour_written(std::string_view text) {
  if (text.size() != 7 || text[0] != '#') return std::nullopt;
  MaskColour colour = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data() + 1, end, colour, 16).ptr == end ? std::optional(colour)
                                                                      : std::nullopt;
}

void read_colours(const recipe::Table& colours, const std::vector<std::string>& classes,
                  MaskCoding& coding) {
  const ClassNumbers numbers(classes);
  for (const std::string& key : colours.keys()) {
    const std::optional<MaskColour> colour = colour_written(key);
    if (!colour) colours.fail(key, R"(is not a colour; write it as in "#804080" = "road")");
    const std::optional<Index> value = colours.holds_text(key)
                                           ? numbers.find(colours.text(key, recipe::kRequired))
                                           : colours.integer(key, recipe::kRequired, {0, 65535});
    if (!value || (*value >= coding.classes && value != coding.ignore)) {
      colours.fail(key, "must be one of data.classes, the number of one, or data.ignore's value");
    }
    if (!coding.colours.emplace(colour.value(), value.value()).second) {
      colours.fail(key, "is there twice, in capitals and in small letters");
    }
  }
  if (coding.colours.empty()) colours.fail(R"(is empty; add a line such as "#804080" = "road")");
}

MaskCoding read_mask_coding(const recipe::Table& data, Index classes) {
  if (classes > kMaxMaskClasses) {
    data.fail("classes", fmt::format("must be at most {} for masks", kMaxMaskClasses));
  }
  if (classes == 0) {
    if (data.has("ignore")) data.fail("ignore", "needs data.classes; for two, set classes = 2");
    return {};
  }
  if (!data.has("ignore")) return {classes};
  return {classes,
          data.integer("ignore", recipe::kRequired, {static_cast<double>(classes), 65535})};
}

}  // namespace

ImageOptions read_image_options(const recipe::Table& data, Target target) {
  ImageOptions options{.target = target, .format = read_image_format(data)};
  if (target == Target::Mask) {
    options.masks = read_mask_coding(data, std::ssize(options.format.classes));
  }
  for (const char* key : {"ignore", "colours"}) {
    if (target != Target::Mask && data.has(key)) data.fail(key, "applies only to masks");
  }
  if (data.has("colours"))
    read_colours(data.table("colours"), options.format.classes, options.masks);
  options.cache_bytes = read_cache_bytes(data);
  options.on_error = read_on_error(data);
  options.augmentations = Augmentations(data.table("train"));
  options.train = read_split(data.table("train"), target);
  options.valid = read_scored_split(data, "valid", target);
  options.test = read_scored_split(data, "test", target);
  options.hold_out = HoldOut::read(data);
  return options;
}

}  // namespace tutti::data
