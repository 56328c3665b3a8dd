// A few fixed validation examples as one model treats them, encoded and ready to be shown.
#pragma once

#include <array>

#include "evaluate/scoring.h"
#include "report/samples/class_pictures.h"

namespace tutti::report {

/// Pictures are small, so a classifier shows more of them.
constexpr Index kMaxGalleryItems = 12;
inline constexpr std::array kPanelNames{"noisy", "enhanced", "clean",
                                        "image", "truth",    "predicted"};

struct Panel {
  /// One of `kPanelNames`.
  std::string name;
  data::ImageSize size;
  std::string png;
  /// Empty for images.
  std::string wav;
};

struct GalleryItem {
  std::string path;
  /// Of the whole file. When classifying, `label` and `predicted` are class numbers.
  Metrics metrics;
  /// Of the excerpt; zero for images.
  data::AudioInfo audio;
  std::vector<Panel> panels;
};

struct Gallery {
  Index step = 0;
  std::vector<GalleryItem> items;
  std::vector<std::string> classes;
  /// The classes above 0 that the masks show.
  std::vector<Index> legend;
  /// Over the whole validation.
  std::vector<evaluate::Confusion> confusion;
  /// Likewise, for audio: the scores of the unprocessed input.
  Metrics input;
};

/// `evaluator` holds the model of `step`, and `scores` what its validation measured.
Gallery make_gallery(Index step, const evaluate::Scoring& scoring, std::span<const double> scores,
                     Evaluator& evaluator);

}  // namespace tutti::report
