#include "weights/state_dict.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/floats.h"
#include "core/heartbeat.h"

namespace tutti::weights {
namespace {

/// Calls visit(index in tutti, index in PyTorch) for each value.
template <class F>
void for_each_value(const Parameter& parameter, F visit) {
  const Index channels =
      parameter.layout == FileLayout::ChannelsSecond ? parameter.shape.back() : 1;
  const Index filter = parameter.range.count / parameter.shape.front();
  const Index taps = filter / channels;
  for (Index first = 0; first < parameter.range.count; first += filter) {
    for (Index tap = 0; tap < taps; ++tap) {
      for (Index c = 0; c < channels; ++c) {
        visit(parameter.range.first + first + tap * channels + c, first + c * taps + tap);
      }
    }
  }
}

[[noreturn]] void mismatch(const SafetensorsReader& file, const std::string& problem) {
  throw InputError("{} does not fit the model: {}; check the options in [model]",
                   file.path().string(), problem);
}

/// PyTorch has two ways to name the parts of a normalised weight: `layer.weight_g` and `_v`, or
/// `layer.parametrizations.weight.original0` and `1`.
std::string name_in(const SafetensorsReader& file, const std::string& name) {
  if (file.entries().contains(name) || !(name.ends_with("_g") || name.ends_with("_v"))) return name;
  const std::size_t own = name.rfind('.') + 1;
  return fmt::format("{}parametrizations.{}.original{}", name.substr(0, own),
                     name.substr(own, name.size() - own - 2), name.back() == 'g' ? 0 : 1);
}

/// What a wrapper has put before every name: the shortest with which the file has the most.
std::string wrapper_prefix(const SafetensorsReader& file, const ParameterLayout& layout) {
  if (file.metadata().contains("tutti.version") || file.entries().empty()) return "";
  // The names are sorted, so the first and the last share what all do.
  const std::string& first = file.entries().begin()->first;
  const std::string& last = file.entries().rbegin()->first;
  const auto found_with = [&](const std::string& prefix) {
    return std::ranges::count_if(layout.all(), [&](const Parameter& parameter) {
      return file.entries().contains(prefix + parameter.name);
    });
  };
  constexpr std::size_t kLongest = 256;
  std::string best;
  for (std::size_t dot = first.find('.'); dot < kLongest; dot = first.find('.', dot + 1)) {
    const std::string prefix = first.substr(0, dot + 1);
    if (last.starts_with(prefix) && found_with(prefix) > found_with(best)) best = prefix;
  }
  return best;
}

}  // namespace

Shape torch_shape(const Parameter& parameter) {
  Shape shape = parameter.shape;
  if (parameter.layout == FileLayout::ChannelsSecond)
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  return shape;
}

std::vector<NamedTensor> to_state_dict(const ParameterLayout& layout,
                                       std::span<const float> weights) {
  std::vector<NamedTensor> tensors;
  for (const Parameter& parameter : layout.all()) {
    std::vector<float> values(parameter.range.count);
    for_each_value(parameter, [&](Index ours, Index theirs) { values[theirs] = weights[ours]; });
    beat();
    tensors.push_back({parameter.name, torch_shape(parameter), std::move(values)});
  }
  return tensors;
}

std::vector<float> read_tensors(const SafetensorsReader& file, const ParameterLayout& layout,
                                const std::string& prefix,
                                const ShapeMismatchHandler& on_mismatch) {
  // All shapes first, so that options that do not fit the file cannot ask for much memory.
  std::vector<const Parameter*> present;
  for (const Parameter& parameter : layout.all()) {
    const auto entry = file.entries().find(name_in(file, prefix + parameter.name));
    if (entry == file.entries().end()) mismatch(file, "it lacks " + parameter.name);
    if (entry->second.shape == torch_shape(parameter)) {
      file.check_size(entry->first);
      present.push_back(&parameter);
    } else if (!on_mismatch || !on_mismatch(entry->first, parameter)) {
      mismatch(file, fmt::format("its {} is {}, but the model's is {}", parameter.name,
                                 to_text(entry->second.shape), to_text(torch_shape(parameter))));
    }
  }
  std::vector<float> weights(layout.flat_size());
  for (const Parameter* parameter : present) {
    const std::vector<float> values = file.read(name_in(file, prefix + parameter->name));
    for_each_value(*parameter, [&](Index ours, Index theirs) { weights[ours] = values[theirs]; });
  }
  return weights;
}

std::vector<float> read_state_dict(const SafetensorsReader& file, const ParameterLayout& layout,
                                   const ShapeMismatchHandler& on_mismatch) {
  const std::string prefix = wrapper_prefix(file, layout);
  const std::string average(kAveragePrefix);
  const bool averaged =
      !layout.all().empty() && file.entries().contains(average + layout.all().front().name);
  std::vector<float> weights = read_tensors(file, layout, averaged ? average : prefix, on_mismatch);
  std::set<std::string> expected;
  for (const Parameter& parameter : layout.all()) {
    expected.insert(name_in(file, prefix + parameter.name));
    if (all_finite(slice(std::span(weights), parameter))) continue;
    throw InputError("{}: {} holds values that are not finite", file.path().string(),
                     parameter.name);
  }
  for (const auto& [name, entry] : file.entries()) {
    if (expected.contains(name) || name.starts_with(kPrivatePrefix) ||
        name.ends_with(".num_batches_tracked"))
      continue;
    mismatch(file, "the model has no " + name);
  }
  return weights;
}

}  // namespace tutti::weights
