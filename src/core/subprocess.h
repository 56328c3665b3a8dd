// Runs another program, without a shell.
#pragma once

#include <string>
#include <vector>

namespace tutti {

/// Splits at white space. Quotes and backslashes work as in a POSIX shell, and nothing else does.
/// Throws an InputError if a quote is left open.
std::vector<std::string> split_words(const std::string& command);

struct ProgramResult {
  /// Such as "exited with status 1"; empty after success.
  std::string failure;
  /// The ends of what it printed.
  std::string out;
  std::string err;
};

/// Kills it at the deadline. Throws an InputError if it cannot be started.
ProgramResult run_program(std::vector<std::string> words, double timeout_seconds);

}  // namespace tutti
