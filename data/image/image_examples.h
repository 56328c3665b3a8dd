// Turns a split of images into examples. Each is a pure function of its number, the seed and the
// epoch, so it is the same whichever thread or replica loads it.
#pragma once

#include "data/corpus/classes.h"
#include "data/image/image_corpus.h"
#include "data/image/picture_cache.h"

namespace tutti::data {

struct ImageExample {
  /// Normalised, [height, width, channels].
  std::vector<float> pixels;
  /// When classifying.
  Index label = 0;
  /// When segmenting: [height, width] class numbers, or the value of `data.ignore`.
  std::vector<float> mask;
};

class ImageExamples {
 public:
  /// `format` is the corpus's. The splits of one corpus can share a cache, and so its bound.
  ImageExamples(ImageSplit split, ImageFormat format, const ImageOptions& options,
                std::uint64_t seed, std::shared_ptr<PictureCache> cache);

  Index size() const { return std::ssize(split_.entries); }
  /// For training: augmented.
  ImageExample load(Index epoch, Index number) const;
  /// For validation and testing: only resized.
  ImageExample load(Index number) const;
  /// About what a cache without a bound would hold after so many `examples`.
  Index decoded_bytes(Index examples, bool augmented) const;
  PictureCache& cache() const { return *cache_; }

  /// The file or files, for messages.
  std::string origin(Index number) const { return split_.entries.at(number).origin(); }

 private:
  Picture read(const ImageEntry& entry, bool full_size) const;
  ImageExample finish(const ImageEntry& entry, Picture picture) const;

  ImageSplit split_;
  ImageFormat format_;
  ClassNumbers numbers_;
  MaskCoding masks_;
  Augmentations augmentations_;
  std::uint64_t seed_;
  std::shared_ptr<PictureCache> cache_;
};

}  // namespace tutti::data
