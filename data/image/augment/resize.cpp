#include "data/image/augment/resize.h"

#include <algorithm>
#include <cmath>

namespace tutti::data {
namespace {

/// The run of old pixels that makes up one new pixel.
struct Taps {
  Index first = 0;
  std::vector<float> weights;
};

std::vector<Taps> triangle_taps(Index from, Index to) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double reach = std::max(step, 1.0);
  std::vector<Taps> all(to);
  for (Index i = 0; i < to; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * step;
    const auto weight = [&](Index j) {
      return std::max(0.0, 1 - std::abs(static_cast<double>(j) + 0.5 - centre) / reach);
    };
    const Index first = std::max<Index>(std::lround(centre - reach), 0);
    const Index end = std::min<Index>(std::lround(centre + reach), from);
    double total = 0;
    for (Index j = first; j < end; ++j) total += weight(j);
    all[i].first = first;
    for (Index j = first; j < end; ++j) {
      all[i].weights.push_back(static_cast<float>(weight(j) / total));
    }
  }
  return all;
}

/// Resizes the middle axis of [outer, from, inner].
std::vector<float> resize_axis(std::vector<float> values, Index from, Index to, Index inner) {
  if (from == to) return values;
  const Index outer = std::ssize(values) / (from * inner);
  const std::vector<Taps> all = triangle_taps(from, to);
  std::vector<float> result(outer * to * inner);
  float* out = result.data();
  for (Index o = 0; o < outer; ++o) {
    for (const Taps& taps : all) {
      const float* in = &values[(o * from + taps.first) * inner];
      for (const float weight : taps.weights) {
        for (Index i = 0; i < inner; ++i) out[i] += weight * in[i];
        in += inner;
      }
      out += inner;
    }
  }
  return result;
}

}  // namespace

Image resize_bilinear(Image image, ImageSize size) {
  const auto set_height = [&] {
    image.values = resize_axis(std::move(image.values), image.size.height, size.height,
                               image.size.width * image.channels);
    image.size.height = size.height;
  };
  // Shrinking goes first, so the image in between is never larger than the old or the new one.
  if (size.height < image.size.height) set_height();
  image.values = resize_axis(std::move(image.values), image.size.width, size.width, image.channels);
  image.size.width = size.width;
  set_height();
  return image;
}

Image resize_nearest(const Image& image, ImageSize size) {
  const auto under = [](Index i, Index from, Index to) { return (2 * i + 1) * from / (2 * to); };
  Image result{size, image.channels, std::vector<float>(size.pixels() * image.channels)};
  float* out = result.values.data();
  for (Index y = 0; y < size.height; ++y) {
    const Index row = under(y, image.size.height, size.height);
    for (Index x = 0; x < size.width; ++x) {
      const Index from = row * image.size.width + under(x, image.size.width, size.width);
      for (Index c = 0; c < image.channels; ++c) *out++ = image.values[from * image.channels + c];
    }
  }
  return result;
}

Picture resized(Picture picture, ImageSize size) {
  if (picture.image.size == size) return picture;
  picture.image = resize_bilinear(std::move(picture.image), size);
  if (!picture.mask.values.empty()) picture.mask = resize_nearest(picture.mask, size);
  return picture;
}

}  // namespace tutti::data
