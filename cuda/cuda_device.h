// One GPU.
#pragma once

#include <mutex>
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
  void copy_to(Device& peer, void* to, const void* from, Index bytes) override;
  Index capacity() const override { return capacity_; }
  Index peak_bytes() const override;

  const CudaOptions& options() const { return options_; }
  void notice_once(const std::string& text);

 private:
  void count(Index bytes);

  int index_;
  CudaOptions options_;
  std::string model_;
  Index capacity_ = 0;
  mutable std::mutex mutex_;
  std::set<std::string> noticed_;
  Index held_ = 0;
  Index peak_ = 0;
};

}  // namespace tutti::gpu
