#include "report/html/gallery_html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/image/io/image_file.h"
#include "report/html/markup.h"
#include "report/samples/colours.h"
#include "report/samples/spectrogram.h"

namespace tutti::report {
namespace {

std::string class_html(const Gallery& gallery, Index number) {
  return number >= 0 && number < std::ssize(gallery.classes) ? html_text(gallery.classes[number])
                                                             : fmt::format("class {}", number);
}

std::string panel_image_html(const Panel& panel) {
  return fmt::format(R"(<img alt="{}" width="{}" height="{}" src="{}">)", panel.name,
                     panel.size.width, panel.size.height, data_uri("image/png", panel.png));
}

std::string file_name_html(const GalleryItem& shown) {
  return fmt::format(R"(<span title="{}">{}</span>)", html_text(shown.path),
                     html_text(Path(shown.path).filename().string()));
}

std::string panel_html(const Panel& panel, const data::AudioInfo& audio) {
  if (panel.wav.empty()) return panel_image_html(panel);
  const auto rate = static_cast<double>(audio.rate);
  const double seconds = static_cast<double>(audio.frames) / rate;
  return fmt::format(
      R"(<div class="spectrogram"><div class="hertz"><span>{:g} kHz</span><span>{:g}</span>)"
      R"(<span>0</span></div>{}<div class="seconds"><span>0</span><span>{:.2g}</span>)"
      R"(<span>{:.2g} s</span></div></div><audio controls aria-label="{}" src="{}"></audio>)",
      rate / 2000, rate / 4000, panel_image_html(panel), seconds / 2, seconds, panel.name,
      data_uri("audio/wav", panel.wav));
}

std::string compared_html(const GalleryItem& shown) {
  std::string html = fmt::format(R"(<div class="card"><h3>{}</h3><p>)", file_name_html(shown));
  for (const Metric& metric : shown.metrics) {
    if (metric.name.find('.') != std::string::npos) continue;
    html += fmt::format(R"(<span class="score">{} <b>{}</b>{}</span> )", html_text(metric.name),
                        html_number(metric.value), input_html(shown.metrics, metric.name));
  }
  html += shown.audio.rate > 0 ? R"(</p><div class="panels">)" : R"(</p><div class="masks">)";
  for (const Panel& panel : shown.panels) {
    html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", panel.name,
                        panel_html(panel, shown.audio));
  }
  return html + "</div></div>\n";
}

std::string classified_html(const Gallery& gallery) {
  std::string html = R"(<div class="classified">)";
  for (const GalleryItem& shown : gallery.items) {
    const Index label = std::lround(value_of(shown.metrics, "label").value_or(-1));
    const Index predicted = std::lround(value_of(shown.metrics, "predicted").value_or(-1));
    html += fmt::format(R"(<figure class="card">{}<figcaption>{}<br><b class="{}">{} {}</b><br>)"
                        "<small>{}</small></figcaption></figure>\n",
                        panel_image_html(shown.panels.at(0)), class_html(gallery, label),
                        label == predicted ? "good" : "bad", label == predicted ? "✓" : "✗",
                        class_html(gallery, predicted), file_name_html(shown));
  }
  return html + "</div>\n";
}

std::string heat_scale_html(std::string_view low, std::string_view high) {
  std::string stops;
  for (int i = 0; i <= 4; ++i) stops += fmt::format(",{}", css_colour(heat_colour(i / 4.0)));
  return fmt::format(
      R"html(<span class="score">{} <i class="scale" style="background:linear-gradient(90deg{})"></i> {}</span>)html",
      low, stops, high);
}

std::string mask_legend_html(const Gallery& gallery) {
  std::string html;
  for (const Index number : gallery.legend) {
    html += fmt::format(
        R"(<span class="score"><i class="swatch" style="background:{}"></i> {}</span> )",
        css_colour(class_colour(number)), class_html(gallery, number));
  }
  return html + "Class 0 has no colour, and pixels that are not scored are hatched.";
}

std::string matrix_html(const Gallery& gallery) {
  const Index classes = std::ssize(gallery.classes);
  const std::vector<Index> totals = row_totals(gallery.confusion, classes);
  std::vector<std::string> cells(classes * classes, "<td></td>");
  for (const evaluate::Confusion& cell : gallery.confusion) {
    const double share = static_cast<double>(cell.count) / static_cast<double>(totals[cell.truth]);
    cells[cell.truth * classes + cell.predicted] =
        fmt::format(R"html(<td title="{:.1f}%" style="background:rgba({},{:.2f})">{}</td>)html",
                    100 * share, cell.truth == cell.predicted ? "50,130,230" : "235,90,50",
                    0.65 * std::sqrt(share), cell.count);
  }
  std::string html = R"(<div class="card wide"><table class="matrix"><tr><td></td>)";
  for (Index column = 0; column < classes; ++column) {
    html += fmt::format(R"(<th scope="col"><span>{}</span></th>)", class_html(gallery, column));
  }
  for (Index row = 0; row < classes; ++row) {
    html += fmt::format("</tr>\n<tr><th scope=\"row\">{}</th>", class_html(gallery, row));
    for (Index column = 0; column < classes; ++column) html += cells[row * classes + column];
  }
  return html + "</tr></table></div>\n";
}

std::string mistakes_html(const Gallery& gallery) {
  constexpr std::size_t kMaxMistakes = 15;
  std::vector<evaluate::Confusion> mistakes = gallery.confusion;
  std::erase_if(mistakes,
                [](const evaluate::Confusion& cell) { return cell.truth == cell.predicted; });
  std::ranges::stable_sort(mistakes, std::greater(), &evaluate::Confusion::count);
  mistakes.resize(std::min(mistakes.size(), kMaxMistakes));
  std::string rows;
  for (const evaluate::Confusion& cell : mistakes) {
    rows +=
        fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n", class_html(gallery, cell.truth),
                    class_html(gallery, cell.predicted), cell.count);
  }
  const data::Image picture = confusion_picture(gallery.confusion, std::ssize(gallery.classes));
  return fmt::format(
      R"(<div class="card panels"><figure>{}<figcaption>{}</figcaption></figure><div>)"
      R"(<table class="list"><tr><th>True</th><th>Taken for</th><th>Times</th></tr>{})"
      "</table></div></div>\n",
      panel_image_html({"confusion matrix", picture.size, data::encode_png(picture)}),
      heat_scale_html("none", "all of a row"), rows);
}

}  // namespace

