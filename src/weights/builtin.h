// The trained models that are inside the program, by names such as "builtin:speech".
#pragma once

#include <string_view>

#include "core/files.h"

namespace tutti::weights {

bool is_builtin(const Path& name);

/// Of its model file. Throws an InputError if there is no such model.
std::string_view builtin_bytes(const Path& name);

/// cmake/BuiltinModels.cmake defines it.
std::string_view speech_model_bytes();

}  // namespace tutti::weights
