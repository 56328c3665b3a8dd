#include "report/compare/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/terminal.h"
#include "metrics/audio_scores.h"
#include "metrics/class_scores.h"
#include "report/compare/run_differences.h"

namespace tutti::report {
namespace {

using Group = std::vector<const RunScores*>;

bool has_text(const std::vector<std::string>& texts, const std::string& text) {
  return std::ranges::count(texts, text) > 0;
}

bool is_usual(const std::string& metric, const RunScores& run) {
  const auto among = [&](const auto& scores) {
    return std::ranges::any_of(scores, [&](const auto& score) { return metric == score.name; });
  };
  return metric == "loss" || among(metrics::kAudioScores) ||
         among(metrics::classification_scores({})) || among(metrics::overlap_scores({})) ||
         run.external.contains(metric);
}

std::vector<std::string> choose_metrics(const std::vector<RunScores>& runs,
                                        const std::vector<std::string>& wanted) {
  std::vector<std::string> all;
  std::vector<std::string> usual;
  for (const RunScores& run : runs) {
    for (const auto& [name, value] : run.metrics) {
      if (has_text(all, name) || name.starts_with(metrics::kInputPrefix)) continue;
      all.push_back(name);
      if (is_usual(name, run)) usual.push_back(name);
    }
  }
  for (const std::string& name : wanted) {
    if (has_text(all, name)) continue;
    throw InputError("no run has the metric {}; there are {}", name, fmt::join(all, ", "));
  }
  return wanted.empty() ? usual : wanted;
}

template <class Alike>
std::vector<Group> group_runs(const std::vector<RunScores>& runs, Alike alike) {
  std::vector<Group> groups;
  for (const RunScores& run : runs) {
    const auto own =
        std::ranges::find_if(groups, [&](const Group& group) { return alike(*group[0], run); });
    (own != groups.end() ? *own : groups.emplace_back()).push_back(&run);
  }
  return groups;
}

/// Such as "runs/l1-*".
std::string name_of(const Group& group) {
  const std::vector<std::string_view> first = characters(group[0]->folder);
  Index start = std::ssize(first);
  Index shortest = start;
  Index end = start;
  for (const RunScores* run : group) {
    const std::vector<std::string_view> own = characters(run->folder);
    start = std::min(start, std::ranges::mismatch(first, own).in1 - first.begin());
    end =
        std::min(end, std::mismatch(first.rbegin(), first.rend(), own.rbegin(), own.rend()).first -
                          first.rbegin());
    shortest = std::min(shortest, std::ssize(own));
  }
  if (std::ranges::all_of(group,
                          [&](const RunScores* run) { return run->folder == group[0]->folder; }))
    return group[0]->folder;
  return fmt::format("{}*{}", fmt::join(std::span(first).first(start), ""),
                     fmt::join(std::span(first).last(std::min(end, shortest - start)), ""));
}

Comparison::Cell cell_of(const Group& group, const std::string& metric) {
  std::vector<double> values;
  for (const RunScores* run : group) {
    if (const auto value = value_of(run->metrics, metric)) values.push_back(*value);
  }
  if (values.empty()) return {};
  if (values.size() < group.size()) {
    warn(fmt::format("{} of {} is over only {} of its {} runs", metric, name_of(group),
                     values.size(), group.size()));
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, count > 1 ? std::optional(std::sqrt(squares / (count - 1))) : std::nullopt};
}

/// One for each set of data.
void add_input_rows(const std::vector<RunScores>& runs, Comparison& comparison) {
  const std::vector<Group> groups =
      group_runs(runs, [](const RunScores& a, const RunScores& b) { return a.data == b.data; });
  for (const Group& group : groups) {
    Comparison::Row row{groups.size() > 1 ? "input of " + group[0]->folder : "unprocessed input"};
    row.settings.resize(comparison.keys.size());
    for (const std::string& metric : comparison.metrics) {
      std::optional<double>& known = row.cells.emplace_back().mean;
      for (const RunScores* run : group) {
        if (!known) known = value_of(run->metrics, metrics::kInputPrefix + metric);
      }
    }
    if (std::ranges::any_of(row.cells, [](const auto& cell) { return cell.mean.has_value(); })) {
      comparison.rows.push_back(std::move(row));
    }
  }
}

void warn_of_repeats(const Group& group, const std::vector<std::string>& over) {
  std::map<std::string, std::string> seen;
  for (const RunScores* run : group) {
    std::string values;
    for (const std::string& key : over) values += setting_of(*run, key) + "\n";
    if (const auto [earlier, fresh] = seen.emplace(values, run->folder); !fresh) {
      warn(fmt::format("{} and {} have the same {}, which understates the deviation",
                       earlier->second, run->folder, fmt::join(over, " and ")));
    }
  }
}

}  // namespace

Comparison compare(const std::vector<RunScores>& runs, const ComparisonOptions& options) {
  for (const std::string& key : options.over) {
    const auto has_key = [&](const RunScores& run) { return run.settings.contains(key); };
    if (std::ranges::any_of(runs, has_key)) continue;
    throw InputError("--over {} is not a key of any run's recipe; the usual one is seed", key);
  }
  check_comparable(runs);
  std::vector<RunScores> pooled = runs;
  for (RunScores& run : pooled) {
    for (const std::string& key : options.over) run.settings.erase(key);
  }
  Comparison comparison{!options.over.empty(), differing_keys(pooled),
                        choose_metrics(runs, options.metrics)};
  add_input_rows(runs, comparison);

  const auto alike = [&](const RunScores& a, const RunScores& b) {
    return comparison.pooled && a.data == b.data &&
           std::ranges::all_of(comparison.keys, [&](const std::string& key) {
             return setting_of(a, key) == setting_of(b, key);
           });
  };
  for (const Group& group : group_runs(runs, alike)) {
    warn_of_repeats(group, options.over);
    Comparison::Row& row = comparison.rows.emplace_back(Comparison::Row{name_of(group)});
    for (const RunScores* run : group) row.runs.push_back(run->folder);
    for (const std::string& key : comparison.keys)
      row.settings.push_back(setting_of(*group[0], key));
    for (const std::string& metric : comparison.metrics)
      row.cells.push_back(cell_of(group, metric));
  }
  return comparison;
}

}  // namespace tutti::report
