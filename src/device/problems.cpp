#include "device/problems.h"

#include <fmt/format.h>

#include <algorithm>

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

template <class T>
void insert_once(std::vector<T>& sorted, const T& item) {
  const auto place = std::ranges::lower_bound(sorted, item);
  if (place == sorted.end() || *place != item) sorted.insert(place, item);
}

}  // namespace

std::array<Index, 3> ConvolutionPass::sizes() const {
  const Index x = shape.input_pixels() * shape.inputs;
  const Index w = shape.outputs * shape.filter_size();
  const Index y = shape.output_pixels() * shape.outputs;
  if (product == Product::Output) return {x, w, y};
  return product == Product::InputGradient ? std::array{y, w, x} : std::array{x, y, w};
}

std::string to_text(const Convolution& shape) {
  const std::string groups = shape.groups > 1 ? fmt::format(" in {} groups", shape.groups) : "";
  const std::string down = shape.height == Axis{} ? "" : to_text(shape.height) + " by ";
  return fmt::format("a convolution from {} to {} channels{}, with {}{}", shape.inputs,
                     shape.outputs, groups, down, to_text(shape.width()));
}

std::string to_text(const ConvolutionPass& pass) {
  constexpr std::array kProducts{"output", "input gradient", "weight gradient"};
  const Convolution& s = pass.shape;
  return fmt::format("the {}{} of {}, on [{}, {}, {}, {}]", pass.accumulate ? "added " : "",
                     kProducts.at(static_cast<std::size_t>(pass.product)), to_text(s), s.batch,
                     s.height.length, s.length, s.inputs);
}

void Workload::add(const ConvolutionPass& pass) { insert_once(convolutions, pass); }

void Workload::add(const Fft& transform) { insert_once(transforms, transform); }

void Workload::add(const Workload& other) {
  for (const ConvolutionPass& pass : other.convolutions) add(pass);
  for (const Fft& transform : other.transforms) add(transform);
  has_products = has_products || other.has_products;
  fed_bytes = std::max(fed_bytes, other.fed_bytes);
}

}  // namespace tutti
