#include "evaluate/external_scorer.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>

#include "core/error.h"
#include "core/subprocess.h"

namespace tutti::evaluate {
namespace {

constexpr std::string_view kReference = "{reference}";
constexpr std::string_view kEstimate = "{estimate}";

bool is_letter(unsigned char c) { return std::isalpha(c) != 0; }

bool is_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; }

/// A unit may follow, as in "3.5dB". "nan" is a number; "47.wav" and "info" are not.
std::optional<double> number_in(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  if (word.ends_with('.')) word.remove_suffix(1);
  double value = NAN;  // stays so if the number is out of range
  const char* end = word.data() + word.size();
  const char* rest = std::from_chars(word.data(), end, value).ptr;
  if (rest == word.data()) return std::nullopt;
  const bool unit = std::isdigit(rest[-1]) != 0 && std::all_of(rest, end, is_letter);
  return rest == end || unit ? std::optional(value) : std::nullopt;
}

std::optional<double> last_number(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return !is_in_name(c) && c != '.' && c != '+' && c != '/'; }, ' ');
  std::istringstream words(text);
  std::optional<double> last;
  for (std::string word; words >> word;) {
    if (const auto number = number_in(word)) last = number;
  }
  return last;
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of(" \r\n") + 1);
  return text.substr(text.rfind('\n') + 1, 300);
}

std::string replaced(std::string word, std::string_view mark, const std::string& path) {
  for (auto at = word.find(mark); at != std::string::npos; at = word.find(mark, at + path.size())) {
    word.replace(at, mark.size(), path);
  }
  return word;
}

}  // namespace

ExternalScorer::ExternalScorer(const std::string& argument)
    : name_(argument.substr(0, argument.find('='))),
      command_(argument.substr(std::min(name_.size() + 1, argument.size()))),
      words_(split_words(command_)) {
  if (name_.empty() || !std::ranges::all_of(name_, is_in_name) || words_.empty()) {
    throw InputError(
        "--external {} is not NAME=COMMAND, with a name of letters, digits, _ and -, as in "
        "'pesq=python3 pesq_wb.py'",
        argument);
  }
  if (command_.find(kReference) == std::string::npos &&
      command_.find(kEstimate) == std::string::npos) {
    words_.emplace_back(kReference);
    words_.emplace_back(kEstimate);
  }
}

ExternalScore ExternalScorer::score(const Path& reference, const Path& estimate,
                                    double timeout_seconds) const {
  std::vector<std::string> words = words_;
  for (std::string& word : words) {
    word = replaced(replaced(word, kReference, reference), kEstimate, estimate);
  }
  auto [failure, out, err] = run_program(std::move(words), timeout_seconds);
  if (failure.empty()) {
    const std::optional<double> number = last_number(out);
    if (number && std::isfinite(*number)) return {number};
    failure = number ? "printed a number that is not finite" : "printed no number on stdout";
  }
  const std::string said = last_line(last_line(err).empty() ? out : err);
  return {std::nullopt, said.empty() ? failure : fmt::format("{}: {}", failure, said)};
}

}  // namespace tutti::evaluate
