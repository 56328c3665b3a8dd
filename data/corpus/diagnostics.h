// What indexing a corpus has to say, for audio and images alike.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "recipe/table.h"

namespace tutti::data {

/// `data.on_error`.
enum class OnError { Stop, Skip };

OnError read_on_error(const recipe::Table& data);

/// A file that is legal but probably not meant.
struct Suspect {
  /// A word for scripts, such as "clipped".
  std::string kind;
  std::string path;
  /// Such as "by 12 ms". May be empty.
  std::string detail;
};

class Diagnostics {
 public:
  /// Whatever stands in the way of training.
  std::vector<std::string> problems;
  /// Why each file or row was left out, under `OnError::Skip`.
  std::vector<std::string> skipped;
  std::vector<std::string> warnings;
  /// All the files that the warnings count.
  std::vector<Suspect> suspects;
  OnError on_error = OnError::Stop;

  /// For what no skipping can mend, such as a missing folder. Says each thing once.
  void refuse(const std::string& problem);
  /// For one file or row, which the caller leaves out.
  void reject(const std::string& reason);

  /// Returns false if `work` threw an InputError, which is then rejected.
  template <class F>
  bool attempt(F work) {
    try {
      work();
      return true;
    } catch (const InputError& error) {
      reject(error.what());
      return false;
    }
  }

  /// One warning for all of `found`, if there are any: `what`, and the first few.
  void suspect(std::vector<Suspect> found, std::string_view what);

  /// Prints the warnings and the count of what was skipped. Then throws an InputError that lists
  /// the first problems, if there are any.
  void announce() const;

 private:
  std::set<std::string> said_;
};

/// Throws an InputError that lists the first few, if there are any.
void refuse_problems(const std::vector<std::string>& problems);

}  // namespace tutti::data
