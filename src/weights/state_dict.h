// Converts between tutti's flat, channels-last weights and PyTorch's named tensors.
#pragma once

#include <functional>
#include <optional>

#include "graph/parameters.h"
#include "weights/safetensors.h"

namespace tutti::weights {

/// Starts the names of the tensors that a checkpoint has beside the model's.
constexpr std::string_view kPrivatePrefix = "tutti.";
/// And of its moving average of the weights.
constexpr std::string_view kAveragePrefix = "tutti.average.";

/// The shape that PyTorch gives the parameter.
Shape torch_shape(const Parameter& parameter);

std::vector<NamedTensor> to_state_dict(const ParameterLayout& layout,
                                       std::span<const float> weights);

/// Asked about a tensor, by its name in the file, whose shape is not its parameter's. If it says
/// yes, the parameter is left at zero; otherwise that is an error.
using ShapeMismatchHandler =
    std::function<bool(const std::string& name, const Parameter& parameter)>;

/// The file must hold exactly the layout's parameters, all finite. In another program's file, their
/// names may share a prefix, such as "module.", and counts of batches are passed over. Of a
/// checkpoint with a moving average, this gives the average.
std::vector<float> read_state_dict(const SafetensorsReader& file, const ParameterLayout& layout,
                                   const ShapeMismatchHandler& on_mismatch = {});

/// The tensors whose names are `prefix` and a parameter's, whatever their values.
std::vector<float> read_tensors(const SafetensorsReader& file, const ParameterLayout& layout,
                                const std::string& prefix,
                                const ShapeMismatchHandler& on_mismatch = {});

}  // namespace tutti::weights
