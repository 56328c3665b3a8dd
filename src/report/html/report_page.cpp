#include "report/html/report_page.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/duration.h"
#include "core/terminal.h"
#include "metrics/audio_scores.h"
#include "report/html/chart.h"
#include "report/html/gallery_html.h"
#include "report/html/markup.h"
#include "report/html/page_style.h"
#include "report/json_metrics.h"
#include "report/samples/sample_folder.h"
#include "run/saved_evaluation.h"

namespace tutti::report {
namespace {

struct RunHistory {
  std::vector<Chart> charts;
  Json best_row = Json::object();
  Json last_row = Json::object();
};

std::string unprefixed(const std::string& key) { return key.substr(key.find('.') + 1); }

void add_to_charts(std::vector<Chart>& charts, const Json& row) {
  for (const auto& item : row.items()) {
    const bool valid = item.key().starts_with("valid.");
    if (!item.value().is_number() || (!valid && !item.key().starts_with("train."))) continue;
    const std::string name = unprefixed(item.key());
    auto chart = std::ranges::find(charts, name, &Chart::name);
    if (chart == charts.end()) chart = charts.insert(chart, {name});
    (valid ? chart->valid : chart->train)
        .push_back({row["step"].get<double>(), item.value().get<double>()});
  }
}

/// The loss, the scores, the parts of losses, and then what only training has.
int chart_rank(const Chart& chart) {
  if (chart.name == "loss") return 0;
  if (chart.name.find('.') != std::string::npos)
    return chart.name.starts_with("discriminator.") ? 3 : 2;
  return chart.valid.empty() ? 3 : 1;
}

RunHistory read_history(const run::RunFiles& files, Index best_step) {
  RunHistory history;
  files.for_each_row([&](Json row) {
    add_to_charts(history.charts, row);
    if (row["step"] == best_step) history.best_row = row;
    history.last_row = std::move(row);
  });
  std::erase_if(history.charts, [](const Chart& chart) {
    return chart.name == "refused_steps" && !chart.train.empty() && chart.train.back().value == 0;
  });
  std::ranges::stable_sort(history.charts, {}, chart_rank);
  return history;
}

std::string status_html(const Json& status, const Json& last_row, Index step) {
  std::string html = fmt::format(
      R"(<p><b class="status {0}">{0}</b> {1} {2} of {3}, after {4} of training</p>)",
      html_text(status.value("status", "")), status.contains("step") ? "step" : "last logged step",
      step, status.value("steps", Index{0}), duration_text(last_row.value("time.seconds", 0.0)));
  if (status.contains("stopped_early")) {
    html += fmt::format("<p>Stopped early: {}</p>", html_text(status.value("stopped_early", "")));
  }
  if (status.contains("error")) {
    html += fmt::format(R"(<pre class="card bad">{}</pre>)", html_text(status.value("error", "")));
  }
  return html;
}

/// A card for each score, without the parts of losses.
std::string tiles_html(const Metrics& metrics) {
  std::string tiles;
  for (const auto& [name, value] : metrics) {
    if (name.find('.') != std::string::npos) continue;
    tiles += fmt::format(R"(<div class="card"><dt>{}</dt><dd>{}{}</dd></div>)", html_text(name),
                         html_number(value), input_html(metrics, name));
  }
  return fmt::format(R"(<dl class="tiles">{}</dl>)", tiles);
}

std::string best_html(const Json& row, Index best_step, Metrics scores) {
  if (best_step == 0) return "";
  const Metrics valid = metrics_in(row, "valid.");
  const bool validated = !valid.empty();
  scores.insert(scores.end(), valid.begin(), valid.end());
  return fmt::format("<h2>Best model: step {}</h2><p class=\"note\">{}\n", best_step,
                     validated ? "On the validation data.</p>" + tiles_html(scores)
                               : "Without validation data, the latest is the best.</p>");
}

/// What `evaluate` has saved for the model that is now the best.
std::string tests_html(const run::RunFiles& files) {
  std::string html;
  for (const Path& path : run::evaluation_paths(files, "test")) {
    const std::optional<evaluate::Evaluation> test = run::read_evaluation(path);
    if (!test || !exists(files.best) || test->origin.model != evaluate::fingerprint_of(files.best))
      continue;
    html += fmt::format("<p class=\"note\">On {} from {}.</p>{}\n",
                        counted(std::ssize(test->details.files), "example"),
                        html_text(fmt::format("{}", fmt::join(test->origin.sources, ", "))),
                        tiles_html(test->means));
  }
  return html.empty() ? "" : "<h2>Test scores</h2>" + html;
}

std::string curves_html(const std::vector<Chart>& charts, Index last_step, Index best_step) {
  if (charts.empty()) return "";
  std::string html =
      R"(<h2>Curves</h2><p class="note">A dashed line marks the best model. Where a curve has many )"
      R"(points, it shows their local mean in a band of their range.</p><div class="charts">)";
  for (const Chart& chart : charts) html += chart_html(chart, last_step, best_step);
  return html + "</div>\n";
}

std::string machine_html(const Json& status) {
  const auto list = [&](const char* key) {
    return html_text(
        fmt::format("{}", fmt::join(status.value(key, std::vector<std::string>()), "; ")));
  };
  return fmt::format(R"(<h2>Machine</h2><dl class="card facts"><dt>Build</dt><dd>{}</dd>)"
                     "<dt>Devices</dt><dd>{}</dd><dt>Libraries</dt><dd>{}</dd></dl>\n",
                     html_text(status.value("build", "")), list("devices"), list("libraries"));
}

}  // namespace

std::string report_page(const run::RunFiles& files, const Json& status) {
  const Index best_step = status.value("best_step", Index{0});
  RunHistory history = read_history(files, best_step);
  const std::optional<Gallery> gallery = read_samples(files.samples);
  const Metrics input = gallery ? gallery->input : Metrics();
  for (Chart& chart : history.charts)
    chart.input = value_of(input, metrics::kInputPrefix + chart.name);
  const Index step = status.value("step", history.last_row.value("step", Index{0}));
  std::string html = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:">
<title>{0} · tutti</title><style>{1}</style></head>
<body><h1>{0}</h1>
)",
      html_text(canonical(files.folder).filename().string()), kPageStyle);
  html += status_html(status, history.last_row, step);
  const bool audio = gallery && gallery->items.front().audio.rate > 0;
  if (gallery && audio) html += items_html(*gallery);
  html += best_html(history.best_row, best_step, input);
  html += tests_html(files);
  html += curves_html(history.charts, std::max(step, best_step), best_step);
  if (gallery && !audio) {
    html += confusion_html(*gallery);
    html += items_html(*gallery);
  }
  html += fmt::format("<h2>Recipe</h2><pre class=\"card\">{}</pre>\n",
                      html_text(run::text_if_any(files.recipe)));
  return html + machine_html(status) + "</body></html>\n";
}

}  // namespace tutti::report
