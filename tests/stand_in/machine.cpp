#include "machine.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "cpu/cpu_device.h"

namespace tutti::stand_in {
namespace {

std::recursive_mutex& machine_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

void require(bool kept, std::string_view rule) {
  if (kept) return;
  fmt::print(stderr, "stand-in: broken rule: {}\n", rule);
  std::abort();
}

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

Machine::Machine(const char* call) : lock_(machine_mutex()) {
  static State state;
  state_ = &state;
  if (call != nullptr) ++state.calls[call];
}

const Allocation* Machine::allocation_at(const void* address, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(address);
  auto entry = state_->allocations.upper_bound(first);
  if (entry == state_->allocations.begin()) return nullptr;
  --entry;
  const std::size_t offset = first - entry->first;
  return offset + bytes <= entry->second.bytes ? &entry->second : nullptr;
}

void Machine::require_on_gpu(const void* address, std::size_t bytes, int gpu) const {
  const Allocation* allocation = allocation_at(address, bytes);
  require(allocation != nullptr && allocation->gpu == gpu,
          "memory must lie within an allocation on the GPU that uses it");
}

void Machine::require_quiet(std::string_view call) const {
  require(!this_thread().capturing, fmt::format("{} is illegal during capture", call));
  require(state_->collectives_in_flight == 0,
          fmt::format("{} can deadlock with a collective in flight", call));
}

void Machine::enqueue(cudaStream_t stream, const std::function<void()>& work) {
  if (stream == nullptr)
    return require(false, "the legacy stream does not order with tutti's streams");
  require(stream->gpu == this_thread().gpu, "a stream is used from the wrong device");
  require(this_thread().capturing == (stream->capture != nullptr),
          "a capturing thread must use captured streams alone");
  if (stream->capture != nullptr) return stream->capture->lanes[stream->lane].push_back({work});
  stream->queue.emplace_back([work] {
    work();
    return true;
  });
}

bool Machine::advance(cudaStream_t stream, std::size_t count) {
  cpu::CpuDevice().enter();
  for (; stream->ended < count; ++stream->ended) {
    if (!stream->queue.front()()) return false;
    stream->queue.pop_front();
  }
  return true;
}

int gpu_count() {
  const char* count = std::getenv("TUTTI_STAND_IN_GPUS");
  return count != nullptr ? std::stoi(count) : 3;
}

bool fault(std::string_view name) {
  const char* wanted = std::getenv("TUTTI_STAND_IN_FAULT");
  return wanted != nullptr && wanted == name;
}

void poison(void* memory, std::size_t bytes) {
  if (bytes > 0) std::memset(memory, 0xff, bytes);
}

float round_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

}  // namespace tutti::stand_in
