// Starts a model from weights that were trained for other classes or other channels.
#pragma once

#include "weights/state_dict.h"

namespace tutti::weights {

/// Like read_state_dict, but with a notice, a `head` of another size keeps its `fresh` weights, and
/// a first convolution for colour is summed into one for grey.
std::vector<float> read_pretrained(const SafetensorsReader& file, const ParameterLayout& layout,
                                   const std::optional<std::string>& head,
                                   std::vector<float> fresh);

}  // namespace tutti::weights
