// A few fixed validation examples as one model treats them, encoded and ready to be shown.
#pragma once

#include <array>

#include "report/class_pictures.h"
#include "tasks/scoring.h"

namespace tutti {

/// Pictures are small, so a classifier shows more of them.
constexpr Index kMaxExhibits = 12;
inline constexpr std::array kPanelNames{"noisy", "enhanced", "clean",
                                        "image", "truth",    "predicted"};

struct Panel {
  /// One of `kPanelNames`.
  std::string name;
  ImageSize size;
  std::string png;
  /// Empty for images.
  std::string wav;
};

struct Exhibit {
  std::string path;
  /// Of the whole file. When classifying, `label` and `predicted` are class numbers.
  Metrics metrics;
  /// Of the excerpt; zero for images.
  AudioInfo audio;
  std::vector<Panel> panels;
};

struct Gallery {
  Index step = 0;
  std::vector<Exhibit> exhibits;
  std::vector<std::string> classes;
  /// The classes above 0 that the masks show.
  std::vector<Index> legend;
  /// Over the whole validation.
  std::vector<Confusion> confusion;
};

/// `evaluator` holds the model of `step`, and `table` what its validation measured.
Gallery make_gallery(Index step, const Scoring& scoring, std::span<const double> table,
                     Evaluator& evaluator);

}  // namespace tutti
