// Where one replica's time goes. It waits for the device after every operation, so on a GPU the
// parts add up to more than a step takes otherwise.
#pragma once

#include <string>
#include <unordered_map>

#include "core/duration.h"
#include "engine/distributed/collectives.h"
#include "graph/execution.h"

namespace tutti::engine {

class Profile final : public StepWatcher {
 public:
  struct Entry {
    std::string operation;
    /// "forward" or "backward"; empty for the engine's own work.
    std::string pass;
    /// Such as "at encoder.0.0.weight"; may be empty.
    std::string place;
    double seconds = 0;
    double flops = 0;
  };

  void before(const Execution& /*execution*/, Index /*step*/) override {}
  void after(const Execution& execution, Index step) override;
  /// Waits for `stream`, and records the time since the last entry. `work` must be a literal.
  void record(Stream& stream, const char* work);
  /// The same for a queued sum, which only its communicator may wait for.
  void record_all_reduce(Collectives& collectives, const char* work);

  /// Forgets the times so far.
  void restart();
  /// In the order of a step.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  Entry& lap(Stream& stream, const void* key);

  std::vector<Entry> entries_;
  std::unordered_map<const void*, std::size_t> places_;
  Stopwatch watch_;
};

}  // namespace tutti::engine
