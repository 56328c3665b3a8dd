// A model for images, with what it takes and tells apart.
#pragma once

#include "data/image_format.h"
#include "models/model.h"

namespace tutti {

struct ImageModel {
  /// Until the classes are known, a classifier has two.
  ImageModel(const Table& options, Domain domain, ImageFormat image_format);

  /// Binary masks have two, though one logit.
  Index class_count() const { return std::max<Index>(2, model.signature().outputs); }
  Shape input_shape(Index examples) const;
  Shape target_shape(Index examples) const;

  /// The recipe that a model file carries.
  std::string recipe() const;

  ImageFormat format;
  Model model;
};

Signature image_signature(Domain domain, const ImageFormat& format);

}  // namespace tutti
