#include "recipe/key_depth.h"

#include "core/error.h"

namespace tutti::recipe {
namespace {

/// Where the string that opens at `first` ends.
std::size_t end_of_string(std::string_view toml, std::size_t first) {
  const char quote = toml[first];
  const std::string triple(3, quote);
  const bool multiline = toml.substr(first).starts_with(triple);
  for (std::size_t i = first + (multiline ? 3 : 1); i < toml.size(); ++i) {
    if (quote == '"' && toml[i] == '\\') {
      ++i;
    } else if (multiline ? toml.substr(i).starts_with(triple) : toml[i] == quote) {
      return multiline ? toml.find_first_not_of(quote, i) : i + 1;
    }
  }
  return toml.size();
}

}  // namespace

void check_key_depth(std::string_view toml, const std::string& place) {
  int parts = 1;
  for (std::size_t i = 0; i < toml.size();) {
    const char c = toml[i];
    if (c == '\n' || c == ',' || c == '=') parts = 1;
    if (c == '.' && ++parts > kMaxNesting) {
      throw InputError("{}: a key has more than the limit of {} parts", place, kMaxNesting);
    }
    if (c == '"' || c == '\'') {
      i = end_of_string(toml, i);
    } else {
      i = c == '#' ? toml.find('\n', i) : i + 1;
    }
  }
}

}  // namespace tutti::recipe
