// The runtime's streams and events.
#include <chrono>
#include <thread>
#include <utility>

#include "machine.h"

using namespace tutti::stand_in;

struct CUevent_st {
  int gpu;
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
  /// Recorded in a capture, and so `position` counts the nodes of the stream's lane.
  bool captured = false;

  bool reached() const {
    require(!captured, "an event of a capture means nothing outside it");
    if (stream == nullptr || stream->ended >= position) return true;
    return !Machine()->running_ahead && Machine::advance(stream, position);
  }
};

namespace {

void run_others_ahead(const Machine& machine, cudaStream_t awaited) {
  machine->running_ahead = true;
  for (CUstream_st& other : machine->streams) {
    if (&other != awaited && other.gpu == awaited->gpu && !other.queue.empty()) {
      Machine::advance(&other, other.queued());
    }
  }
  machine->running_ahead = false;
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned int flags) {
  require(flags == cudaStreamNonBlocking, "streams must not order with the legacy stream");
  *pStream = &Machine()->streams.emplace_back(CUstream_st{this_thread().gpu});
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  const Machine machine;
  *pCaptureStatus = stream != nullptr && stream->capture != nullptr ? cudaStreamCaptureStatusActive
                                                                    : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const Machine machine;
  require(!this_thread().capturing, "waiting is illegal during capture");
  const bool busy = stream->queue.size() > 1;
  while (!stream->queue.empty()) {
    if (stream->others_run_early) run_others_ahead(machine, stream);
    if (!Machine::advance(stream, stream->ended + 1)) return cudaErrorNotReady;
  }
  if (busy) stream->others_run_early = !stream->others_run_early;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  {
    const Machine machine;
    machine->calls["waits for queued work"] += stream->queue.empty() ? 0 : 1;
  }
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    require(std::chrono::steady_clock::now() < deadline, "a wait without a deadline hangs");
    std::this_thread::yield();
  }
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned int /*flags*/) {
  *event = new CUevent_st{this_thread().gpu};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Machine machine("cudaEventRecord");
  // The legacy stream, on which nothing can be queued here.
  if (stream == nullptr) {
    require(event->gpu == this_thread().gpu, "an event and its stream must be on one device");
    *event = {event->gpu};
    return cudaSuccess;
  }
  require(event->gpu == stream->gpu, "an event and its stream must be on one device");
  const bool captured = stream->capture != nullptr;
  *event = {event->gpu, stream,
            captured ? stream->capture->lanes[stream->lane].size() : stream->queued(), captured};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const Machine machine;
  require(!this_thread().capturing, "waiting is illegal during capture");
  return event->reached() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int /*flags*/) {
  const Machine machine;
  // Nothing can be queued on the legacy stream here, so nothing is held back by its wait.
  if (stream == nullptr) return cudaSuccess;
  if (CUgraph_st* graph = event->captured ? event->stream->capture : nullptr) {
    // Waiting for a capture is how a stream joins it.
    if (stream->capture == nullptr) {
      stream->capture = graph;
      stream->lane = graph->lanes.size();
      graph->lanes.emplace_back();
    }
    require(stream->capture == graph, "two captures must not meet");
    graph->lanes[stream->lane].push_back({{}, event->stream->lane, event->position});
    return cudaSuccess;
  }
  require(stream->capture == nullptr, "a capture cannot wait for work outside it");
  stream->queue.emplace_back([recorded = *event] { return recorded.reached(); });
  return cudaSuccess;
}
