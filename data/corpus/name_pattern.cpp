#include "data/corpus/name_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace tutti::data {
namespace {

PCRE2_SPTR pcre_text(const std::string& text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

std::string pcre_message(int status) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(status, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

}  // namespace

struct NamePattern::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code;
};

NamePattern::NamePattern(const std::string& expression, std::string where)
    : where_(std::move(where)) {
  const std::string text = composed(expression);
  int status = 0;
  PCRE2_SIZE offset = 0;
  compiled_ = std::make_shared<Compiled>(
      Compiled{{pcre2_compile(pcre_text(text), text.size(), PCRE2_UTF | PCRE2_MATCH_INVALID_UTF,
                              &status, &offset, nullptr),
                pcre2_code_free}});
  if (!compiled_->code) {
    throw InputError("{} is not a regular expression: {}, at offset {}", where_,
                     pcre_message(status), offset);
  }
}

std::optional<std::string> NamePattern::find(const std::string& name) const {
  const pcre2_code* code = compiled_->code.get();
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free);
  const Index groups = pcre2_match(code, pcre_text(name), name.size(), 0, 0, match.get(), nullptr);
  if (groups == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (groups < 0) {
    throw InputError(R"({} fails on "{}": {}; simplify it)", where_, name,
                     pcre_message(static_cast<int>(groups)));
  }
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
  Index group = groups > 1 ? 1 : 0;
  // The last one that is counted has always taken part.
  while (bounds[2 * group] == PCRE2_UNSET) ++group;
  return name.substr(bounds[2 * group], bounds[2 * group + 1] - bounds[2 * group]);
}

}  // namespace tutti::data
