#include "report/compare/run_differences.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/terminal.h"

namespace tutti::report {
namespace {

/// The runs that have `key` agree on it, and none of the others shares their `type`.
bool goes_with(const std::vector<RunScores>& runs, const std::string& key,
               const std::string& type) {
  std::set<std::string> values;
  std::set<std::string> types;
  for (const RunScores& run : runs) {
    if (!run.settings.contains(key)) continue;
    values.insert(run.settings.at(key));
    types.insert(setting_of(run, type));
  }
  return key != type && values.size() == 1 && std::ranges::none_of(runs, [&](const RunScores& run) {
           return !run.settings.contains(key) && types.contains(setting_of(run, type));
         });
}

bool goes_with_a_type(const std::vector<RunScores>& runs, const std::string& key) {
  for (auto dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
    if (goes_with(runs, key, key.substr(0, dot) + ".type")) return true;
  }
  return false;
}

std::map<std::string, std::string> loss_settings(const RunScores& run) {
  std::map<std::string, std::string> settings = run.settings;
  std::erase_if(settings, [](const auto& setting) { return !setting.first.starts_with("loss."); });
  return settings;
}

void check_scorers(const std::vector<RunScores>& runs) {
  std::map<std::string, std::set<std::string>> commands;
  for (const RunScores& run : runs) {
    for (const auto& [name, command] : run.external) commands[name].insert(command);
  }
  for (const auto& [name, all] : commands) {
    if (all.size() > 1) warn(fmt::format("the runs got {} from different commands", name));
    for (const RunScores& run : runs) {
      if (run.external.contains(name)) continue;
      warn(fmt::format("{} has no {}; evaluate it with that --external", run.folder, name));
    }
  }
}

}  // namespace

std::string setting_of(const RunScores& run, const std::string& key) {
  return run.settings.contains(key) ? run.settings.at(key) : "";
}

std::vector<std::string> differing_keys(const std::vector<RunScores>& runs) {
  std::set<std::string> all;
  for (const RunScores& run : runs) {
    for (const auto& setting : run.settings) all.insert(setting.first);
  }
  std::vector<std::string> keys(all.begin(), all.end());
  std::erase_if(keys, [&](const std::string& key) {
    const auto as_first = [&](const RunScores& run) {
      return setting_of(run, key) == setting_of(runs.front(), key);
    };
    return std::ranges::all_of(runs, as_first) || goes_with_a_type(runs, key);
  });
  return keys;
}

void check_comparable(const std::vector<RunScores>& runs) {
  const RunScores& first = runs.front();
  const auto unlike_in = [&](const auto& part) {
    return std::ranges::find_if(runs, [&](const auto& run) { return part(run) != part(first); });
  };
  const auto task = [](const RunScores& run) { return setting_of(run, "task"); };
  if (const auto other = unlike_in(task); other != runs.end()) {
    throw InputError("{} has the task {} but {} has {}; compare them separately", first.folder,
                     task(first), other->folder, task(*other));
  }
  if (const auto other = unlike_in(loss_settings); other != runs.end()) {
    warn(fmt::format("{} and {} define the loss differently, so their losses cannot be compared",
                     first.folder, other->folder));
  }
  if (const auto other = unlike_in([](const RunScores& run) { return run.data; });
      other != runs.end()) {
    warn(fmt::format("{} and {} were scored on different data, so their scores cannot be compared",
                     first.folder, other->folder));
  }
  check_scorers(runs);
}

}  // namespace tutti::report
