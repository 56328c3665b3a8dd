#include "cli/command.h"
#include "report/compare/comparison_text.h"

namespace tutti::cli {
namespace {

class Compare final : public Command {
 public:
  CommandHelp help() const override {
    return {"compare", "Set the scores of runs side by side, with the recipe keys that differ",
            "Examples:\n"
            "  tutti compare runs/*\n"
            "  tutti compare runs/* --split test --over seed --format latex"};
  }

  void declare(Arguments& arguments) override {
    arguments.many("RUN", "", runs_, "Run folders");
    arguments.choice("--split", split_, {"valid", "test"},
                     "Show what `tutti evaluate` saved (default: the log's best validation)");
    arguments.optional("--data", "PATH", data_,
                       "Of several results of the split, show that of this data: its path, a "
                       "folder's name in that, or its fingerprint");
    arguments.many("--over", "KEY", options_.over,
                   "Give the mean and deviation of runs that differ only in this key, such as "
                   "seed; may be repeated");
    arguments.many("--metric", "NAME", options_.metrics,
                   "Show this metric; may be repeated (default: all but the loss's terms)");
    arguments.choice("--format", format_, {"table", "csv", "latex"}, "The default is table");
    arguments.json(json_);
  }

  void run() override {
    if (json_ && !format_.empty()) throw InputError("give --json or --format, not both");
    const report::Comparison comparison = report::compare(
        report::read_run_scores(runs_, split_.empty() && !data_.empty() ? "test" : split_, data_),
        options_);
    if (json_) {
      fmt::print("{}", report::as_json(comparison));
    } else if (format_ == "csv") {
      fmt::print("{}", report::as_csv(comparison));
    } else {
      fmt::print("{}",
                 format_ == "latex" ? report::as_latex(comparison) : report::as_table(comparison));
    }
  }

 private:
  std::vector<std::string> runs_;
  std::string split_;
  std::string data_;
  report::ComparisonOptions options_;
  std::string format_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<Compare>(); }

}  // namespace tutti::cli
