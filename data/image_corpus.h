// The index of a recipe's images: which there are and of what class, but none of their pixels.
#pragma once

#include "data/corpus.h"
#include "data/image_entries.h"

namespace tutti {

struct ImageSplit {
  /// Each label is the name of one of the corpus's classes.
  std::vector<ImageEntry> entries;
  /// For each class, its images; or its pixels in the masks.
  std::vector<Index> class_counts;
};

struct ImageCorpus : Remarks {
  /// The recipe's, with the classes that were found.
  ImageFormat format;
  ImageSplit train;
  ImageSplit valid;
  ImageSplit test;
};

ImageCorpus index_images(const ImageOptions& options, FileIndex& index,
                         Scrutiny scrutiny = Scrutiny::Usual);

}  // namespace tutti
