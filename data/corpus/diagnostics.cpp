#include "data/corpus/diagnostics.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/terminal.h"

namespace tutti::data {
namespace {

std::string first_lines(const std::vector<std::string>& lines) {
  constexpr Index kShown = 10;
  std::string text = printable(lines.front());
  for (Index i = 1; i < std::min(kShown, std::ssize(lines)); ++i)
    text.append("\n").append(printable(lines[i]));
  if (std::ssize(lines) <= kShown) return text;
  return fmt::format("{}\nand {} more; `tutti check` lists them all", text,
                     std::ssize(lines) - kShown);
}

}  // namespace

OnError read_on_error(const recipe::Table& data) {
  return data.choice("on_error", "stop", {"stop", "skip"}) == "skip" ? OnError::Skip
                                                                     : OnError::Stop;
}

void Diagnostics::refuse(const std::string& problem) {
  if (said_.insert(problem).second) problems.push_back(problem);
}

void Diagnostics::reject(const std::string& reason) {
  if (said_.insert(reason).second)
    (on_error == OnError::Skip ? skipped : problems).push_back(reason);
}

void Diagnostics::suspect(std::vector<Suspect> found, std::string_view what) {
  if (found.empty()) return;
  std::vector<std::string> shown(std::min<std::size_t>(found.size(), 3));
  for (std::size_t i = 0; i < shown.size(); ++i) {
    shown[i] = found[i].path + (found[i].detail.empty() ? "" : " ") + found[i].detail;
  }
  const std::size_t more = found.size() - shown.size();
  warnings.push_back(fmt::format("{}: {}{}", what, fmt::join(shown, "; "),
                                 more > 0 ? fmt::format("; and {} more", more) : ""));
  std::ranges::move(found, std::back_inserter(suspects));
}

void Diagnostics::announce() const {
  for (const std::string& warning : warnings) warn(printable(warning));
  if (!skipped.empty()) {
    warn(fmt::format("skipped {}, as data.on_error asks:\n{}",
                     counted(std::ssize(skipped), "bad file"), first_lines(skipped)));
  }
  refuse_problems(problems);
}

void refuse_problems(const std::vector<std::string>& problems) {
  if (!problems.empty()) throw InputError("{}", first_lines(problems));
}

}  // namespace tutti::data
