#include "data/image/image_format.h"

#include <fmt/format.h>

#include "data/corpus/classes.h"
#include "data/image/augment/resize.h"
#include "data/image/io/image_file.h"
#include "recipe/node.h"

namespace tutti::data {
namespace {

ImageSize read_size(const recipe::Table& data) {
  if (!data.has("size")) data.missing("size", ", such as [224, 224]");
  const std::vector<Index> sides = data.integers("size", {}, {1, kMaxImageSide});
  if (sides.empty() || sides.size() > 2) data.fail("size", "must be [height, width]");
  return {sides.front(), sides.back()};
}

std::vector<double> read_per_channel(const recipe::Table& data, std::string_view key,
                                     double fallback, recipe::Bounds bounds, Index channels) {
  std::vector<double> values = data.numbers(key, {fallback}, bounds);
  if (values.size() != 1 && std::ssize(values) != channels) {
    data.fail(key,
              fmt::format("has {} values, but channels is {}; give one for each, or one for all",
                          values.size(), channels));
  }
  values.resize(channels, values.front());
  return values;
}

std::vector<std::string> read_classes(const recipe::Table& data) {
  if (!data.has("classes")) return {};
  if (!data.holds_list("classes")) {
    return numbered_classes(data.integer("classes", recipe::kRequired, {2, kMaxClasses}));
  }
  std::vector<std::string> classes = data.texts("classes");
  if (classes.size() < 2 || std::ssize(classes) > kMaxClasses) {
    data.fail("classes", fmt::format("must list 2 to {} names", kMaxClasses));
  }
  std::set<std::string> seen;
  for (const std::string& name : classes) {
    if (!seen.insert(plain_label(name)).second) {
      data.fail("classes", fmt::format(R"(lists "{}" twice)", name));
    }
  }
  return classes;
}

template <class T>
std::string toml_list(const std::vector<T>& values) {
  recipe::Array items;
  for (const T& value : values) items.push_back({value});
  return recipe::to_inline_toml({std::move(items)});
}

}  // namespace

ImageFormat read_image_format(const recipe::Table& data) {
  ImageFormat format{.size = read_size(data), .channels = data.integer("channels", 3, {})};
  if (format.channels != 1 && format.channels != 3) {
    data.fail("channels", "must be 1, for grey, or 3, for colour");
  }
  // The upper bounds catch values that were meant for pixels from 0 to 255.
  format.mean = read_per_channel(data, "mean", 0, {0, 1}, format.channels);
  format.std = read_per_channel(data, "std", 1, {0.001, 1}, format.channels);
  format.classes = read_classes(data);
  for (const char* key : {"ignore", "colours", "cache_mb", "on_error", "valid_fraction", "group_by",
                          "train", "valid", "test"}) {
    data.has(key);
  }
  data.finish();
  return format;
}

std::string to_toml(const ImageFormat& format) {
  std::string text = fmt::format("size = [{}, {}]\nchannels = {}\nmean = {}\nstd = {}\n",
                                 format.size.height, format.size.width, format.channels,
                                 toml_list(format.mean), toml_list(format.std));
  if (!format.classes.empty()) text += fmt::format("classes = {}\n", toml_list(format.classes));
  return text;
}

Image normalised(Image image, const ImageFormat& format) {
  for (Index c = 0; c < image.channels; ++c) {
    const auto mean = static_cast<float>(format.mean[c]);
    const auto deviation = static_cast<float>(format.std[c]);
    for (Index i = c; i < std::ssize(image.values); i += image.channels) {
      image.values[i] = (image.values[i] - mean) / deviation;
    }
  }
  return image;
}

Image picture_of(std::vector<float> pixels, const ImageFormat& format) {
  for (Index i = 0; i < std::ssize(pixels); ++i) {
    const Index c = i % format.channels;
    pixels[i] = static_cast<float>(pixels[i] * format.std[c] + format.mean[c]);
  }
  return {format.size, format.channels, std::move(pixels)};
}

ModelInput read_model_input(const Path& path, const ImageFormat& format) {
  Image image = read_image(path, format.channels);
  const ImageSize original = image.size;
  return {normalised(resize_bilinear(std::move(image), format.size), format), original};
}

}  // namespace tutti::data
