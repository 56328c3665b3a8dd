// Captures and their replay. As between streams, the lanes of a graph take turns at running as late
// and as early as they may.
#include <algorithm>
#include <utility>

#include "machine.h"

using namespace tutti::stand_in;

struct CUgraphExec_st : CUgraph_st {
  bool others_run_early = false;
};

namespace {

class Replay {
 public:
  /// Without `works`, it only finds how far each lane gets.
  Replay(const CUgraph_st& graph, bool works)
      : lanes_(graph.lanes), works_(works), ended_(lanes_.size()) {}

  void run(bool others_run_early) {
    while (ended_.front() < lanes_.front().size()) {
      if (others_run_early) run_others_ahead();
      advance(0, ended_.front() + 1);
    }
  }

  bool has_work_left() const {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      const auto works = [](const CUgraph_st::Node& node) { return static_cast<bool>(node.work); };
      if (std::any_of(lanes_[lane].begin() + ended_[lane], lanes_[lane].end(), works)) return true;
    }
    return false;
  }

 private:
  void advance(std::size_t lane, std::size_t count) {
    for (; ended_[lane] < count; ++ended_[lane]) {
      const CUgraph_st::Node& node = lanes_[lane][ended_[lane]];
      advance(node.lane, node.count);
      if (node.work && works_) node.work();
    }
  }

  void run_others_ahead() {
    for (std::size_t lane = lanes_.size(); lane-- > 1;) {
      while (ended_[lane] < lanes_[lane].size()) {
        const CUgraph_st::Node& node = lanes_[lane][ended_[lane]];
        if (ended_[node.lane] < node.count) break;
        advance(lane, ended_[lane] + 1);
      }
    }
  }

  const std::vector<std::vector<CUgraph_st::Node>>& lanes_;
  bool works_;
  std::vector<std::size_t> ended_;
};

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const Machine machine("cudaStreamBeginCapture");
  machine.require_quiet("beginning a capture");
  require(mode == cudaStreamCaptureModeThreadLocal, "other modes forbid other threads' calls");
  stream->capture = new CUgraph_st;
  stream->capture->lanes.emplace_back();
  stream->lane = 0;
  this_thread().capturing = true;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  const Machine machine;
  require(std::exchange(this_thread().capturing, false) && stream->lane == 0,
          "a capture must end on the thread and the stream that began it");
  *pGraph = stream->capture;
  for (CUstream_st& each : machine->streams) {
    if (each.capture == *pGraph) each.capture = nullptr;
  }
  Replay trial(**pGraph, false);
  trial.run(false);
  require(!trial.has_work_left(), "a capture must wait for every stream that has joined it");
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
  graphExec->others_run_early = !graphExec->others_run_early;
  Machine::enqueue(
      stream, [recorded = *graphExec] { Replay(recorded, true).run(recorded.others_run_early); });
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
