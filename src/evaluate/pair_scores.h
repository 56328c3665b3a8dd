// What `score` does: it pairs estimates with their references, and scores them on all replicas.
#pragma once

#include "data/audio/clip.h"
#include "engine/distributed/job.h"
#include "evaluate/external_scores.h"
#include "losses/loss_set.h"

namespace tutti::evaluate {

struct ClipPair {
  data::Clip reference;
  data::Clip estimate;
};

/// Two files, or two folders whose files pair by name, or by the part of it that `pair_by` finds
/// unless that is empty. A `rate` of 0 is each reference's own.
std::vector<ClipPair> open_pairs(const std::string& reference_path,
                                 const std::string& estimate_path, const std::string& pair_by,
                                 Index rate);

/// Of a single pair, d loss / d estimate may go to a `file`.
std::vector<Metrics> score_pairs(const std::vector<ClipPair>& pairs, const losses::LossSet& losses,
                                 const engine::OpenReplicas& devices,
                                 const std::optional<Destination>& file);

/// The files in a folder, or a single one, which have no references.
std::vector<data::Clip> open_recordings(const std::string& path, Index rate);

/// For each estimate, the means over its channels. There is a reference for each, or for none.
std::vector<Metrics> score_externally(const std::vector<data::Clip>& references,
                                      const std::vector<data::Clip>& estimates,
                                      const ExternalScores& external);

/// In milliseconds. It warns of them, and of estimates that are upside down or of something else.
std::vector<double> find_delays(const std::vector<ClipPair>& pairs);

}  // namespace tutti::evaluate
