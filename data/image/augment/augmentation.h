// Random changes to a training image, made alike to its mask.
#pragma once

#include <memory>

#include "core/random.h"
#include "data/image/image.h"
#include "recipe/table.h"

namespace tutti::data {

/// What a picture ends up as.
struct Canvas {
  ImageSize size;
  /// The mask's value where padding shows.
  float outside = 0;
};

class Augmentation {
 public:
  virtual ~Augmentation() = default;

  /// The picture may have any size, before and after.
  virtual Picture apply(Picture picture, const Canvas& canvas, Random& random) const = 0;
  virtual double usual_probability() const { return 1; }
  /// Whether resizing beforehand would lose detail that this could show.
  virtual bool magnifies() const { return false; }
};

/// A split's `augment` list. The default one changes nothing.
class Augmentations {
 public:
  Augmentations() = default;
  explicit Augmentations(const recipe::Table& split);

  bool magnifies() const;
  /// The result has the canvas's size.
  Picture apply(Picture picture, const Canvas& canvas, Random& random) const;

 private:
  struct Step {
    std::shared_ptr<const Augmentation> change;
    double probability;
  };

  std::vector<Step> steps_;
};

}  // namespace tutti::data
