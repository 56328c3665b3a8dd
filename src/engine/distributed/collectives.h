// One replica's all-reduces, all-gathers and barriers with the others. Each has a name for the
// watchdog, and a checksum, so that a link can neither hang nor corrupt without a word.
#pragma once

#include <vector>

#include "device/communicator.h"

namespace tutti::engine {

using Words = std::vector<std::int64_t>;

/// Queues the addition of `bytes` at `data` into kChecksumLanes words. Both are on the device.
void queue_checksum(Stream& stream, const void* data, Index bytes, std::int64_t* lanes);

class Collectives {
 public:
  /// `names` are those of all replicas, by rank.
  Collectives(const Placement& placement, const std::vector<std::string>& names);

  int rank() const { return communicator_.rank(); }
  int size() const { return communicator_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  /// Where the sums run.
  Stream& stream() { return *stream_; }
  /// Where those run that nothing needs before the end of the step.
  Stream& aside() { return *aside_; }

  /// Connects to the others, and tests the links with sums of known answers.
  void connect();
  void disconnect();
  /// Waits for the other replicas of this process only.
  void thread_barrier(const char* name);

  /// On the device: where queued sums add the checksums of what this replica sends and receives.
  /// The first must itself be summed, after which the two are equal.
  struct Checksums {
    std::int64_t* sent = nullptr;
    std::int64_t* received = nullptr;
  };
  void check_with(Checksums checksums) { checksums_ = checksums; }

  /// For device memory. The first `unchecked` values are left out of the checksums.
  void queue_all_reduce(std::span<std::int64_t> values, const char* name, Index unchecked = 0);
  /// The same on `aside()`, for which `stream()` must wait before the checksums are summed.
  void queue_all_reduce_aside(std::span<std::int64_t> values, const char* name);
  /// Waits for the queued sums, and reads from the device.
  Words read(std::span<const std::int64_t> values, const char* name);
  [[noreturn]] void corrupted(std::string_view name) const;

  // For host memory.
  Words all_reduce(Words values, const char* name);
  /// Those of all replicas, one after another.
  Words all_gather(const Words& own, const char* name);
  /// Waits for all replicas.
  void barrier(const char* name) { all_reduce({}, name); }

  /// Given one value of each replica: "replica 1 (cuda:1) differs from the other 3".
  std::string dissent(const Words& values) const;

 private:
  enum class Link { First, Second };

  void queue_all_reduce(std::span<std::int64_t> values, const char* name, Index unchecked,
                        Link link);
  Words unchecked_all_reduce(Words values, const char* name, Link link = Link::First);
  void test_all_reduce(Index piece, Link link);

  Device& device_;
  Communicator& communicator_;
  const std::vector<std::string>& names_;
  /// A member, since freeing it as an exception passes could wait on a dead collective.
  Buffer exchange_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Stream> aside_;
  Checksums checksums_;
};

}  // namespace tutti::engine
