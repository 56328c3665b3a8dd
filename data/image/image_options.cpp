#include "data/image/image_options.h"

#include <fmt/format.h>

namespace tutti::data {
namespace {

/// Predicted masks are written with 8 bits.
constexpr Index kMaxMaskClasses = 256;

void read_label_source(const recipe::Table& split, ImageSplitOptions& options) {
  if (split.has("masks")) split.fail("masks", R"(needs task = "segment")");
  if (split.has("labels")) options.labels = split.path("labels");
  const auto column = [&](const char* key) {
    if (!split.has(key)) return std::string();
    if (!split.has("table")) split.fail(key, R"(applies only to a "table")");
    return split.text(key, recipe::kRequired);
  };
  LabelTable table{.path_column = column("path_column"), .label_column = column("label_column")};
  if (!split.has("table")) return;
  if (!options.images.entries.empty() || options.labels) {
    split.fail("table",
               "cannot stand beside images or labels; its paths start from its own folder");
  }
  table.file = split.path("table");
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
  } else if (data.has("ignore")) {
    data.fail("ignore", "applies only to masks");
  }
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
