// A validation that can also say how each file fared, and show it.
#pragma once

#include <variant>

#include "data/audio/io/audio_file.h"
#include "data/image/image.h"
#include "engine/task.h"

namespace tutti::evaluate {

/// A cell of a confusion matrix that is not zero.
struct Confusion {
  Index truth;
  Index predicted;
  Index count;
};

struct ScoreDetails {
  struct File {
    std::string path;
    Metrics metrics;
  };
  /// One for each example.
  std::vector<File> files;
  std::vector<std::string> classes;
  /// When classifying, by rows.
  std::vector<Confusion> confusion;

  /// A row for each true class. Empty beyond `most` classes.
  std::vector<std::vector<Index>> confusion_matrix(std::size_t most) const {
    if (confusion.empty() || classes.size() > most) return {};
    std::vector matrix(classes.size(), std::vector<Index>(classes.size()));
    for (const Confusion& cell : confusion) matrix[cell.truth][cell.predicted] = cell.count;
    return matrix;
  }
};

struct AudioPreview {
  data::Audio noisy;
  data::Audio enhanced;
  data::Audio clean;
};

struct ImagePreview {
  /// From 0 to 1.
  data::Image image;
  /// Class numbers, negative where nothing is scored. When classifying, each has one pixel.
  data::Image truth;
  data::Image predicted;
};

using Preview = std::variant<AudioPreview, ImagePreview>;

class Scoring : public engine::Validation {
 public:
  virtual ScoreDetails details(std::span<const double> scores) const = 0;
  /// `file` counts as in the details.
  virtual Preview preview(Index file, Evaluator& evaluator) const = 0;
};

}  // namespace tutti::evaluate
