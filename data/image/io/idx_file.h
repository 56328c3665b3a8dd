// Reads the IDX files of MNIST and its kin, plain or gzipped. They are held in memory whole.
#pragma once

#include "core/files.h"
#include "data/image/image.h"

namespace tutti::data {

class IdxImages {
 public:
  /// Takes bytes of shape [count, height, width], or with a last axis of 1 or 3.
  explicit IdxImages(const Path& path);

  Index count() const { return std::ssize(bytes_) / (size_.pixels() * channels_); }
  Image image(Index position, Index channels) const;

 private:
  ImageSize size_;
  Index channels_ = 1;
  std::vector<std::uint8_t> bytes_;
};

std::vector<std::uint8_t> read_idx_labels(const Path& path);

}  // namespace tutti::data
