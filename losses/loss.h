// What every loss provides.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tutti::losses {

struct LossTerm {
  /// Empty for a loss of one term, which goes by the loss's own name.
  std::string name;
  double weight = 1;
  /// Whether it is the same for an estimate that is upside down.
  bool phase_blind = false;
};

class Loss {
 public:
  virtual ~Loss() = default;

  virtual std::vector<LossTerm> terms() const = 0;

  /// Gives the unweighted terms over the global batch, as doubles [1, terms]. Only the estimate
  /// gets a gradient. Either both are waveforms [examples, time, channels], or they are logits and
  /// a class number for each row of those, which is negative where nothing is to be scored.
  /// The rate is for a loss that speaks of frequencies; 0 is unknown.
  virtual Value build(Value estimate, Value reference, Index sample_rate) const = 0;

  /// Shorter signals are zero-padded when scored, and refused as training segments.
  virtual Index shortest_signal() const { return 1; }

  /// Whether an estimate of pure silence still gets a gradient.
  virtual bool moves_silence() const { return true; }

  /// For a loss that leaves the estimate's level open: one of a single term that holds it there.
  /// Training adds that to the gradient.
  virtual std::shared_ptr<const Loss> level_anchor() const { return nullptr; }

  /// Whether it must see two channels at once.
  virtual bool needs_stereo() const { return false; }
};

}  // namespace tutti::losses
