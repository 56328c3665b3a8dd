#include "evaluate/external_scorer.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <charconv>
#include <cmath>
#include <future>
#include <sstream>

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/signals.h"
#include "core/subprocess.h"
#include "core/terminal.h"

namespace tutti::evaluate {
namespace {

constexpr std::string_view kReference = "{reference}";
constexpr std::string_view kEstimate = "{estimate}";
constexpr std::string_view kPairList = "{pairs}";
constexpr std::string_view kEstimateList = "{estimates}";
/// Fewer files are not worth the start of another program.
constexpr Index kLeastInList = 32;
constexpr Index kMostInList = 10'000;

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

ExternalScore verdict_of(double number, const std::string& said) {
  if (std::isfinite(number)) return {number};
  return {std::nullopt, "printed a number that is not finite" + (said.empty() ? "" : ": " + said)};
}

/// One for each line that starts with a number.
std::vector<ExternalScore> listed_scores(const std::string& out) {
  std::vector<ExternalScore> scores;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::string rest;
    std::istringstream words(line);
    std::getline(words >> word >> std::ws, rest);
    if (const auto number = number_in(word))
      scores.push_back(verdict_of(*number, rest.substr(0, 300)));
  }
  return scores;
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
        "'pesq=python3 score_pesq.py {{pairs}}'",
        argument);
  }
  const bool single = mentions(kReference) || mentions(kEstimate);
  if (takes_lists() && (single || (mentions(kPairList) && mentions(kEstimateList)))) {
    throw InputError("--external {} takes either one list, {} or {}, or single files", name_,
                     kPairList, kEstimateList);
  }
  if (!single && !takes_lists()) {
    words_.emplace_back(kReference);
    words_.emplace_back(kEstimate);
  }
}

bool ExternalScorer::takes_lists() const { return mentions(kPairList) || mentions(kEstimateList); }

bool ExternalScorer::needs_reference() const {
  return mentions(kReference) || !(mentions(kEstimate) || mentions(kEstimateList));
}

std::vector<ExternalScore> ExternalScorer::run(std::span<const ScoredFiles> files,
                                               const ScorerControls& controls, bool& failed) const {
  const Path list = Path(files.front().estimate).replace_extension(".txt");
  if (takes_lists()) {
    std::string lines;
    for (const auto& [reference, estimate] : files) {
      lines += (needs_reference() ? reference.string() + "\t" : "") + estimate.string() + "\n";
    }
    write_file(list, lines);
  }
  std::vector<std::string> words = words_;
  for (std::string& word : words) {
    word = replaced(replaced(word, kReference, files.front().reference), kEstimate,
                    files.front().estimate);
    word = replaced(replaced(word, kPairList, list), kEstimateList, list);
  }
  auto [failure, out, err] = run_program(
      std::move(words), controls.timeout_seconds * static_cast<double>(files.size()), [&] {
        beat();
        controls.go_on();
      });
  remove(list);
  const std::string said = last_line(last_line(err).empty() ? out : err);
  std::vector<ExternalScore> scores;
  if (takes_lists()) {
    scores = listed_scores(out);
  } else if (const std::optional<double> number = last_number(out)) {
    scores = {verdict_of(*number, said)};
  }
  failed = !failure.empty() || scores.size() != files.size();
  if (!failed) return scores;
  if (failure.empty()) {
    failure = scores.empty()
                  ? "printed no number on stdout"
                  : fmt::format("printed {} for {}", counted(std::ssize(scores), "score"),
                                counted(std::ssize(files), "file"));
  }
  return std::vector(
      files.size(),
      ExternalScore{std::nullopt, said.empty() ? failure : fmt::format("{}: {}", failure, said)});
}

std::vector<ExternalScore> ExternalScorer::score_together(std::span<const ScoredFiles> files,
                                                          const ScorerControls& controls) const {
  bool failed = false;
  std::vector<ExternalScore> scores = run(files, controls, failed);
  // The signal that asks training to pause may have reached the program too.
  if (failed && pause_signalled()) scores = run(files, controls, failed);
  if (!failed || files.size() == 1) return scores;
  // So that no file's score depends on which others were in its list.
  warn(fmt::format("--external {} {}; so it gets each file of that list by itself", name_,
                   scores.front().failure));
  for (std::size_t i = 0; i < files.size(); ++i) {
    scores[i] = score_together(files.subspan(i, 1), controls).front();
  }
  return scores;
}

std::vector<ExternalScore> ExternalScorer::score(std::span<const ScoredFiles> files,
                                                 const ScorerControls& controls) const {
  const Index count = std::ssize(files);
  const Index lists = std::min<Index>(ceil_div(count, kLeastInList), controls.programs);
  const Index turns = takes_lists() ? std::max(lists, ceil_div(count, kMostInList)) : count;
  std::vector<ExternalScore> scores(count);
  std::atomic<Index> next = 0;
  const auto work = [&, heartbeat = Beating::current()] {
    const Beating beating(heartbeat);
    for (Index turn = next++; turn < turns; turn = next++) {
      const auto [first, own] = Range{0, count}.piece(turn, turns);
      std::ranges::move(score_together(files.subspan(first, own), controls),
                        scores.begin() + first);
    }
  };
  std::vector<std::future<void>> workers(std::min<Index>(turns, controls.programs));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
  for (std::future<void>& worker : workers) worker.get();
  return scores;
}

std::vector<ExternalScorer> read_scorers(const std::vector<std::string>& arguments,
                                         std::set<std::string> taken) {
  std::vector<ExternalScorer> scorers(arguments.begin(), arguments.end());
  for (const ExternalScorer& scorer : scorers) {
    if (taken.insert(scorer.name()).second) continue;
    throw InputError("--external {} has a name that is taken; choose another", scorer.name());
  }
  return scorers;
}

}  // namespace tutti::evaluate
