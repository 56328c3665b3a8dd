#include "weights/builtin.h"

#include "core/error.h"
#include "recipe/table.h"

namespace tutti::weights {

bool is_builtin(const Path& name) { return name.native().starts_with(recipe::kBuiltinPrefix); }

std::string_view builtin_bytes(const Path& name) {
  if (name == "builtin:speech") return speech_model_bytes();
  throw InputError("there is no model {}; use builtin:speech", name.string());
}

}  // namespace tutti::weights
