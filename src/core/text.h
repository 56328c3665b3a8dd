// Unicode text, on utf8proc. Bytes that are not UTF-8, as in some file names, pass through.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/index.h"

namespace tutti {

bool is_utf8(std::string_view text);
/// Throws an InputError for the content of a file that is binary, or UTF-16.
void check_plain_text(std::string_view content, std::string_view name);

/// Each byte that is not UTF-8 counts as one.
std::vector<std::string_view> characters(std::string_view text);
/// The columns that it takes on a terminal.
Index display_width(std::string_view text);

/// In the composed form, NFC.
std::string composed(const std::string& text);
/// With the plain forms of such characters as full-width digits: NFKC.
std::string plain_forms(const std::string& text);
/// With U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view text);

/// Spells out control characters, line breaks too, so that a file's name cannot steer the terminal.
std::string printable(std::string_view text);

}  // namespace tutti
