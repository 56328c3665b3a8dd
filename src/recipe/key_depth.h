// TOML++ limits how deep values nest but not how many parts a key has, and overflows its stack on
// a key with very many.
#pragma once

#include <string>
#include <string_view>

namespace tutti::recipe {

constexpr int kMaxNesting = 32;

/// Throws an InputError, from `place`, for a dotted key with more than `kMaxNesting` parts.
void check_key_depth(std::string_view toml, const std::string& place);

}  // namespace tutti::recipe
