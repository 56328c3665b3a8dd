#include "evaluate/evaluation.h"

#include "core/json.h"
#include "core/random.h"
#include "data/corpus/data_manifest.h"
#include "weights/builtin.h"

namespace tutti::evaluate {
namespace {

/// A whole matrix grows with the square of the classes.
constexpr std::size_t kMaxMatrixClasses = 256;

}  // namespace

void Evaluation::add(const std::vector<Metrics>& examples) {
  for (std::size_t i = 0; i < examples.size(); ++i) {
    Metrics& own = details.files[i].metrics;
    own.insert(own.end(), examples[i].begin(), examples[i].end());
  }
  for (Metric& mean : mean_of(examples)) means.push_back(std::move(mean));
}

std::string Evaluation::text() const {
  Json json = with_metrics({{"split", split}, {"examples", details.files.size()}}, means);
  if (!details.classes.empty()) json["classes"] = details.classes;
  if (const auto matrix = details.confusion_matrix(kMaxMatrixClasses); !matrix.empty())
    json["confusion"] = matrix;
  for (const Confusion& cell : details.confusion)
    json["confusion_cells"].push_back({cell.truth, cell.predicted, cell.count});
  json["origin"] = {{"model", origin.model},
                    {"data", origin.data},
                    {"sources", origin.sources},
                    {"settings", origin.settings},
                    {"external", origin.external}};
  Json files = Json::array();
  for (const auto& [path, metrics] : details.files) {
    files.push_back(with_metrics({{"path", path}}, metrics));
  }
  json["per_file"] = std::move(files);
  return to_text(json, 2);
}

std::string fingerprint_of(const Path& model) {
  if (weights::is_builtin(model))
    return fmt::format("{:016x}", stable_hash(weights::builtin_bytes(model)));
  return data::DataManifest({{"model", model}}, {}).fingerprint();
}

std::string fingerprint_of(const ScoreDetails& images) {
  std::vector<data::DataFile> files;
  const auto add = [&](const Path& path, const Metrics& metrics) {
    // An image in an IDX file has only a name.
    const bool own_file = is_regular_file(path);
    files.push_back({fmt::format("{} {}", own_file ? "" : path.filename().string(),
                                 value_of(metrics, "label").value_or(0)),
                     own_file ? path.string() : ""});
  };
  for (const auto& [origin, metrics] : images.files) {
    const std::size_t mask = origin.find(" and /");
    add(origin.substr(0, mask), metrics);
    if (mask != std::string::npos) add(origin.substr(origin.find('/', mask)), metrics);
  }
  return data::DataManifest(files, {}).fingerprint();
}

}  // namespace tutti::evaluate
