#include "report/html/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "report/html/markup.h"

namespace tutti::report {
namespace {

// The plot, in a picture of 360 by 220.
constexpr double kPlotLeft = 54;
constexpr double kPlotRight = 342;
constexpr double kPlotTop = 10;
constexpr double kPlotBottom = 184;

struct ChartAxis {
  /// On a logarithmic axis, these three are exponents.
  double low;
  double high;
  double tick;
  bool logarithmic;
  double from;
  double to;

  double place(double value) const {
    return std::lerp(from, to, ((logarithmic ? std::log10(value) : value) - low) / (high - low));
  }

  std::vector<double> ticks() const {
    std::vector<double> values(static_cast<std::size_t>((high - low) / tick + 1.001));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = (std::round(low / tick) + static_cast<double>(i)) * tick;
      values[i] = logarithmic ? std::pow(10, value) : value;
    }
    return values;
  }
};

/// 1, 2 or 5 times a power of ten, which cuts `span` into at most five.
double round_tick(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5.001 * factor * unit >= span) return factor * unit;
  }
  return 10 * unit;
}

ChartAxis value_axis(const Chart& chart) {
  double low = chart.input.value_or(INFINITY);
  double high = chart.input.value_or(-INFINITY);
  for (const auto* curve : {&chart.train, &chart.valid}) {
    for (const CurvePoint& point : *curve) {
      low = std::min(low, point.value);
      high = std::max(high, point.value);
    }
  }
  // A schedule is known by its shape on a linear axis.
  const bool logarithmic = low > 0 && high > 50 * low && chart.name != "lr";
  if (logarithmic) {
    low = std::log10(low);
    high = std::log10(high);
  } else if (high - low <= 1e-4 * std::abs(high)) {
    const double margin = high == 0 ? 1 : std::abs(high) / 10;
    low -= margin;
    high += margin;
  }
  const double tick = logarithmic ? std::ceil((high - low) / 5) : round_tick(high - low);
  return {std::floor(low / tick + 1e-6) * tick,
          std::ceil(high / tick - 1e-6) * tick,
          tick,
          logarithmic,
          kPlotBottom,
          kPlotTop};
}

std::string step_label(double step) {
  if (step >= 1e6) return fmt::format("{:g}M", step / 1e6);
  return step >= 1e4 ? fmt::format("{:g}k", step / 1e3) : fmt::format("{:g}", step);
}

std::string axes_svg(const ChartAxis& x, const ChartAxis& y) {
  std::string svg;
  for (const double value : y.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                       R"(<text class="y" x="{3}" y="{1:.1f}">{4:g}</text>)",
                       kPlotLeft, y.place(value), kPlotRight, kPlotLeft - 6, value);
  }
  for (const double step : x.ticks()) {
    svg +=
        fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/>)"
                    R"(<text x="{0:.1f}" y="{3}">{4}</text>)",
                    x.place(step), kPlotTop, kPlotBottom + 4, kPlotBottom + 17, step_label(step));
  }
  return svg + fmt::format(R"(<text x="{}" y="216">step</text>)", (kPlotLeft + kPlotRight) / 2);
}

std::string curve_svg(std::span<const CurvePoint> points, const char* kind, const ChartAxis& x,
                      const ChartAxis& y) {
  constexpr Index kMaxPoints = 200;
  constexpr Index kMaxDots = 30;
  const Index count = std::min(std::ssize(points), kMaxPoints);
  const auto pair = [&](double step, double value) {
    return fmt::format("{:.1f},{:.1f} ", x.place(step), y.place(value));
  };
  std::string line;
  std::string upper;
  std::string lower;
  std::string dots;
  for (Index i = 0; i < count; ++i) {
    const Range range = Range{0, std::ssize(points)}.piece(i, count);
    const auto piece = points.subspan(range.first, range.count);
    CurvePoint mean{};
    for (const CurvePoint& point : piece) {
      mean.step += point.step / static_cast<double>(range.count);
      mean.value += point.value / static_cast<double>(range.count);
    }
    const auto extremes = std::ranges::minmax(piece, {}, &CurvePoint::value);
    line += pair(mean.step, mean.value);
    upper += pair(mean.step, extremes.max.value);
    lower.insert(0, pair(mean.step, extremes.min.value));
    if (count > kMaxDots) continue;
    dots +=
        fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>step {}: {}</title></circle>)",
                    x.place(mean.step), y.place(mean.value), mean.step, html_number(mean.value));
  }
  const std::string band =
      count < std::ssize(points) ? fmt::format(R"(<polygon points="{}{}"/>)", upper, lower) : "";
  return fmt::format(R"(<g class="{}">{}<polyline points="{}"/>{}</g>)", kind, band, line, dots);
}

}  // namespace

std::string chart_html(const Chart& chart, Index last_step, Index best_step) {
  const auto steps = static_cast<double>(std::max<Index>(last_step, 1));
  const ChartAxis x{0, steps, std::max(1.0, round_tick(steps)), false, kPlotLeft, kPlotRight};
  const ChartAxis y = value_axis(chart);
  std::string svg = axes_svg(x, y);
  if (best_step > 0) {
    svg += fmt::format(R"(<path class="best" d="M{:.1f} {}V{}"/>)",
                       x.place(static_cast<double>(best_step)), kPlotTop, kPlotBottom);
  }
  std::string keys;
  for (const auto& [kind, curve] : {std::pair("train", &chart.train), {"valid", &chart.valid}}) {
    if (curve->empty()) continue;
    svg += curve_svg(*curve, kind, x, y);
    keys += fmt::format(R"( <span class="key {0}">{0}</span>)", kind);
  }
  if (chart.input) {
    svg += fmt::format(R"(<path class="input" d="M{} {:.1f}H{}"/>)", kPlotLeft,
                       y.place(*chart.input), kPlotRight);
    keys += R"( <span class="key input">input</span>)";
  }
  return fmt::format(R"(<figure class="card"><figcaption><b>{0}</b>{1}{2}</figcaption>)"
                     R"(<svg viewBox="0 0 360 220" role="img" aria-label="{0}">{3}</svg></figure>)"
                     "\n",
                     html_text(chart.name), y.logarithmic ? " <small>log scale</small>" : "", keys,
                     svg);
}

}  // namespace tutti::report
