#include "convert/image_model.h"

#include <fmt/format.h>

namespace tutti::convert {

models::Signature image_signature(const models::TaskType& task, const data::ImageFormat& format) {
  const Index unlisted = !task.dense ? 2 : 1;
  return {&task,
          {format.size.height, format.size.width, format.channels},
          format.classes.size() < 2 ? unlisted : std::ssize(format.classes),
          !task.dense && format.classes.size() < 2};
}

ImageModel::ImageModel(const recipe::Table& options, const models::TaskType& task,
                       data::ImageFormat image_format)
    : format(std::move(image_format)), model(options, image_signature(task, format)) {}

Shape ImageModel::input_shape(Index examples) const {
  return {examples, format.size.height, format.size.width, format.channels};
}

Shape ImageModel::target_shape(Index examples) const {
  return {examples, model.signature().task->dense ? format.size.pixels() : 1};
}

std::string ImageModel::recipe() const {
  return fmt::format("task = \"{}\"\n\n[data]\n{}\n[model]\n{}", model.signature().task->name,
                     data::to_toml(format), model.options());
}

}  // namespace tutti::convert
