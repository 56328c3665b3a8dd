#include "report/compare/comparison_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/json.h"
#include "core/terminal.h"
#include "data/tables/csv_writer.h"

namespace tutti::report {
namespace {

using Line = std::vector<std::string>;
using Escape = std::function<std::string(const std::string&)>;

std::string without_quotes(const std::string& value) {
  const bool text = value.size() > 2 && (value[0] == '"' || value[0] == '\'');
  return text ? value.substr(1, value.size() - 2) : value;
}

/// In braces, since a [ or * that starts a row would be read as part of the line break before it.
std::string latex_text(std::string_view text) {
  static const std::map<char, const char*> kSpelt{
      {'\\', "\\textbackslash{}"}, {'~', "\\textasciitilde{}"}, {'^', "\\textasciicircum{}"},
      {'<', "\\textless{}"},       {'>', "\\textgreater{}"},    {'|', "\\textbar{}"},
      {'"', "\\texttt{\\char34}"}, {'`', "\\textasciigrave{}"}};
  std::string latex;
  for (const char c : printable(text)) {
    if (std::string_view("#$%&_{}").find(c) != std::string_view::npos) latex += '\\';
    if (c == '-' && latex.ends_with('-')) latex += "{}";  // or the two would make a dash
    latex += kSpelt.contains(c) ? kSpelt.at(c) : std::string(1, c);
  }
  return latex.find_first_of("[* ") == 0 ? fmt::format("{{{}}}", latex) : latex;
}

/// The heading and the rows, as far as the first metric.
std::vector<Line> label_lines(const Comparison& comparison, const Escape& escape,
                              const char* blank) {
  std::vector<Line> lines{{escape("run")}};
  for (const std::string& key : comparison.keys) lines[0].push_back(escape(key));
  if (comparison.pooled) lines[0].push_back(escape("runs"));
  for (const Comparison::Row& row : comparison.rows) {
    Line& line = lines.emplace_back(1, escape(row.name));
    for (const std::string& value : row.settings) {
      line.push_back(value.empty() ? blank : escape(without_quotes(value)));
    }
    if (comparison.pooled)
      line.push_back(row.runs.empty() ? blank : std::to_string(row.runs.size()));
  }
  return lines;
}

/// Enough for four digits of the column's largest mean.
int decimals_of(const Comparison& comparison, std::size_t column) {
  double largest = 0;
  for (const Comparison::Row& row : comparison.rows) {
    largest = std::max(largest, std::abs(row.cells[column].mean.value_or(0)));
  }
  return largest == 0 ? 4 : std::clamp(3 - static_cast<int>(std::floor(std::log10(largest))), 0, 9);
}

struct Notation {
  Escape escape;
  const char* blank;
  const char* plus_minus;
  /// On either side of a number.
  const char* maths;
};

std::vector<Line> rounded_lines(const Comparison& comparison, const Notation& notation) {
  std::vector<Line> lines = label_lines(comparison, notation.escape, notation.blank);
  for (std::size_t column = 0; column < comparison.metrics.size(); ++column) {
    lines[0].push_back(notation.escape(comparison.metrics[column]));
    const int decimals = decimals_of(comparison, column);
    for (std::size_t row = 0; row < comparison.rows.size(); ++row) {
      const auto& [mean, deviation] = comparison.rows[row].cells[column];
      const std::string spread =
          deviation ? fmt::format(" {} {:.{}f}", notation.plus_minus, *deviation, decimals) : "";
      lines[row + 1].push_back(
          mean ? fmt::format("{0}{1:.{2}f}{3}{0}", notation.maths, *mean, decimals, spread)
               : notation.blank);
    }
  }
  return lines;
}

std::size_t width_of(const std::string& text) { return display_width(text); }

std::string exact_text(std::optional<double> value) {
  return value ? fmt::format("{}", *value) : "";
}

}  // namespace

std::string as_table(const Comparison& comparison) {
  const std::vector<Line> lines = rounded_lines(comparison, {printable, "-", "±", ""});
  std::vector<std::size_t> widths(lines[0].size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], width_of(line[i]));
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text += line[i];
      text += i + 1 < line.size() ? std::string(widths[i] - width_of(line[i]) + 2, ' ') : "\n";
    }
  }
  return text;
}

std::string as_latex(const Comparison& comparison) {
  const std::vector<Line> lines = rounded_lines(comparison, {latex_text, "--", "\\pm", "$"});
  std::string columns(1 + comparison.keys.size(), 'l');
  columns.resize(lines[0].size(), 'c');
  std::string text = fmt::format("\\begin{{tabular}}{{{}}}\n\\toprule\n", columns);
  for (const Line& line : lines) {
    text += fmt::format("{} \\\\\n", fmt::join(line, " & "));
    if (&line == lines.data()) text += "\\midrule\n";
  }
  return text + "\\bottomrule\n\\end{tabular}\n";
}

std::string as_csv(const Comparison& comparison) {
  std::vector<Line> lines = label_lines(comparison, data::csv_cell, "");
  for (std::size_t column = 0; column < comparison.metrics.size(); ++column) {
    const std::string& name = comparison.metrics[column];
    lines[0].push_back(data::csv_cell(name));
    if (comparison.pooled) lines[0].push_back(data::csv_cell(name + ".deviation"));
    for (std::size_t row = 0; row < comparison.rows.size(); ++row) {
      const Comparison::Cell& cell = comparison.rows[row].cells[column];
      lines[row + 1].push_back(exact_text(cell.mean));
      if (comparison.pooled) lines[row + 1].push_back(exact_text(cell.deviation));
    }
  }
  std::string text;
  for (const Line& line : lines) text += fmt::format("{}\n", fmt::join(line, ","));
  return text;
}

std::string as_json(const Comparison& comparison) {
  Json rows = Json::array();
  for (const Comparison::Row& row : comparison.rows) {
    Json settings = Json::object();
    for (std::size_t i = 0; i < row.settings.size(); ++i) {
      if (!row.settings[i].empty()) settings[comparison.keys[i]] = without_quotes(row.settings[i]);
    }
    Metrics means;
    Metrics deviations;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      means.push_back({comparison.metrics[i], row.cells[i].mean});
      deviations.push_back({comparison.metrics[i], row.cells[i].deviation});
    }
    rows.push_back({{"name", row.name},
                    {"runs", row.runs},
                    {"settings", settings},
                    {"mean", with_metrics(Json::object(), means)},
                    {"deviation", with_metrics(Json::object(), deviations)}});
  }
  return to_text({{"keys", comparison.keys}, {"metrics", comparison.metrics}, {"rows", rows}}, 2);
}

}  // namespace tutti::report
