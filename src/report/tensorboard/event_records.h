// TensorBoard's file format: Event messages, each in a record with its length and checksums.
#pragma once

#include <istream>

#include "core/json.h"
#include "report/samples/gallery.h"

namespace tutti::report {

/// What opens a file. It tells a running TensorBoard to forget `first_step` and all after it.
std::string opening_records(Index first_step);

/// A row of the log. "train.stft.convergence" is tagged "train/stft.convergence".
std::string scalar_record(const Json& row);

/// What the model has no part in is left out, unless `with_inputs`.
std::string media_record(const Gallery& gallery, bool with_inputs);

struct EventRecord {
  enum class Kind { Opening, Scalars, Media };
  Kind kind = Kind::Opening;
  Index step = 0;
  Index bytes = 0;
};

/// Gives nothing at the end, and for a record that is cut short or damaged.
std::optional<EventRecord> read_record(std::istream& file);

}  // namespace tutti::report
