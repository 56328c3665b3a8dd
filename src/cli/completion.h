// Tab completion. The scripts in completions/ know nothing of the commands: they ask the program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::cli {

/// The program or one command, as it was declared to the parser.
struct Syntax {
  struct Argument {
    std::string name;
    std::string help;
    /// What --help calls the value, which also says how to complete it: "a|b" lists the choices,
    /// DIR and RUN are folders, and FILE, PATH, MODEL and any other positional are files.
    std::optional<std::string> value;
    bool repeats = false;
  };

  std::string name;
  std::string help;
  std::vector<Argument> options;
  std::vector<Argument> positionals;
  std::vector<Syntax> commands;
};

/// The first argument of the scripts' calls. It is no part of the documented interface.
constexpr std::string_view kCompletionRequest = "__complete";

/// `words` follow the program's name, and the last is the unfinished one. The answer's first line
/// is "files", "folders" or "words". The words follow, one a line, each with a tab and its help.
/// For
/// "--option=text", the answer is about the text alone.
std::string complete(const Syntax& program, const std::vector<std::string>& words);

}  // namespace tutti::cli
