// One GPU.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "cuda/backend.h"

namespace tutti::gpu {

/// It must outlive its buffers and streams. Several replicas may share it.
class CudaDevice final : public Device {
 public:
  CudaDevice(int index, const CudaOptions& options);

  std::string name() const override;
  std::string model() const override { return model_; }
  DeviceTraits traits() const override;
  void enter() override;
  Buffer allocate(Index bytes) override;
  std::unique_ptr<Stream> make_stream() override;
  Index workspace_bytes(const Workload& work) override;
  std::string choose_algorithms(const Workload& work) override;
  void copy_to(Device& peer, void* to, const void* from, Index bytes) override;
  Index capacity() const override { return capacity_; }
  Index peak_bytes() const override;

  const CudaOptions& options() const { return options_; }
  void notice_once(const std::string& text);
  /// The name of the cuDNN engine that `choose_algorithms` took, which is empty if none would do.
  std::optional<std::string> settled_engine(const ConvolutionPass& pass) const;

 private:
  void count(Index bytes);

  int index_;
  CudaOptions options_;
  std::string model_;
  Index capacity_ = 0;
  mutable std::mutex mutex_;
  std::set<std::string> noticed_;
  std::map<ConvolutionPass, std::string> engines_;
  Index held_ = 0;
  Index peak_ = 0;
};

}  // namespace tutti::gpu
