// A device with a GPU's traits and no memory, which keeps count of what its streams are given.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "device/device.h"

namespace tutti::engine {

struct LedgerEntry {
  /// Kernels, library calls and copies.
  Index calls = 0;
  /// Those of the calls that would leave most of a large GPU idle.
  Index small_calls = 0;
  /// Read and written by tutti's own kernels.
  Index kernel_bytes = 0;
  /// The calls that are matrix products or convolutions, and their work by the definition.
  Index products = 0;
  double flops = 0;
  Index sync_points = 0;

  LedgerEntry& operator+=(const LedgerEntry& other);
};

/// By operation.
using Ledger = std::map<std::string, LedgerEntry>;

class LedgerRecorder {
 public:
  const Ledger& ledger() const { return ledger_; }

  /// Calls go to the operation that was opened last.
  void open(const char* operation) { open_.push_back({operation}); }
  void close();

  void claim(const void* tensor, Index bytes) { tensors_[number_of(tensor)] = bytes; }
  void release(const void* tensor) { tensors_.erase(number_of(tensor)); }

  void record_kernel(const KernelCall& call);
  void record_product(double flops);
  /// Also for a transform or a sum.
  void record_copy(Index bytes);

 private:
  /// How one member of a kernel has pointed into one tensor.
  struct Visits {
    Index tensor_bytes = 0;
    Index launches = 0;
    std::set<std::uintptr_t> places;
  };

  struct Operation {
    const char* name;
    /// By kernel, member and tensor.
    std::map<std::tuple<std::string, std::size_t, std::uintptr_t>, Visits> visits;
  };

  static std::uintptr_t number_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address);
  }
  LedgerEntry& record_call(bool small);
  void note_tensors(const KernelCall& call);

  Ledger ledger_;
  std::vector<Operation> open_;
  /// The sizes of those that are alive, by address.
  std::map<std::uintptr_t, Index> tensors_;
};

std::shared_ptr<Device> make_ledger_device(LedgerRecorder& recorder);

}  // namespace tutti::engine
