#include "device/problems.h"

#include <fmt/core.h>

namespace tutti {
namespace {

std::string to_text(const Axis& axis) {
  std::string text = fmt::format("{} taps at stride {}", axis.kernel, axis.stride);
  if (axis.dilation > 1) text += fmt::format(", dilation {}", axis.dilation);
  if (axis.before != 0 || axis.after != 0) {
    text += fmt::format(", padding {} and {}", axis.before, axis.after);
  }
  return text;
}

}  // namespace

std::string to_text(const Convolution& shape) {
  const std::string groups = shape.groups > 1 ? fmt::format(" in {} groups", shape.groups) : "";
  const std::string down = shape.height == Axis{} ? "" : to_text(shape.height) + " by ";
  return fmt::format("a convolution from {} to {} channels{}, with {}{}", shape.inputs,
                     shape.outputs, groups, down, to_text(shape.width()));
}

}  // namespace tutti
