#include "data/corpus/selection.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>

#include "core/random.h"
#include "core/terminal.h"

namespace tutti::data {
namespace {

bool fits(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

Selection::Selection(const recipe::Table& table, std::string_view key)
    : include_(table.texts("include")), exclude_(table.texts("exclude")), where_(table.where(key)) {
  for (auto* patterns : {&include_, &exclude_}) {
    for (std::string& pattern : *patterns) pattern = composed(pattern);
  }
}

bool Selection::takes(const std::string& name) const {
  const auto matches = [&](const std::string& pattern) { return fits(pattern, name); };
  return (include_.empty() || std::ranges::any_of(include_, matches)) &&
         std::ranges::none_of(exclude_, matches);
}

void Selection::review(std::span<const std::string> names, Diagnostics& diagnostics) const {
  for (const auto* patterns : {&include_, &exclude_}) {
    for (const std::string& pattern : *patterns) {
      if (std::ranges::any_of(names, [&](const auto& name) { return fits(pattern, name); })) {
        continue;
      }
      diagnostics.warnings.push_back(fmt::format(
          R"({} has no file that matches "{}"; names look like "{}")", where_, pattern, names[0]));
    }
  }
  if (std::ranges::none_of(names, [&](const auto& name) { return takes(name); })) {
    diagnostics.problems.push_back(where_ + ": include and exclude leave no files");
  }
}

std::optional<HoldOut> HoldOut::read(const recipe::Table& data) {
  if (!data.has("valid_fraction")) {
    if (data.has("group_by")) data.fail("group_by", "applies only to data.valid_fraction");
    return std::nullopt;
  }
  HoldOut rule;
  rule.fraction_ = data.number("valid_fraction", recipe::kRequired, recipe::kFraction);
  if (rule.fraction_ == 0) return std::nullopt;
  if (data.has("valid")) {
    data.fail("valid_fraction", "cannot stand beside [data.valid]; remove one of them");
  }
  if (data.has("group_by")) {
    rule.where_ = data.where("group_by");
    rule.group_by_.emplace(data.text("group_by", recipe::kRequired), rule.where_);
  }
  return rule;
}

std::vector<bool> HoldOut::decide(std::span<const std::string> stems, std::string_view noun,
                                  Diagnostics& diagnostics) const {
  std::vector<bool> held(stems.size());
  std::set<std::string> groups;
  std::vector<std::string> unmatched;
  for (std::size_t i = 0; i < stems.size(); ++i) {
    const std::optional<std::string> group = group_by_ ? group_by_->find(stems[i]) : stems[i];
    if (!group) {
      unmatched.push_back(stems[i]);
      continue;
    }
    if (group_by_) groups.insert(*group);
    held[i] = unit_fraction(stable_hash(*group)) < fraction_;
  }
  if (!unmatched.empty()) {
    diagnostics.problems.push_back(
        fmt::format(R"({} does not match {}, such as "{}"; widen it, or exclude those)", where_,
                    counted(std::ssize(unmatched), "name"), unmatched.front()));
  }
  const Index count = std::count(held.begin(), held.end(), true);
  if ((count == 0 || count == std::ssize(stems)) && diagnostics.problems.empty()) {
    diagnostics.problems.push_back(fmt::format(
        "data.valid_fraction = {} leaves none of the {} for {}; change it, or give [data.valid]",
        fraction_,
        group_by_ ? counted(std::ssize(groups), "group") : counted(std::ssize(stems), noun),
        count == 0 ? "validation" : "training"));
  }
  return held;
}

}  // namespace tutti::data
