// The runtime's streams, events and graphs.
#include <chrono>
#include <thread>
#include <utility>

#include "machine.h"

using namespace tutti::stand_in;

struct CUevent_st {
  int gpu;
  cudaStream_t stream = nullptr;
  std::size_t position = 0;

  bool reached() const {
    if (stream == nullptr || stream->ended >= position) return true;
    return !Machine()->running_ahead && Machine::advance(stream, position);
  }
};

struct CUgraphExec_st : CUgraph_st {};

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
  const Machine machine;
  // The legacy stream, on which nothing can be queued here.
  if (stream == nullptr) {
    require(event->gpu == this_thread().gpu, "an event and its stream must be on one device");
    *event = {event->gpu};
    return cudaSuccess;
  }
  require(event->gpu == stream->gpu, "an event and its stream must be on one device");
  require(stream->capture == nullptr, "tutti's graphs hold no events");
  *event = {event->gpu, stream, stream->queued()};
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const Machine machine;
  require(!this_thread().capturing, "waiting is illegal during capture");
  return event->reached() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int /*flags*/) {
  const Machine machine;
  require(stream->capture == nullptr, "tutti's graphs hold no events");
  stream->queue.emplace_back([recorded = *event] { return recorded.reached(); });
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const Machine machine("cudaStreamBeginCapture");
  machine.require_quiet("beginning a capture");
  require(mode == cudaStreamCaptureModeThreadLocal, "other modes forbid other threads' calls");
  stream->capture = new CUgraph_st;
  this_thread().capturing = true;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  const Machine machine;
  require(std::exchange(this_thread().capturing, false),
          "a capture must end on the thread that began it");
  *pGraph = std::exchange(stream->capture, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *pGraphExec = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

// Arguments stay as they were when captured.
cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  const Machine machine("cudaGraphLaunch");
  Machine::enqueue(stream, [recorded = graphExec->work] {
    for (const Work& work : recorded) work();
  });
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  delete graphExec;
  return cudaSuccess;
}
