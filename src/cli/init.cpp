#include <fmt/ranges.h>

#include "cli/build_info.h"
#include "cli/command.h"
#include "core/error.h"
#include "core/terminal.h"
#include "cuda/backend.h"

namespace tutti::cli {
namespace {

std::string template_names(std::string_view separator) {
  std::vector<std::string> names;
  for (const auto& recipe : shipped_recipes()) names.push_back(recipe.first);
  return fmt::format("{}", fmt::join(names, separator));
}

/// One GPU is fastest with one shard, and more GPUs need one each. Says what it has done.
std::string with_shards_for_the_gpus(std::string recipe) {
  const gpu::CudaSearch search = gpu::find_cuda();
  if (search.broken) warn(fmt::format("train.shards is not fitted to the GPUs: {}", search.reason));
  if (search.backend == nullptr) return recipe;
  const Index gpus = search.backend->gpu_count();
  const Index shards = std::min(gpus, recipe::parse_recipe(recipe, "the template")
                                          .table("train")
                                          .integer("batch_size", recipe::kRequired, {}));
  if (const auto old = recipe.find("\nshards = "); old != std::string::npos) {
    recipe.erase(old, recipe.find('\n', old + 1) - old);
  }
  const std::string line = fmt::format("shards = {}", shards);
  recipe.insert(recipe.find('\n', recipe.find("\nbatch_size = ") + 1),
                fmt::format("\n{:<26}# the most GPUs that can share a batch", line));
  notice(fmt::format(
      "train.{}, since this machine has {}; to train on more, raise it before the run starts", line,
      counted(gpus, "GPU")));
  return recipe;
}

class Init final : public Command {
 public:
  CommandHelp help() const override {
    return {"init", "Write a shipped recipe to start from",
            "On a machine with GPUs, train.shards is set to their number.\n\n"
            "Example:\n  tutti init denoiser my-denoiser.toml"};
  }

  void declare(Arguments& arguments) override {
    arguments.required("TEMPLATE", template_names("|").c_str(), name_, "Which recipe");
    arguments.optional("FILE", "", file_, "Where to write it (default: TEMPLATE.toml)");
    arguments.flag("--overwrite", overwrite_, "Replace the file if it is there");
  }

  void run() override {
    const auto recipes = shipped_recipes();
    if (!recipes.contains(name_)) {
      throw InputError(R"(there is no template "{}"; the templates are {})", name_,
                       template_names(", "));
    }
    const Path file = file_.empty() ? name_ + ".toml" : file_;
    if (exists(file) && !overwrite_)
      throw InputError("{} already exists; name another file, or replace it with --overwrite",
                       file.string());
    write_file(file, with_shards_for_the_gpus(recipes.at(name_)));
    notice(fmt::format("wrote {}; edit it, then try it with `tutti check`", file.string()));
  }

 private:
  std::string name_;
  std::string file_;
  bool overwrite_ = false;
};

}  // namespace

std::unique_ptr<Command> make_init_command() { return std::make_unique<Init>(); }

}  // namespace tutti::cli
