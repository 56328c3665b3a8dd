// A model for images, with what it takes and tells apart.
#pragma once

#include "data/image/image_format.h"
#include "models/model.h"

namespace tutti::convert {

struct ImageModel {
  /// Until the classes are known, a classifier has two.
  ImageModel(const recipe::Table& options, const models::TaskType& task,
             data::ImageFormat image_format);

  /// Binary masks have two, though one logit.
  Index class_count() const { return std::max<Index>(2, model.signature().outputs); }
  Shape input_shape(Index examples) const;
  Shape target_shape(Index examples) const;

  /// The recipe that a model file carries.
  std::string recipe() const;

  data::ImageFormat format;
  models::Model model;
};

models::Signature image_signature(const models::TaskType& task, const data::ImageFormat& format);

}  // namespace tutti::convert
