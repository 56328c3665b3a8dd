#include "library/stft_loss.h"

#include <algorithm>

#include "core/error.h"
#include "library/guest_device.h"
#include "losses/loss_set.h"
#include "recipe/node.h"

namespace tutti {
namespace {

constexpr double kMaxSignalValues = 0x1p31;

class NoMemory final : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it holds the text, and copies without throwing
  explicit NoMemory(const std::runtime_error& cause) : cause_(cause) {}
  const char* what() const noexcept override { return cause_.what(); }

 private:
  std::runtime_error cause_;
};

/// tutti's own kinds of error are not part of the interface.
template <class Call>
auto with_standard_errors(Call call) try {
  return call();
} catch (const InputError& error) {
  throw std::invalid_argument(error.what());
} catch (const OutOfMemory& error) {
  throw NoMemory(error);
}

/// The [loss] of a recipe that has `keys` under [loss.stft].
recipe::Table loss_table(std::string_view keys) {
  const recipe::Origin origin{.place = "keys"};
  recipe::Members losses{{"stft", recipe::parse_toml(keys, origin, true)}};
  recipe::Table table(std::make_shared<recipe::Node>(recipe::Node{std::move(losses), origin}),
                      "loss");
  table.table("stft").choice("type", "stft", {"stft"});
  return table;
}

}  // namespace

class StftLoss::Work {
 public:
  Work(const recipe::Table& table, std::string_view device)
      : rate_(table.table("stft").integer("sample_rate", 0, {0, 1e9})),
        losses_(table),
        device_(device, losses_, rate_) {
    // Bands and filters are checked only as a graph is built.
    try {
      Graph trial(Graph::Mode::Inference);
      const Value silence = trial.input({2, 1, 1});
      loss_of_rows(losses_, silence, silence, rate_);
    } catch (const InputError&) {
      if (rate_ > 0) throw;
      table.table("stft").fail("speaks of frequencies, so it needs sample_rate");
    }
  }

  /// What the call leaves null is not wanted, unless it is named as `needed`.
  void run(const LossCall& call, CUstream_st* stream, std::string_view needed) {
    has_terms_ = false;
    check(call.shape);
    device_.check_pointer("estimate", call.estimate);
    device_.check_pointer("reference", call.reference);
    for (const auto& [name, output] :
         {std::pair{"value", call.total}, {"gradient", call.gradient}}) {
      if (output != nullptr || name == needed) device_.check_pointer(name, output);
    }
    device_.run(call, threads_, stream);
    has_terms_ = true;
  }

  double total() { return device_.terms().front().value.value(); }

  void set_threads(int threads) {
    if (threads < 1) throw InputError("there cannot be {} threads", threads);
    threads_ = threads;
  }

  double term(std::string_view name) {
    if (!has_terms_) throw InputError("there are no terms until a call has succeeded");
    const std::optional<double> found = value_of(device_.terms(), fmt::format("stft.{}", name));
    if (!found) {
      throw InputError(
          "there is no term {:?}; there are convergence, log_magnitude, and any other with a "
          "weight",
          name);
    }
    return *found;
  }

 private:
  void check(const SignalShape& shape) const {
    const auto [examples, channels, samples] = shape;
    const double values = static_cast<double>(examples) * static_cast<double>(channels) *
                          static_cast<double>(samples);
    if (std::min({examples, channels, samples}) < 1 || values >= kMaxSignalValues) {
      throw InputError(
          "the shape is [{}, {}, {}]; each size must be at least 1, and their product under 2^31",
          examples, channels, samples);
    }
    if (losses_.needs_stereo() && channels != 2) {
      throw InputError("sum_difference needs 2 channels, but the shape has {}", channels);
    }
  }

  Index rate_;
  losses::LossSet losses_;
  GuestDevice device_;
  int threads_ = 1;
  bool has_terms_ = false;
};

StftLoss::StftLoss(std::string_view keys, std::string_view device)
    : work_(
          with_standard_errors([&] { return std::make_unique<Work>(loss_table(keys), device); })) {}

StftLoss::~StftLoss() = default;
StftLoss::StftLoss(StftLoss&& other) noexcept = default;
StftLoss& StftLoss::operator=(StftLoss&& other) noexcept = default;

double StftLoss::forward(const float* estimate, const float* reference, SignalShape shape,
                         CUstream_st* stream) {
  return with_standard_errors([&] {
    work_->run({estimate, reference, shape}, stream, "");
    return work_->total();
  });
}

double StftLoss::forward_backward(const float* estimate, const float* reference, SignalShape shape,
                                  float* gradient, CUstream_st* stream) {
  return with_standard_errors([&] {
    work_->run({estimate, reference, shape, nullptr, gradient}, stream, "gradient");
    return work_->total();
  });
}

void StftLoss::enqueue(const float* estimate, const float* reference, SignalShape shape,
                       float* value, float* gradient, CUstream_st* stream) {
  with_standard_errors([&] {
    work_->run({estimate, reference, shape, value, gradient}, stream, "value");
  });
}

void StftLoss::set_threads(int threads) {
  with_standard_errors([&] { work_->set_threads(threads); });
}

double StftLoss::term(std::string_view name) const {
  return with_standard_errors([&] { return work_->term(name); });
}

}  // namespace tutti
