#include "core/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "core/duration.h"
#include "core/error.h"
#include "core/files.h"

namespace tutti {
namespace {

/// Takes a stream of the program's. Unlike a pipe, it needs no reader while that runs.
class Capture {
 public:
  Capture() : file_(::memfd_create("tutti", MFD_CLOEXEC)) {
    if (file_ < 0) throw Error("cannot make a temporary file: {}", last_system_error());
  }
  ~Capture() { ::close(file_); }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  int file() const { return file_; }
  Index size() const { return ::lseek(file_, 0, SEEK_END); }

  std::string tail() const {
    const Index end = size();
    std::string text(std::min<Index>(end, 1 << 22), '\0');
    text.resize(std::max<Index>(0, ::pread(file_, text.data(), text.size(), end - text.size())));
    return text;
  }

 private:
  int file_;
};

/// A descriptor of this process, and its number in the program.
using Handover = std::pair<int, int>;

pid_t start_program(std::vector<std::string>& words, const std::vector<Handover>& handovers,
                    bool own_group) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const auto& [own, given] : handovers)
    ::posix_spawn_file_actions_adddup2(&actions, own, given);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  if (own_group) ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int error =
      ::posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return process;
  throw InputError("cannot run {}: {}", words[0], std::generic_category().message(error));
}

std::string failure_in(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

std::string wait_for_program(pid_t process, double timeout_seconds, const Capture& out,
                             const Capture& err, const std::function<void()>& meanwhile) {
  constexpr Index kMostMebibytes = 64;
  const auto stop = [&] {
    ::kill(process, SIGKILL);
    ::waitpid(process, nullptr, 0);
  };
  int status = 0;
  for (const Stopwatch watch; ::waitpid(process, &status, WNOHANG) == 0;) {
    const bool late = watch.seconds() > timeout_seconds;
    if (late || out.size() + err.size() > kMostMebibytes << 20) {
      stop();
      return late ? fmt::format("did not end within {} s (train.timeout_seconds)", timeout_seconds)
                  : fmt::format("printed more than {} MiB", kMostMebibytes);
    }
    try {
      meanwhile();
    } catch (...) {
      stop();
      throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return failure_in(status);
}

}  // namespace

std::vector<std::string> split_words(const std::string& command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    const bool space = quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!space && !in_word) words.emplace_back();
    in_word = !space;
    if (space) continue;
    const char next = command[i + 1];
    if (c == '\\' && next != '\0' &&
        (quote == '\0' || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += command[++i];
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != '\0') throw InputError("a {} is not closed in the command {}", quote, command);
  return words;
}

ProgramResult run_program(std::vector<std::string> words, double timeout_seconds,
                          const std::function<void()>& meanwhile) {
  const Capture out;
  const Capture err;
  const pid_t process =
      start_program(words, {{out.file(), STDOUT_FILENO}, {err.file(), STDERR_FILENO}}, false);
  std::string failure = wait_for_program(process, timeout_seconds, out, err, meanwhile);
  return {std::move(failure), out.tail(), err.tail()};
}

struct PipedProgram::State {
  Capture err;
  std::optional<Descriptor> pipe;
  pid_t process = 0;
};

PipedProgram::PipedProgram(std::vector<std::string> words, Pipe direction,
                           const std::vector<int>& files)
    : state_(std::make_unique<State>()) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error("cannot make a pipe: {}", last_system_error());
  const bool reads = direction == Pipe::From;
  state_->pipe.emplace(ends[reads ? 0 : 1], words.front());
  const Descriptor other(ends[reads ? 1 : 0], words.front());
  std::vector<Handover> handovers{{state_->err.file(), STDOUT_FILENO},
                                  {state_->err.file(), STDERR_FILENO},
                                  {other.number(), reads ? STDOUT_FILENO : STDIN_FILENO}};
  for (const int file : files) handovers.emplace_back(file, file);
  state_->process = start_program(words, handovers, true);
}

PipedProgram::~PipedProgram() {
  if (state_->process == 0) return;
  ::kill(state_->process, SIGKILL);
  ::waitpid(state_->process, nullptr, 0);
}

Descriptor& PipedProgram::pipe() { return *state_->pipe; }

ProgramResult PipedProgram::finish() {
  state_->pipe.reset();
  int status = 0;
  ::waitpid(std::exchange(state_->process, 0), &status, 0);
  return {.failure = failure_in(status), .err = state_->err.tail()};
}

}  // namespace tutti
