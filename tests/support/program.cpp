#include "support/program.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <thread>

namespace tutti::test {
namespace {

int start(const std::string& script) {
  std::signal(SIGINT, SIG_DFL);  // a shell leaves it ignored in what it runs in the background
  const int process = ::fork();
  if (process != 0) return process;
  ::execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
  ::_exit(127);
}

std::string log_without_times(const std::string& log) {
  std::istringstream rows(log);
  std::string text;
  for (std::string row; std::getline(rows, row);) text += row.substr(0, row.find("\"time.")) + "\n";
  return text;
}

}  // namespace

std::string tutti_command() {
  return "'" + (std::filesystem::canonical("/proc/self/exe").parent_path() / "tutti'").string();
}

Running::Running(const ScratchFolder& folder, const std::string& command)
    : folder_(folder),
      process_(start(fmt::format("cd '{}' && exec env XDG_CACHE_HOME=\"$PWD/.cache\" {} </dev/null "
                                 ">.stdout-$$ 2>.stderr-$$",
                                 folder.path().string(), command))) {}

Running::~Running() {
  if (status_) return;
  signal(SIGTERM);
  ::waitpid(process_, nullptr, 0);
}

void Running::signal(int number) const {
  if (!status_) ::kill(process_, number);
}

bool Running::wait_until(const std::function<bool()>& condition) {
  for (int status = 0; !status_; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (condition()) return true;
    if (::waitpid(process_, &status, WNOHANG) != process_) continue;
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return false;
}

Finished Running::finish() {
  wait_until([] { return false; });
  const auto printed = [&](const char* stream) {
    const std::string name = fmt::format(".{}-{}", stream, process_);
    return exists(folder_ / name) ? folder_.read(name) : "";
  };
  return {status_.value(), printed("stdout"), printed("stderr")};
}

Finished run_tutti(const ScratchFolder& folder, const std::string& arguments, bool terminal) {
  const std::string command = tutti_command() + " " + arguments;
  return Running(folder, terminal ? fmt::format(R"(script -qec "{}" /dev/null)", command) : command)
      .finish();
}

testing::AssertionResult ended_with(const Finished& run, int status, const std::string& part) {
  if (run.status == status) return contains(run.err, part);
  return testing::AssertionFailure() << "exit status " << run.status << ": " << run.err;
}

testing::AssertionResult same_results(const ScratchFolder& folder, const std::string& a,
                                      const std::string& b) {
  const std::string first = log_without_times(folder.read(a + "/metrics.jsonl"));
  const std::string second = log_without_times(folder.read(b + "/metrics.jsonl"));
  if (first != second) return testing::AssertionFailure() << first << "is not\n" << second;
  for (const char* model : {"/last.safetensors", "/best.safetensors"}) {
    if (folder.read(a + model) != folder.read(b + model)) {
      return testing::AssertionFailure() << model << " differs";
    }
  }
  return testing::AssertionSuccess();
}

std::string with_tutti(const ScratchFolder& folder, const std::string& script) {
  folder.write("script", script);
  return "bash -c \"$(cat script)\" " + tutti_command();
}

Finished run_script(const ScratchFolder& folder, const std::string& script) {
  return Running(folder, with_tutti(folder, script)).finish();
}

}  // namespace tutti::test
