#include "data/image/io/idx_file.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "core/shape.h"
#include "data/image/io/image_file.h"

namespace tutti::data {
namespace {

constexpr Index kMaxIdxBytes = Index{1} << 32;
constexpr Index kMaxIdxExamples = Index{1} << 24;

class IdxReader {
 public:
  explicit IdxReader(const Path& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) fail_to_read(path);
    constexpr std::uint8_t kUnsignedBytes = 8;
    const std::vector<std::uint8_t> magic = take(4);
    if (magic[0] != 0 || magic[1] != 0 || magic[2] != kUnsignedBytes) {
      throw InputError("{} is not an IDX file of unsigned bytes, plain or gzipped", path.string());
    }
    for (int axis = 0; axis < magic[3]; ++axis) {
      Index& extent = shape_.emplace_back();
      for (const std::uint8_t byte : take(4)) extent = extent * 256 + byte;
    }
  }

  const Shape& shape() const { return shape_; }

  [[noreturn]] void refuse_shape(std::string_view wanted) const {
    throw InputError("{} has the shape {}, not {}; are images and labels swapped?", path_.string(),
                     to_text(shape_), wanted);
  }

  std::vector<std::uint8_t> body() {
    Index count = 1;
    for (const Index extent : shape_) {
      if (extent == 0 || extent > kMaxIdxBytes / count || shape_[0] > kMaxIdxExamples) {
        throw InputError("{} has the shape {}; tutti takes 1 to {} examples in up to {} bytes",
                         path_.string(), to_text(shape_), kMaxIdxExamples, kMaxIdxBytes);
      }
      count *= extent;
    }
    std::vector<std::uint8_t> bytes = take(count);
    // Reading on to the end makes zlib compare its checksum.
    if (gzgetc(file_.get()) != -1)
      refuse_damaged(path_, "IDX", "it is longer than its header says");
    check_status();
    return bytes;
  }

 private:
  /// In pieces, so that memory follows what the file holds and not what its header claims.
  std::vector<std::uint8_t> take(Index count) {
    constexpr Index kPiece = Index{1} << 20;
    std::vector<std::uint8_t> bytes;
    for (Index done = 0; done < count; done += kPiece) {
      const Index piece = std::min(kPiece, count - done);
      bytes.resize(done + piece);
      if (gzread(file_.get(), &bytes[done], piece) == piece) continue;
      check_status();
      refuse_damaged(path_, "IDX", "it is cut short");
    }
    return bytes;
  }

  void check_status() const {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail_to_read(path_);
    if (status == Z_OK) return;
    refuse_damaged(path_, "IDX", status == Z_BUF_ERROR ? "it is cut short" : "it is damaged");
  }

  Path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  Shape shape_;
};

}  // namespace

IdxImages::IdxImages(const Path& path) {
  IdxReader reader(path);
  const Shape& shape = reader.shape();
  if (shape.size() == 4) channels_ = shape[3];
  if (shape.size() < 3 || shape.size() > 4 || (channels_ != 1 && channels_ != 3)) {
    reader.refuse_shape("[count, height, width] or [count, height, width, 3]");
  }
  size_ = {shape[1], shape[2]};
  check_pixel_count(size_, path);
  bytes_ = reader.body();
}

Image IdxImages::image(Index position, Index channels) const {
  const Index count = size_.pixels() * channels_;
  const auto first = bytes_.begin() + position * count;
  return to_image({.size = size_,
                   .colours = channels_ == 3 ? Colours::Rgb : Colours::Grey,
                   .channels = channels_,
                   .samples = {first, first + count}},
                  channels);
}

std::vector<std::uint8_t> read_idx_labels(const Path& path) {
  IdxReader reader(path);
  const Shape& shape = reader.shape();
  const bool column = shape.size() == 2 && shape[1] == 1;
  if (shape.size() != 1 && !column) reader.refuse_shape("[count]");
  return reader.body();
}

}  // namespace tutti::data
