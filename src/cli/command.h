// What a command is made of. Only main.cpp sees the parsing library, which is slow to compile.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/index.h"
#include "recipe/recipe.h"

namespace tutti::cli {

/// Binds arguments to variables. A name is "--flag", or "NAME" for a positional argument.
class Arguments {
 public:
  virtual ~Arguments() = default;

  /// `value_name` is what --help shows after an option.
  virtual void required(const char* name, const char* value_name, std::string& value,
                        const char* help) = 0;
  virtual void optional(const char* name, const char* value_name, std::string& value,
                        const char* help) = 0;
  /// One or more positional arguments, or an option that may be repeated.
  virtual void many(const char* name, const char* value_name, std::vector<std::string>& values,
                    const char* help) = 0;
  virtual void choice(const char* name, std::string& value, std::vector<std::string> choices,
                      const char* help) = 0;
  virtual void integer(const char* name, Index& value, Index low, Index high, const char* help) = 0;
  /// Separated by commas.
  virtual void integers(const char* name, std::vector<Index>& values, Index low, Index high,
                        const char* help) = 0;
  virtual void flag(const char* name, bool& value, const char* help) = 0;

  void overrides(recipe::Overrides& overrides) {
    many("--set", "KEY=VALUE", overrides.set,
         "Change a recipe key, as in train.steps=100; may be repeated");
    many("--unset", "KEY", overrides.unset, "Remove a recipe key or table; may be repeated");
  }
  void scorers(std::vector<std::string>& commands) {
    many("--external", "NAME=COMMAND", commands,
         "Also score with a program, which gets the list {pairs} or {estimates}, or the files "
         "{reference} and {estimate}, and prints a number for each; may be repeated");
  }
  void overwrite(bool& wanted) {
    flag("--overwrite", wanted,
         "Also replace files that are not this command's own earlier output");
  }
  void json(bool& wanted) { flag("--json", wanted, "Print the result as one JSON object"); }
};

struct CommandHelp {
  const char* name;
  const char* summary;
  /// Shown below the options.
  const char* details;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual CommandHelp help() const = 0;
  virtual void declare(Arguments& arguments) = 0;
  /// Fails by throwing.
  virtual void run() = 0;
  virtual ExitStatus status() const { return kDone; }
};

std::unique_ptr<Command> make_init_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_train_command();
std::unique_ptr<Command> make_enhance_command();
std::unique_ptr<Command> make_predict_command();
std::unique_ptr<Command> make_evaluate_command();
std::unique_ptr<Command> make_score_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_doctor_command();
std::unique_ptr<Command> make_import_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_bench_command();

}  // namespace tutti::cli
