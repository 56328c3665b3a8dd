#include "models/layers/layer_keys.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tutti::models {
namespace {

constexpr double kMaxWindow = 4096;

constexpr auto kAxisNames = std::to_array<recipe::Table::Named>(
    {{"time", 1}, {"frequency", 2}, {"height", 1}, {"width", 2}, {"channels", -1}});

}  // namespace

ops::Sizes read_sizes(const recipe::Table& table, const char* key, std::optional<Index> fallback,
                      double low) {
  if (!table.holds_list(key)) return table.integer(key, fallback, {low, kMaxWindow});
  const std::vector<Index> both = table.integers(key, {}, {low, kMaxWindow});
  if (both.size() != 2) table.fail(key, "must be one number, or [height, width]");
  return {both[0], both[1]};
}

ops::Padding read_padding(const recipe::Table& table, ops::Sizes kernel, ops::Sizes dilation) {
  if (!table.holds_text("padding")) {
    const ops::Sizes each = read_sizes(table, "padding", 0, 0);
    return {each, each};
  }
  return table.choice("padding", recipe::kRequired, {"same", "causal"}) == "same"
             ? ops::same_padding(kernel, dilation)
             : ops::causal_padding(kernel, dilation);
}

std::vector<Index> read_axes(const recipe::Table& table, const char* key,
                             std::optional<std::string> fallback) {
  std::vector<Index> axes = table.named_integers(key, std::move(fallback), kAxisNames, {-8, 8});
  if (axes.empty()) table.fail(key, "must name an axis");
  return axes;
}

Index read_axis(const recipe::Table& table, std::optional<std::string> fallback) {
  const std::vector<Index> axes = read_axes(table, "axis", std::move(fallback));
  if (axes.size() > 1) table.fail("axis", "must name one axis");
  return axes.front();
}

std::vector<Index> axes_in(Value x, std::vector<Index> axes) {
  for (Index& axis : axes) axis = x.axis(axis);
  for (const Index axis : axes) {
    if (axis == 0)
      throw InputError("axis 0 of {} holds the examples, which must not mix", to_text(x.shape()));
    if (std::ranges::count(axes, axis) > 1)
      throw InputError("it names axis {} of {} twice", axis, to_text(x.shape()));
  }
  return axes;
}

Value of_rank(Value x, Index axes) {
  if (x.rank() == axes + 2) return x;
  if (axes == 2 && x.has_time()) {
    throw InputError(
        "it needs [examples, time, frequency, channels], but gets {}; `stft` gives that with "
        "`frequency_axis = true`, and `reshape` can make it",
        to_text(x.shape()));
  }
  throw InputError("it needs {}, but gets {}",
                   axes == 1 ? "[examples, time, channels]" : "[examples, height, width, channels]",
                   to_text(x.shape()));
}

}  // namespace tutti::models
