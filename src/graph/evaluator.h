// Runs whole graphs on one device with no other shard: validation, enhancement and scoring.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/execution.h"

namespace tutti {

/// Graphs may differ from run to run. Memory grows to fit the largest.
class Evaluator {
 public:
  enum class Shapes { Varying, Recurring };

  /// `weights` is on the device, and null for graphs without parameters.
  explicit Evaluator(Device& device, float* weights = nullptr, Shapes shapes = Shapes::Varying);

  /// As for a stream; `run_again` then allocates nothing.
  void expect_real_time() { stream_->expect_real_time(); }

  /// Later runs see what `writer` has been asked to do to the weights.
  void wait_for(Stream& writer) { stream_->wait_for(writer); }

  /// The same for other streams of the device: it waits on the host.
  void synchronize() const { stream_->read(nullptr, nullptr, 0); }
  Device& device() const { return device_; }
  float* weights() const { return weights_; }

  /// The graph's values can be read until the next run.
  void run(std::unique_ptr<const Graph> graph, std::span<const std::vector<float>> inputs);
  /// The same in two parts, of which the first may be called on any thread at any time.
  Plan plan(std::unique_ptr<const Graph> graph) const;
  void run(Plan plan, std::span<const std::vector<float>> inputs);
  /// The same graph, without planning anew. If it is translatable, the weights must be the same.
  void run_again(std::span<const std::vector<float>> inputs);

  template <class T = float>
  std::vector<T> read(Value kept) const {
    return fetch<T>(execution_->data(kept), kept.count());
  }

  /// Into as many floats as it has.
  void read_into(Value kept, float* values) const {
    stream_->read(values, execution_->data(kept), bytes_of<float>(kept.count()));
  }

  std::vector<float> read_gradient(Value input) const {
    return fetch<float>(execution_->gradient(input), input.count());
  }

 private:
  template <class T>
  std::vector<T> fetch(const void* data, Index count) const {
    std::vector<T> values(count);
    stream_->read(values.data(), data, bytes_of<T>(count));
    return values;
  }

  Device& device_;
  float* weights_;
  Buffer memory_;
  std::unique_ptr<Stream> stream_;
  Plan plan_;
  std::optional<Execution> execution_;
};

/// A copy of `values` on the device.
Buffer upload(Device& device, Stream& stream, std::span<const float> values);

}  // namespace tutti
