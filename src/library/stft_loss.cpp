#include "library/stft_loss.h"

#include <algorithm>

#include "core/error.h"
#include "library/caller_signal.h"
#include "library/guest_device.h"
#include "losses/loss_set.h"
#include "ops/shape/split_channels.h"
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
  struct Call {
    const float* estimate = nullptr;
    const float* reference = nullptr;
    SignalShape shape;
    /// Null for no backward pass.
    float* gradient = nullptr;
    CUstream_st* stream = nullptr;
  };

  Work(const recipe::Table& table, std::string_view device)
      : rate_(table.table("stft").integer("sample_rate", 0, {0, 1e9})),
        losses_(table),
        device_(device) {
    // Bands and filters are checked only as a graph is built.
    try {
      Graph trial(Graph::Mode::Inference);
      build(trial, {.shape = {.channels = 2, .samples = 1}});
    } catch (const InputError&) {
      if (rate_ > 0) throw;
      table.table("stft").fail("speaks of frequencies, so it needs sample_rate");
    }
  }

  double run(const Call& call, bool backward) {
    last_.clear();
    check(call.shape);
    device_.check_pointer("estimate", call.estimate);
    device_.check_pointer("reference", call.reference);
    if (backward) device_.check_pointer("gradient", call.gradient);
    device_.run(call.stream, [&](Evaluator& evaluator) {
      auto graph = std::make_unique<Graph>(Graph::Mode::Inference);
      const Value terms = build(*graph, call);
      const std::vector<std::vector<float>> unread(graph->input_count());
      evaluator.run(std::move(graph), unread);
      last_ = losses_.describe(evaluator.read<double>(terms));
    });
    return last_.front().value.value();
  }

  double term(std::string_view name) const {
    if (last_.empty()) throw InputError("there are no terms until a call has succeeded");
    const std::optional<double> found = value_of(last_, fmt::format("stft.{}", name));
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

  Value build(Graph& graph, const Call& call) const {
    const auto signal = [&](const float* samples, float* gradient) {
      const Shape rows{call.shape.examples * call.shape.channels, call.shape.samples, 1};
      return ops::join_channels(caller_signal(graph, rows, samples, gradient),
                                losses_.needs_stereo() ? 2 : 1);
    };
    const Value estimate = signal(call.estimate, call.gradient);
    return losses_.build(estimate, signal(call.reference, nullptr), 1, rate_);
  }

  Index rate_;
  losses::LossSet losses_;
  GuestDevice device_;
  Metrics last_;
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
    return work_->run({estimate, reference, shape, nullptr, stream}, false);
  });
}

double StftLoss::forward_backward(const float* estimate, const float* reference, SignalShape shape,
                                  float* gradient, CUstream_st* stream) {
  return with_standard_errors([&] {
    return work_->run({estimate, reference, shape, gradient, stream}, true);
  });
}

double StftLoss::term(std::string_view name) const {
  return with_standard_errors([&] { return work_->term(name); });
}

}  // namespace tutti
