#include "data/image/class_balance.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/terminal.h"
#include "data/corpus/classes.h"

namespace tutti::data {
namespace {

using Names = std::vector<std::string>;

/// "the class "a"", or "3 classes, such as "a"".
std::string some_classes(const Names& names) {
  return names.size() == 1 ? fmt::format(R"(the class "{}")", names[0])
                           : fmt::format(R"({} classes, such as "{}")", names.size(), names[0]);
}

void check_presence(ImageCorpus& corpus, const Names& classes) {
  Names unused;
  Names unvalidated;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const bool in_valid = corpus.valid.class_counts[i] > 0;
    if (corpus.train.class_counts[i] > 0) {
      if (!in_valid) unvalidated.push_back(classes[i]);
    } else if (in_valid || corpus.test.class_counts[i] > 0) {
      corpus.problems.push_back(fmt::format(
          R"({} has the class "{}", which training never saw; add examples of it to training)",
          in_valid ? "validation" : "the test split", classes[i]));
    } else {
      unused.push_back(classes[i]);
    }
  }
  if (!unused.empty()) corpus.warnings.push_back("training lacks " + some_classes(unused));
  if (!unvalidated.empty() && !corpus.valid.entries.empty()) {
    corpus.warnings.push_back("validation lacks " + some_classes(unvalidated));
  }
}

void check_sizes(ImageCorpus& corpus, const Names& classes, Target target) {
  const std::vector<Index>& counts = corpus.train.class_counts;
  const Index most = std::ranges::max_element(counts) - counts.begin();
  Index fewest = most;
  for (Index i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] > 0 && counts[i] < counts[fewest]) fewest = i;
  }
  // It is usual for an object to cover a small part of its image.
  const Index severe = target == Target::Label ? 10 : 100;
  if (counts[most] <= severe * counts[fewest]) return;
  corpus.warnings.push_back(fmt::format(
      R"(the classes are severely imbalanced: training has {} of "{}" but {} of "{}"; consider )"
      "weights in the loss",
      counted(counts[most], target == Target::Label ? "image" : "pixel"), classes[most],
      counts[fewest], classes[fewest]));
}

void check_spelling(ImageCorpus& corpus, const Names& classes) {
  std::map<std::string, std::string> by_lower_case;
  for (const std::string& name : classes) {
    std::string lower = name;
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const std::string& first = by_lower_case.try_emplace(lower, name).first->second;
    // Single letters in both cases are the classes of handwriting.
    if (first == name || name.size() == 1) continue;
    corpus.warnings.push_back(fmt::format(
        R"("{}" and "{}" count as two classes; if they are one, spell them alike)", first, name));
  }
}

void check_stray_words(ImageCorpus& corpus, const Names& classes) {
  Names words;
  std::ranges::remove_copy_if(classes, std::back_inserter(words), is_number);
  if (words.empty() || 2 * words.size() >= classes.size()) return;
  corpus.warnings.push_back(
      fmt::format("the labels are numbers but for {}; is that a slip?", some_classes(words)));
}

}  // namespace

void check_class_balance(ImageCorpus& corpus, Target target) {
  if (corpus.train.entries.empty() || corpus.train.class_counts.empty()) return;
  const Names classes =
      corpus.format.classes.empty() ? Names{"background", "foreground"} : corpus.format.classes;
  check_presence(corpus, classes);
  check_sizes(corpus, classes, target);
  check_spelling(corpus, classes);
  check_stray_words(corpus, classes);
}

}  // namespace tutti::data
