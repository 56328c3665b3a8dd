#include "engine/cost/ledger_device.h"

#include <limits>

#include "device/footprint.h"
#include "device/grid.h"

namespace tutti::engine {
namespace {

/// An H100's. A call is small if it has less than one block's work for each.
constexpr Index kMultiprocessors = 132;
constexpr Index kBlockBytes = 256 * sizeof(Float4);
/// A tile of 128 × 128, 32 deep.
constexpr double kBlockFlops = 2.0 * 128 * 128 * 32;

class LedgerStream final : public Stream {
 public:
  explicit LedgerStream(LedgerRecorder& recorder) : recorder_(recorder) {}

  void write(void* /*device*/, const void* /*host*/, Index bytes) override {
    recorder_.record_copy(bytes);
  }
  void read(void* /*host*/, const void* /*device*/, Index bytes) override {
    recorder_.record_copy(bytes);
  }
  void copy(void* /*to*/, const void* /*from*/, Index bytes) override {
    recorder_.record_copy(bytes);
  }
  void zero(void* /*device*/, Index bytes) override { recorder_.record_copy(bytes); }
  // All cross the bus together, and each is then put in its place.
  void feed(std::span<const Upload> uploads) override {
    Index bytes = 0;
    for (const Upload& upload : uploads) {
      recorder_.record_copy(upload.bytes);
      bytes += upload.bytes;
    }
    recorder_.record_copy(bytes);
  }

  void launch(const KernelCall& call) override { recorder_.record_kernel(call); }
  void gemm(const Gemm& product) override { recorder_.record_product(product.flops()); }
  void convolve(const ConvolutionPass& pass, const float* /*a*/, const float* /*b*/,
                float* /*result*/) override {
    recorder_.record_product(pass.flops());
  }
  void fft(const Fft& shape, const float* /*samples*/, Complex* /*bins*/) override {
    recorder_.record_copy(bytes_of<float>(shape.count * shape.size));
  }
  void inverse_fft(const Fft& shape, Complex* bins, float* samples) override {
    fft(shape, samples, bins);
  }

  void begin_label(const char* name) override { recorder_.open(name); }
  void end_label() override { recorder_.close(); }
  void claim(void* tensor, Index bytes) override { recorder_.claim(tensor, bytes); }
  void release(void* tensor, Index /*bytes*/) override { recorder_.release(tensor); }

 private:
  LedgerRecorder& recorder_;
};

class LedgerDevice final : public Device {
 public:
  explicit LedgerDevice(LedgerRecorder& recorder) : recorder_(recorder) {}

  std::string name() const override { return "ledger"; }
  std::string model() const override { return name(); }
  DeviceTraits traits() const override { return kGpuTraits; }
  void enter() override {}
  std::unique_ptr<Stream> make_stream() override {
    return std::make_unique<LedgerStream>(recorder_);
  }
  Index workspace_bytes(const Workload& /*work*/) override { return 0; }
  void copy_to(Device& /*peer*/, void* /*to*/, const void* /*from*/, Index /*bytes*/) override {}
  Index capacity() const override { return std::numeric_limits<Index>::max(); }
  Index peak_bytes() const override { return 0; }

  Buffer allocate(Index bytes) override {
    void* const address = reinterpret_cast<void*>(next_);  // NOLINT(performance-no-int-to-ptr)
    next_ += round_up(bytes + 1, kAlignment);
    return {address, bytes, [](void* /*address*/) {}};
  }

 private:
  LedgerRecorder& recorder_;
  /// No size, and no pair of likely floats, has such bits.
  std::uintptr_t next_ = std::uintptr_t{0x7e} << 56U;
};

}  // namespace

LedgerEntry& LedgerEntry::operator+=(const LedgerEntry& other) {
  calls += other.calls;
  small_calls += other.small_calls;
  kernel_bytes += other.kernel_bytes;
  products += other.products;
  flops += other.flops;
  sync_points += other.sync_points;
  return *this;
}

// Launches that point at different places in a tensor have shared one pass over it between them.
void LedgerRecorder::close() {
  for (const auto& [key, visits] : open_.back().visits) {
    ledger_[open_.back().name].kernel_bytes +=
        visits.tensor_bytes * visits.launches / std::ssize(visits.places);
  }
  open_.pop_back();
}

void LedgerRecorder::record_kernel(const KernelCall& call) {
  const Footprint footprint = call.footprint(call.kernel, call.extent);
  for (const Grid& grid : grids_of(call, footprint.wide))
    record_call(grid.blocks < kMultiprocessors);
  if (footprint.bytes < 0) return note_tensors(call);
  ledger_[open_.back().name].kernel_bytes += footprint.bytes;
}

void LedgerRecorder::record_product(double flops) {
  LedgerEntry& entry = record_call(flops < kMultiprocessors * kBlockFlops);
  ++entry.products;
  entry.flops += flops;
}

void LedgerRecorder::record_copy(Index bytes) {
  if (bytes > 0) record_call(bytes < kMultiprocessors * kBlockBytes);
}

LedgerEntry& LedgerRecorder::record_call(bool small) {
  LedgerEntry& entry = ledger_[open_.at(open_.size() - 1).name];
  ++entry.calls;
  entry.small_calls += small ? 1 : 0;
  return entry;
}

// A kernel that cannot say what it moves is taken to pass over every tensor that it points into.
void LedgerRecorder::note_tensors(const KernelCall& call) {
  std::vector<std::uintptr_t> members(call.size / sizeof(std::uintptr_t) + 1);
  call.copy_members(call.kernel, members.data());
  for (std::size_t i = 0; i < members.size(); ++i) {
    const auto after = tensors_.upper_bound(members[i]);
    if (after == tensors_.begin()) continue;
    const auto [start, bytes] = *std::prev(after);
    if (members[i] - start >= static_cast<std::uintptr_t>(bytes)) continue;
    Visits& visits = open_.back().visits[{call.name, i, start}];
    visits.tensor_bytes = bytes;
    ++visits.launches;
    visits.places.insert(members[i]);
  }
}

std::shared_ptr<Device> make_ledger_device(LedgerRecorder& recorder) {
  return std::make_shared<LedgerDevice>(recorder);
}

}  // namespace tutti::engine
