#include "data/image/augment/augmentation.h"

#include <cmath>

#include "data/image/augment/resize.h"
#include "data/image/image_format.h"
#include "recipe/factory.h"

namespace tutti::data {
namespace {

Picture turned(Picture picture, Orientation orientation) {
  return {reoriented(std::move(picture.image), orientation),
          reoriented(std::move(picture.mask), orientation)};
}

Picture window(const Picture& picture, Range rows, Range columns, const Canvas& canvas) {
  Picture part{cropped(picture.image, rows, columns, 0)};
  if (!picture.mask.values.empty())
    part.mask = cropped(picture.mask, rows, columns, canvas.outside);
  return part;
}

struct Limits {
  double low;
  double high;
};

Limits read_limits(const recipe::Table& table, std::string_view key, Limits usual,
                   recipe::Bounds bounds) {
  const std::vector<double> values = table.numbers(key, {usual.low, usual.high}, bounds);
  if (values.empty() || values.size() > 2 || values.front() > values.back()) {
    table.fail(key, "must be [lowest, highest]");
  }
  return {values.front(), values.back()};
}

/// A random part, by its share of the area and by how much wider it is than the whole.
class AreaCrop : public Augmentation {
 public:
  explicit AreaCrop(const recipe::Table& table)
      : scale_(read_limits(table, "scale", {0.5, 1}, {.low = 0, .high = 1, .exclude_low = true})),
        ratio_(read_limits(table, "ratio", {0.75, 1.33}, {0.01, 100})) {}

  Picture apply(Picture picture, const Canvas& canvas, Random& random) const override {
    const double area = random.uniform(scale_.low, scale_.high);
    // A part of this area fits only with a ratio from `area` to its inverse.
    const auto fitting = [&](double ratio) { return std::log(std::clamp(ratio, area, 1 / area)); };
    const double ratio = std::exp(random.uniform(fitting(ratio_.low), fitting(ratio_.high)));
    const auto part = [&](Index whole, double share) {
      const auto count =
          std::clamp<Index>(std::lround(share * static_cast<double>(whole)), 1, whole);
      return Range{random.below(whole - count + 1), count};
    };
    const Range rows = part(picture.image.size.height, std::sqrt(area / ratio));
    const Range columns = part(picture.image.size.width, std::sqrt(area * ratio));
    return window(picture, rows, columns, canvas);
  }

  bool magnifies() const override { return true; }

 private:
  Limits scale_;
  Limits ratio_;
};

/// Pads the resized picture on all sides, then takes a part of the canvas's size.
class PaddedCrop : public Augmentation {
 public:
  explicit PaddedCrop(const recipe::Table& table)
      : padding_(table.integer("padding", recipe::kRequired, {0, kMaxImageSide})) {}

  Picture apply(Picture picture, const Canvas& canvas, Random& random) const override {
    const Range rows{random.below(2 * padding_ + 1) - padding_, canvas.size.height};
    const Range columns{random.below(2 * padding_ + 1) - padding_, canvas.size.width};
    return window(resized(std::move(picture), canvas.size), rows, columns, canvas);
  }

 private:
  Index padding_;
};

class Flip : public Augmentation {
 public:
  explicit Flip(const recipe::Table& table)
      : vertical_(table.choice("direction", "horizontal", {"horizontal", "vertical"}) ==
                  "vertical") {}

  Picture apply(Picture picture, const Canvas& /*canvas*/, Random& /*random*/) const override {
    return turned(std::move(picture),
                  {.flip_vertically = vertical_, .flip_horizontally = !vertical_});
  }

  double usual_probability() const override { return 0.5; }

 private:
  bool vertical_;
};

class QuarterTurns : public Augmentation {
 public:
  Picture apply(Picture picture, const Canvas& canvas, Random& random) const override {
    // On its side, a picture would have to be squashed to fit a canvas that is not square.
    const bool square = canvas.size.height == canvas.size.width;
    const Index turns = square ? random.below(4) : 2 * random.below(2);
    return turned(std::move(picture), {.transpose = turns % 2 == 1,
                                       .flip_vertically = turns == 1 || turns == 2,
                                       .flip_horizontally = turns >= 2});
  }
};

std::unique_ptr<Augmentation> make_crop(const recipe::Table& table) {
  if (!table.has("padding")) return std::make_unique<AreaCrop>(table);
  if (table.has("scale") || table.has("ratio")) {
    table.fail("padding", "cannot stand beside scale or ratio; list two crops for both");
  }
  return std::make_unique<PaddedCrop>(table);
}

std::unique_ptr<Augmentation> make_flip(const recipe::Table& table) {
  return std::make_unique<Flip>(table);
}

std::unique_ptr<Augmentation> make_turns(const recipe::Table& /*table*/) {
  return std::make_unique<QuarterTurns>();
}

constexpr std::array<recipe::Factory<Augmentation>, 3> kAugmentations{{
    {"crop", make_crop},
    {"flip", make_flip},
    {"rotate90", make_turns},
}};

}  // namespace

Augmentations::Augmentations(const recipe::Table& split) {
  for (const recipe::Table& table : split.tables("augment")) {
    table.has("probability");
    std::shared_ptr<const Augmentation> change =
        recipe::make_by_type(kAugmentations, table, recipe::kRequired);
    const double probability = table.number("probability", change->usual_probability(), {0, 1});
    steps_.push_back({std::move(change), probability});
  }
}

bool Augmentations::magnifies() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.change->magnifies(); });
}

Picture Augmentations::apply(Picture picture, const Canvas& canvas, Random& random) const {
  for (const Step& step : steps_) {
    if (random.uniform(0, 1) < step.probability) {
      picture = step.change->apply(std::move(picture), canvas, random);
    }
  }
  return resized(std::move(picture), canvas.size);
}

}  // namespace tutti::data
