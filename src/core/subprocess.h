// Runs another program, without a shell.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/descriptor.h"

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

/// Kills it at the deadline, or if `meanwhile` throws, which is called often. Throws an InputError
/// if it cannot be started.
ProgramResult run_program(
    std::vector<std::string> words, double timeout_seconds,
    const std::function<void()>& meanwhile = [] {});

/// A program that runs beside tutti, with a pipe for its stdout or its stdin. Ctrl-C does not reach
/// it: it ends with its pipe, or with this object.
class PipedProgram {
 public:
  enum class Pipe { From, To };

  /// It can open each of `files` as /dev/fd/N. Throws an InputError if it cannot be started.
  PipedProgram(std::vector<std::string> words, Pipe direction, const std::vector<int>& files);
  ~PipedProgram();
  PipedProgram(const PipedProgram&) = delete;
  PipedProgram& operator=(const PipedProgram&) = delete;

  Descriptor& pipe();
  /// Closes the pipe, and waits. Call it once.
  ProgramResult finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tutti
