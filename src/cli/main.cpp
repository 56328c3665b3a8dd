// Parses the command line, runs one command, and turns its failure into an exit status.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <cstdio>

#include "cli/build_info.h"
#include "cli/command.h"
#include "core/error.h"
#include "core/terminal.h"

namespace tutti {
namespace {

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
        ->check(CLI::Range(low, high).description(""));
  }

  void integers(const char* name, std::vector<Index>& values, Index low, Index high,
                const char* help) override {
    app_.add_option(name, values, help)
        ->type_name("N,N")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(low, high).description(""));
  }

  void flag(const char* name, bool& value, const char* help) override {
    app_.add_flag(name, value, help);
  }

 private:
  CLI::App& app_;
};

ExitStatus run(int argc, char** argv) {
  CLI::App app(
      "Trains speech enhancers and image models from TOML recipes, with the same bits on "
      "any\nnumber of replicas.",
      "tutti");
  app.set_version_flag("--version", build_text());
  app.require_subcommand(0, 1);
  app.footer(
      "Start with `tutti init quickstart`, then `tutti train quickstart.toml`.\n"
      "Exit status: 0 done; 75 saved and paused; 2 bad usage, recipe or input; 3 a training "
      "fault;\n1 anything else.");

  const std::array commands{make_init_command(),    make_check_command(),   make_train_command(),
                            make_enhance_command(), make_predict_command(), make_evaluate_command(),
                            make_score_command(),   make_compare_command(), make_verify_command(),
                            make_doctor_command(),  make_import_command(),  make_bench_command()};
  for (const auto& command : commands) {
    const CommandHelp help = command->help();
    ParserArguments arguments(*app.add_subcommand(help.name, help.summary)->footer(help.details));
    command->declare(arguments);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  for (const auto& command : commands) {
    if (!app.got_subcommand(command->help().name)) continue;
    command->run();
    if (std::fflush(stdout) != 0) throw Error("cannot write to stdout: {}", last_system_error());
    return command->status();
  }
  fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace
}  // namespace tutti

int main(int argc, char** argv) {
  using namespace tutti;
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    print_error(failure.message);
    return failure.status;
  }
}
