// The index of a recipe's images: which there are and of what class, but none of their pixels.
#pragma once

#include "data/audio/corpus.h"
#include "data/image/image_entries.h"

namespace tutti::data {

struct ImageSplit {
  /// Each label is the name of one of the corpus's classes.
  std::vector<ImageEntry> entries;
  /// For each class, its images; or its pixels in the masks.
  std::vector<Index> class_counts;
};

struct ImageCorpus : Diagnostics {
  /// The recipe's, with the classes that were found.
  ImageFormat format;
  ImageSplit train;
  ImageSplit valid;
  ImageSplit test;
};

ImageCorpus index_images(const ImageOptions& options, FileIndex& index,
                         Scrutiny scrutiny = Scrutiny::Usual);

}  // namespace tutti::data
