#include "weights/pretrained.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/terminal.h"
#include "weights/checksum.h"

namespace tutti::weights {
namespace {

/// Grey in all three channels then gives the same answer as before.
bool sum_colours(const SafetensorsReader& file, const std::string& name, const Parameter& parameter,
                 std::span<float> weights) {
  Shape colour = torch_shape(parameter);
  if (colour.size() != 4 || colour[1] != 1) return false;
  colour[1] = 3;
  if (file.entries().at(name).shape != colour) return false;
  const std::vector<float> values = file.read(name);
  const Index taps = colour[2] * colour[3];
  for (Index i = 0; i < parameter.range.count; ++i) {
    const float* red = &values[i / taps * 3 * taps + i % taps];
    weights[parameter.range.first + i] = red[0] + red[taps] + red[2 * taps];
  }
  return true;
}

}  // namespace

std::vector<float> read_pretrained(const SafetensorsReader& file, const ParameterLayout& layout,
                                   const std::optional<std::string>& head,
                                   std::vector<float> fresh) {
  check_intact(file);
  const auto adapt = [&](const std::string& name, const Parameter& parameter) {
    const std::string shapes = fmt::format("{} is {} in {}, but {} here", parameter.name,
                                           to_text(file.entries().at(name).shape),
                                           file.path().string(), to_text(torch_shape(parameter)));
    if (head && parameter.name.starts_with(*head)) {
      notice(shapes + ", so the head starts afresh");
      return true;
    }
    if (&parameter != &layout.all().front() || !sum_colours(file, name, parameter, fresh))
      return false;
    notice(shapes + ", so its colours are summed");
    return true;
  };
  std::vector<const Parameter*> adapted;
  std::vector<float> weights =
      read_state_dict(file, layout, [&](const std::string& name, const Parameter& parameter) {
        adapted.push_back(&parameter);
        return adapt(name, parameter);
      });
  for (const Parameter* parameter : adapted) {
    std::ranges::copy(slice(std::span(fresh), *parameter),
                      weights.begin() + parameter->range.first);
  }
  return weights;
}

}  // namespace tutti::weights
