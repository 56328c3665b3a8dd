#include "engine/cost/profile.h"

#include <utility>

#include "graph/inspection.h"

namespace tutti::engine {

void Profile::after(const Execution& execution, Index step) {
  const Step& ran = execution.plan().steps[step];
  Entry& entry = lap(execution.stream(), &ran);
  entry.flops += ran.flops;
  if (!entry.operation.empty()) return;
  const Graph& graph = *execution.plan().graph;
  entry.operation = name_of(graph, ran);
  entry.pass = ran.kind == Step::Kind::Forward ? "forward" : "backward";
  if (ran.kind == Step::Kind::Forward || ran.kind == Step::Kind::Backward) {
    entry.place = landmark(graph, ran.index);
  }
}

void Profile::record(Stream& stream, const char* work) { lap(stream, work).operation = work; }

void Profile::record_all_reduce(Collectives& collectives, const char* work) {
  collectives.read({}, "a sum that is being timed");
  record(collectives.stream(), work);
}

void Profile::restart() {
  for (Entry& entry : entries_) entry.seconds = entry.flops = 0;
  watch_ = {};
}

Profile::Entry& Profile::lap(Stream& stream, const void* key) {
  stream.read(nullptr, nullptr, 0);
  const auto [place, is_new] = places_.try_emplace(key, entries_.size());
  Entry& entry = is_new ? entries_.emplace_back() : entries_[place->second];
  entry.seconds += std::exchange(watch_, {}).seconds();
  return entry;
}

}  // namespace tutti::engine