std::string items_html(const Gallery& gallery) {
  const GalleryItem& first = gallery.items.at(0);
  std::string html = fmt::format(
      R"(<h2>Validation examples</h2><p class="note">By the model of step {}. )", gallery.step);
  if (first.panels.size() == 1) {
    return html + "The true class is above the predicted one.</p>\n" + classified_html(gallery);
  }
  html += first.audio.rate > 0
              ? "Scores cover the whole file. Each row has one colour scale, from the peak of its "
                "noisy and clean sound: " +
                    heat_scale_html(fmt::format("−{} dB", kSpectrogramRange), "0 dB")
              : mask_legend_html(gallery);
  html += "</p>\n";
  for (const GalleryItem& shown : gallery.items) html += compared_html(shown);
  return html;
}

std::string confusion_html(const Gallery& gallery) {
  constexpr std::size_t kMaxTableClasses = 30;
  if (gallery.confusion.empty()) return "";
  return fmt::format(
      R"(<h2>Confusion matrix</h2><p class="note">By the model of step {}, over all validation )"
      "images. Rows are true classes, and columns predicted ones.</p>\n{}",
      gallery.step,
      gallery.classes.size() <= kMaxTableClasses ? matrix_html(gallery) : mistakes_html(gallery));
}

}  // namespace tutti::report
