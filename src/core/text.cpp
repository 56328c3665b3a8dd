#include "core/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.h"

namespace tutti {
namespace {

const utf8proc_uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text);
}

/// Calls `take(bytes, code point)` for each character. The code is -1 for a stray byte.
template <class F>
void for_each_character(std::string_view text, F take) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const Index bytes =
        std::max<Index>(utf8proc_iterate(as_bytes(text.data()), std::ssize(text), &code), 1);
    take(text.substr(0, bytes), code);
    text.remove_prefix(bytes);
  }
}

std::string normalised(const std::string& text,
                       utf8proc_uint8_t* (*form)(const utf8proc_uint8_t*)) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> result(form(as_bytes(text.c_str())),
                                                                  std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

/// Those that break a line or turn the direction of writing count too.
bool is_control(utf8proc_int32_t code) {
  if (code < 0) return false;
  const utf8proc_property_t& of = *utf8proc_get_property(code);
  constexpr std::array kTurning{
      UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_RLE, UTF8PROC_BIDI_CLASS_LRO,
      UTF8PROC_BIDI_CLASS_RLO, UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
      UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI, UTF8PROC_BIDI_CLASS_PDI};
  return of.category == UTF8PROC_CATEGORY_CC || of.category == UTF8PROC_CATEGORY_ZL ||
         of.category == UTF8PROC_CATEGORY_ZP || std::ranges::count(kTurning, of.bidi_class) > 0;
}

}  // namespace

bool is_utf8(std::string_view text) {
  bool valid = true;
  for_each_character(text,
                     [&](std::string_view /*bytes*/, int code) { valid = valid && code >= 0; });
  return valid;
}

void check_plain_text(std::string_view content, std::string_view name) {
  if (content.find('\0') != std::string_view::npos)
    throw InputError("{} is not UTF-8 text; save it as UTF-8", name);
}

std::vector<std::string_view> characters(std::string_view text) {
  std::vector<std::string_view> all;
  for_each_character(text, [&](std::string_view bytes, int /*code*/) { all.push_back(bytes); });
  return all;
}

Index display_width(std::string_view text) {
  Index width = 0;
  for_each_character(text, [&](std::string_view /*bytes*/, int code) {
    width += code < 0 ? 1 : utf8proc_charwidth(code);
  });
  return width;
}

std::string composed(const std::string& text) { return normalised(text, utf8proc_NFC); }

std::string plain_forms(const std::string& text) { return normalised(text, utf8proc_NFKC); }

std::string valid_utf8(std::string_view text) {
  std::string result;
  for_each_character(
      text, [&](std::string_view bytes, int code) { result += code < 0 ? "\uFFFD" : bytes; });
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  for_each_character(text, [&](std::string_view bytes, int code) {
    if (!is_control(code)) {
      result += bytes;
      return;
    }
    for (const unsigned char byte : bytes) result += fmt::format("\\x{:02x}", byte);
  });
  return result;
}

}  // namespace tutti
