// Parses the command line, runs one command, and turns its failure into an exit status.
#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <charconv>
#include <cstdio>

#include "cli/build_info.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "core/descriptor.h"
#include "core/error.h"
#include "core/terminal.h"
#include "cpu/cpu_device.h"

namespace tutti::cli {
namespace {

/// CLI11 would take a leading zero for octal.
std::string as_decimal(std::string& text) {
  Index value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] =
      std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (error != std::errc() || stop != end) return text + " is not a whole number";
  text = std::to_string(value);
  return "";
}

class ParserArguments final : public Arguments {
 public:
  explicit ParserArguments(CLI::App& app) : app_(app) {}

  void required(const char* name, const char* value_name, std::string& value,
                const char* help) override {
    app_.add_option(name, value, help)->type_name(value_name)->required();
  }

  void optional(const char* name, const char* value_name, std::string& value,
                const char* help) override {
    app_.add_option(name, value, help)->type_name(value_name);
  }

  void many(const char* name, const char* value_name, std::vector<std::string>& values,
            const char* help) override {
    CLI::Option* option = app_.add_option(name, values, help)->type_name(value_name);
    option->required(option->get_positional())->allow_extra_args(option->get_positional());
  }

  void choice(const char* name, std::string& value, std::vector<std::string> choices,
              const char* help) override {
    const std::string shown = fmt::format("{}", fmt::join(choices, "|"));
    app_.add_option(name, value, help)
        ->type_name(shown)
        ->check(CLI::IsMember(std::move(choices)).description(""));
  }

  void integer(const char* name, Index& value, Index low, Index high, const char* help) override {
    app_.add_option(name, value, help)
        ->type_name("N")
        ->transform(CLI::Validator(as_decimal, ""))
        ->check(CLI::Range(low, high).description(""));
  }

  void integers(const char* name, std::vector<Index>& values, Index low, Index high,
                const char* help) override {
    app_.add_option(name, values, help)
        ->type_name("N,N")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->transform(CLI::Validator(as_decimal, ""))
        ->check(CLI::Range(low, high).description(""));
  }

  void flag(const char* name, bool& value, const char* help) override {
    app_.add_flag(name, value, help);
  }

 private:
  CLI::App& app_;
};

std::string version_text() {
  std::string text =
      fmt::format("{}\n{:<9}{}", build_text(), "cpu", fmt::join(cpu::cpu_libraries(), ", "));
  for (const BuildPart& part : build_parts())
    text += fmt::format("\n{:<9}{}", part.name, part.libraries);
  return text;
}

Syntax syntax_of(const CLI::App& app) {
  Syntax syntax{.name = app.get_name(), .help = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    const bool positional = option->get_positional();
    const std::string shown = option->get_type_name();
    Syntax::Argument argument{.name = option->get_name(),
                              .help = option->get_description(),
                              .repeats = option->get_expected_max() > 1};
    if (option->get_items_expected_max() > 0)
      argument.value = shown.empty() ? argument.name : shown;
    (positional ? syntax.positionals : syntax.options).push_back(std::move(argument));
  }
  for (const CLI::App* command : app.get_subcommands({}))
    syntax.commands.push_back(syntax_of(*command));
  return syntax;
}

ExitStatus run(int argc, char** argv) {
  CLI::App app(
      "Trains speech enhancers and image models from TOML recipes, with the same bits on "
      "any\nnumber of replicas.",
      "tutti");
  app.set_version_flag("--version", version_text(), "List the back ends and libraries, and exit");
  app.require_subcommand(0, 1);
  app.footer(
      "Clean a recording with `tutti enhance builtin:speech IN --out OUT`. To train, start\n"
      "with `tutti init quickstart`, then `tutti train quickstart.toml`.\n"
      "Exit status: 0 done; 75 saved and paused; 2 bad usage, recipe or input; 3 a training "
      "fault;\n1 anything else.");

  const std::array commands{make_init_command(),    make_check_command(),   make_train_command(),
                            make_enhance_command(), make_predict_command(), make_evaluate_command(),
                            make_score_command(),   make_compare_command(), make_verify_command(),
                            make_doctor_command(),  make_import_command(),  make_export_command(),
                            make_bench_command()};
  for (const auto& command : commands) {
    const CommandHelp help = command->help();
    ParserArguments arguments(*app.add_subcommand(help.name, help.summary)->footer(help.details));
    command->declare(arguments);
  }
  if (argc > 2 && argv[1] == kCompletionRequest) {
    fmt::print("{}", complete(syntax_of(app), {argv + 2, argv + argc}));
    return kDone;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  for (const auto& command : commands) {
    if (!app.got_subcommand(command->help().name)) continue;
    command->run();
    // A paused run must be resumed, even if no one hears of it.
    if (std::fflush(stdout) != 0 && command->status() == kDone)
      throw Error("cannot write to stdout: {}", last_system_error());
    return command->status();
  }
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace
}  // namespace tutti::cli

int main(int argc, char** argv) {
  using namespace tutti;
  reserve_standard_descriptors();
  try {
    return cli::run(argc, argv);
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    print_error(failure.message);
    return failure.status;
  }
}
