#include "tasks/image_model.h"

#include <fmt/format.h>

namespace tutti {

Signature image_signature(Domain domain, const ImageFormat& format) {
  const Index unlisted = domain == Domain::Classes ? 2 : 1;
  return {domain,
          {format.size.height, format.size.width, format.channels},
          format.classes.size() < 2 ? unlisted : std::ssize(format.classes),
          domain == Domain::Classes && format.classes.size() < 2};
}

ImageModel::ImageModel(const Table& options, Domain domain, ImageFormat image_format)
    : format(std::move(image_format)), model(options, image_signature(domain, format)) {}

Shape ImageModel::input_shape(Index examples) const {
  return {examples, format.size.height, format.size.width, format.channels};
}

Shape ImageModel::target_shape(Index examples) const {
  return {examples, model.signature().domain == Domain::Masks ? format.size.pixels() : 1};
}

std::string ImageModel::recipe() const {
  return fmt::format("task = \"{}\"\n\n[data]\n{}\n[model]\n{}",
                     model.signature().domain == Domain::Masks ? "segment" : "classify",
                     to_toml(format), model.options());
}

}  // namespace tutti
