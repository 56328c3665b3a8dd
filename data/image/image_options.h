// A recipe's [data] table, for images.
#pragma once

#include "data/audio/data_options.h"
#include "data/image/augment/augmentation.h"
#include "data/image/image_format.h"
#include "data/image/io/mask_file.h"
#include "data/tables/label_table.h"

namespace tutti::data {

/// What comes with each image: a class, to classify, or a mask, to segment.
enum class Target { Label, Mask };

/// One of: `table`, with or without `images`; `images` with `masks`; IDX `images` with `labels`;
/// `images` in a folder per class.
struct ImageSplitOptions {
  Sources images;
  Sources masks;
  PairRule pairing;
  std::optional<Path> labels;
  std::optional<LabelTable> table;
  Selection selection;
  /// The place in the recipe of `table` or of `images`.
  std::string where;
};

struct ImageOptions {
  Target target = Target::Label;
  ImageFormat format;
  /// Whether the recipe itself orders `format.classes`, so that a label may be a position.
  bool ordered_classes = true;
  MaskCoding masks;
  Index cache_bytes = 0;
  OnError on_error = OnError::Stop;
  std::optional<HoldOut> hold_out;
  Augmentations augmentations;
  ImageSplitOptions train;
  std::optional<ImageSplitOptions> valid;
  std::optional<ImageSplitOptions> test;
};

ImageOptions read_image_options(const recipe::Table& data, Target target);

}  // namespace tutti::data
