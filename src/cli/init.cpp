#include <fmt/format.h>

#include "cli/build_info.h"
#include "cli/command.h"
#include "core/error.h"
#include "core/terminal.h"

namespace tutti {
namespace {

std::string template_names(std::string_view separator) {
  std::vector<std::string> names;
  for (const auto& recipe : shipped_recipes()) names.push_back(recipe.first);
  return fmt::format("{}", fmt::join(names, separator));
}

class Init final : public Command {
 public:
  CommandHelp help() const override {
    return {"init", "Write a shipped recipe to start from",
            "Example:\n  tutti init denoiser my-denoiser.toml"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("TEMPLATE", template_names("|").c_str(), name_, "Which recipe");
    arguments.optional("FILE", "", file_, "Where to write it (default: TEMPLATE.toml)");
  }

  void run() override {
    const auto recipes = shipped_recipes();
    if (!recipes.contains(name_)) {
      throw InputError(R"(there is no template "{}"; the templates are {})", name_,
                       template_names(", "));
    }
    const Path file = file_.empty() ? name_ + ".toml" : file_;
    if (exists(file)) throw InputError("{} already exists; name another file", file.string());
    write_file(file, recipes.at(name_));
    notice(fmt::format("wrote {}; edit it, then try it with `tutti check`", file.string()));
  }

 private:
  std::string name_;
  std::string file_;
};

}  // namespace

std::unique_ptr<Command> make_init_command() { return std::make_unique<Init>(); }

}  // namespace tutti
