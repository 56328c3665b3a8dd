#include "data/image/image_examples.h"

#include <fmt/format.h>

#include "data/image/augment/resize.h"

namespace tutti::data {

ImageExamples::ImageExamples(ImageSplit split, ImageFormat format, const ImageOptions& options,
                             std::uint64_t seed, std::shared_ptr<PictureCache> cache)
    : split_(std::move(split)),
      format_(std::move(format)),
      numbers_(format_.classes),
      masks_(options.masks),
      augmentations_(options.augmentations),
      seed_(seed),
      cache_(std::move(cache)) {}

ImageExample ImageExamples::load(Index epoch, Index number) const {
  const ImageEntry& entry = split_.entries.at(number);
  const Canvas canvas{format_.size, static_cast<float>(masks_.ignore.value_or(0))};
  Random random(seed_, "augment", epoch, number);
  return finish(entry,
                augmentations_.apply(read(entry, augmentations_.magnifies()), canvas, random));
}

ImageExample ImageExamples::load(Index number) const {
  const ImageEntry& entry = split_.entries.at(number);
  return finish(entry, read(entry, false));
}

Index ImageExamples::decoded_bytes(Index examples, bool augmented) const {
  Index values = 0;
  for (const ImageEntry& entry : std::span(split_.entries).first(std::min(examples, size()))) {
    if (entry.pack) continue;
    const ImageSize kept = augmented && augmentations_.magnifies() ? entry.size : format_.size;
    values += kept.pixels() * (format_.channels + (entry.mask_path.empty() ? 0 : 1));
  }
  return bytes_of<float>(values);
}

Picture ImageExamples::read(const ImageEntry& entry, bool full_size) const {
  const auto decode = [&] {
    Picture picture = entry.read(format_.channels, masks_);
    if (full_size) return picture;
    return resized(std::move(picture), format_.size);
  };
  // An IDX file is in memory already.
  if (entry.pack) return decode();
  return cache_->get(fmt::format("{:d}{}{}{}", full_size, entry.path, '\0', entry.mask_path),
                     decode);
}

ImageExample ImageExamples::finish(const ImageEntry& entry, Picture picture) const {
  return {.pixels = normalised(std::move(picture.image), format_).values,
          .label = entry.label.empty() ? 0 : numbers_.find(entry.label).value(),
          .mask = std::move(picture.mask.values)};
}

}  // namespace tutti::data
