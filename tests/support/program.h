// Runs the built `tutti` as a user would.
#pragma once

#include <nlohmann/json.hpp>

#include "support/parts.h"
#include "support/samples.h"

namespace tutti::test {

struct Finished {
  /// As a shell reports it: 128 and the signal, if one killed it.
  int status;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// The program's path, quoted for the shell.
std::string tutti_command();

/// A shell command that runs in the background, inside `folder`.
class Running {
 public:
  Running(const ScratchFolder& folder, const std::string& command);
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  void signal(int number) const;
  /// Returns false if the command ends first.
  bool wait_until(const std::function<bool()>& condition);
  Finished finish();

 private:
  const ScratchFolder& folder_;
  int process_;
  std::optional<int> status_;
};

/// `arguments` are words for the shell. With `terminal`, the program gets one, and all that it
/// prints is in `out`.
Finished run_tutti(const ScratchFolder& folder, const std::string& arguments,
                   bool terminal = false);

/// It exited with `status`, and said `part` on stderr.
testing::AssertionResult ended_with(const Finished& run, int status, const std::string& part = "");

/// The two run folders have the same models and, but for times, the same log.
testing::AssertionResult same_results(const ScratchFolder& folder, const std::string& a,
                                      const std::string& b);

/// A shell command for a `script` in which $0 is tutti.
std::string with_tutti(const ScratchFolder& folder, const std::string& script);
Finished run_script(const ScratchFolder& folder, const std::string& script);

}  // namespace tutti::test
