#include "engine/guards/self_test.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/floats.h"
#include "core/heartbeat.h"
#include "core/random.h"
#include "graph/evaluator.h"

namespace tutti::engine {
namespace {

using Floats = std::vector<float>;

constexpr Index kSide = 64;
// Padded, narrow and with a stride down its one line, so that the CPU too gives it to a library.
constexpr Convolution kConvolution{.batch = 1,
                                   .length = kSide,
                                   .inputs = kSide,
                                   .outputs = 8,
                                   .kernel = 8,
                                   .stride = 4,
                                   .before = 2,
                                   .after = 2,
                                   .height = {.stride = 2}};
constexpr Fft kFft{.size = 256, .count = 1};

/// What the device makes of two arrays of kSide² values.
struct Results {
  Floats product;
  Floats convolution;
  Floats spectrum;
  Floats round_trip;
};

Results compute(Device& device, const Floats& a, const Floats& b) {
  const auto stream = device.make_stream();
  const Buffer left = upload(device, *stream, a);
  const Buffer right = upload(device, *stream, b);
  const Buffer out = device.allocate(left.bytes());
  const auto fetch = [&](const Buffer& buffer, Index count) {
    Floats values(count);
    stream->read(values.data(), buffer.as<void>(), bytes_of<float>(count));
    return values;
  };
  Results results;
  stream->gemm({kSide,
                kSide,
                kSide,
                {left.as<float>(), kSide},
                {right.as<float>(), kSide},
                {out.as<float>(), kSide}});
  results.product = fetch(out, kSide * kSide);
  stream->convolve({kConvolution}, left.as<float>(), right.as<float>(), out.as<float>());
  results.convolution = fetch(out, kConvolution.output_length() * kConvolution.outputs);
  stream->fft(kFft, left.as<float>(), out.as<Complex>());
  results.spectrum = fetch(out, 2 * kFft.bins());
  results.spectrum[1] = results.spectrum.back() = 0;
  stream->write(out.as<void>(), results.spectrum.data(), bytes_of<Complex>(kFft.bins()));
  stream->inverse_fft(kFft, out.as<Complex>(), right.as<float>());
  results.round_trip = fetch(right, kFft.size);
  return results;
}

/// `term(i, j)`, summed over j < `terms`, is value i.
template <class Term>
void expect(const Device& device, const char* what, const Floats& got, Index terms, Term term) {
  for (Index i = 0; i < std::ssize(got); ++i) {
    double wanted = 0;
    for (Index j = 0; j < terms; ++j) wanted += term(i, j);
    if (std::abs(got[i] - wanted) <= 0.01) continue;
    throw TrainingFault(
        "self-test: {} on {} ({}) is wrong: value {} is {}, not {:.6g}. The device or its "
        "libraries "
        "are faulty; look for errors in dmesg, and leave a GPU out with CUDA_VISIBLE_DEVICES",
        what, device.name(), device.model(), i, got[i], wanted);
  }
}

/// -1, 0 and 1, whose products and sums are exact even in TF32.
Floats small_integers(std::string_view purpose) {
  Random random(0, purpose);
  Floats values(kSide * kSide);
  for (float& value : values) value = static_cast<float>(random.below(3) - 1);
  return values;
}

void test_link(Device& from, Device& to, const Floats& pattern) {
  to.enter();
  const auto reader = to.make_stream();
  const Buffer target = upload(to, *reader, Floats(pattern.size()));
  from.enter();
  {
    const Buffer source = upload(from, *from.make_stream(), pattern);
    from.copy_to(to, target.as<void>(), source.as<void>(), source.bytes());
  }
  to.enter();
  Floats arrived(pattern.size());
  reader->read(arrived.data(), target.as<void>(), target.bytes());
  if (arrived == pattern) return;
  const auto zeros = std::ranges::count(arrived, 0.0F);
  throw TrainingFault("self-test: a pattern copied from {} to {} arrived {}. {}", from.name(),
                      to.name(), zeros == std::ssize(arrived) ? "as zeros" : "corrupted",
                      kLinkAdvice);
}

void test_device(Device& device) {
  now_doing("testing its arithmetic");
  const Floats a = small_integers("left");
  const Floats b = small_integers("right");
  const Results got = compute(device, a, b);
  expect(device, "a matrix product", got.product, kSide,
         [&](Index i, Index j) { return a[i - i % kSide + j] * b[j * kSide + i % kSide]; });
  const Index filter = kConvolution.kernel * kSide;
  expect(device, "a convolution", got.convolution, filter, [&](Index i, Index j) {
    const Index at =
        (i / kConvolution.outputs * kConvolution.stride - kConvolution.before) * kSide + j;
    return at < 0 || at >= std::ssize(a) ? 0 : a[at] * b[i % kConvolution.outputs * filter + j];
  });
  expect(device, "an FFT", got.spectrum, kFft.size, [&](Index i, Index j) {
    const Index turns = i / 2 * j;
    const double angle = -2 * std::numbers::pi * static_cast<double>(turns) / kFft.size;
    return a[j] * (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
  });
  expect(device, "an inverse FFT", got.round_trip, 1,
         [&](Index i, Index /*j*/) { return a[i] * kFft.size; });
}

void test_links(std::span<const Placement> placements) {
  std::vector<Device*> devices;
  for (const Placement& placement : placements) {
    Device* device = placement.device.get();
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  if (devices.size() == 1) return;
  Floats pattern(Index{1} << 18);
  Random(0, "link").fill_uniform(pattern, -1e9, 1e9);
  for (Device* from : devices) {
    for (Device* to : devices) {
      now_doing("copying a pattern between two devices");
      if (from != to) test_link(*from, *to, pattern);
    }
  }
  devices.front()->enter();
}

}  // namespace

void self_test(std::span<const Placement> placements, const Placement& own) {
  test_device(*own.device);
  const auto thread_barrier = [&] {
    const Waiting waiting("a barrier of the self-test");
    own.communicator->thread_barrier();
  };
  // The copies have the devices to themselves.
  thread_barrier();
  if (&own == &placements.front()) test_links(placements);
  thread_barrier();
}

std::string arithmetic_fingerprint(Device& device) {
  // Drawing normal values also takes in the C library's logarithm and sine.
  Floats values(kSide * kSide);
  Random(0, "fingerprint").fill_normal(values);
  device.enter();
  const Results got = compute(device, values, values);
  std::string bytes = fmt::format("{} {}", std::pow(0.999, values[0]), std::cos(double{values[1]}));
  for (const Floats* part : {&got.product, &got.convolution, &got.spectrum, &got.round_trip}) {
    bytes += bytes_in(*part);
  }
  return fmt::format("{:016x}", stable_hash(bytes));
}

std::string algorithm_difference(const std::string& own, const std::string& other) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(own, other).in1 - own.begin());
  const std::size_t start = own.substr(0, same).rfind('\n') + 1;
  const auto line = [&](const std::string& text) {
    return start < text.size() ? text.substr(start, text.find('\n', start) - start) : "none";
  };
  return fmt::format("its algorithms ({}, not {})", line(own), line(other));
}

}  // namespace tutti::engine
