// Audio that waits on the disk until all of it has come.
#pragma once

#include "core/descriptor.h"
#include "data/audio/track.h"

namespace tutti::data {

/// Its file is in TMPDIR, and has no name, so nothing can leave it behind.
class Spool {
 public:
  Spool(Index rate, Index channels);

  void add(const Channels& frames);
  /// What has been added so far.
  const Track& track() const { return track_; }

 private:
  std::shared_ptr<const Descriptor> file_;
  Track track_;
};

}  // namespace tutti::data
