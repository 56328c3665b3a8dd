#include "engine/replica.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/floats.h"
#include "core/random.h"
#include "device/launch.h"
#include "engine/checksum_kernels.h"
#include "engine/header_kernels.h"
#include "engine/job.h"
#include "graph/fixed_point.h"
#include "optim/average.h"
#include "optim/gradient_norm.h"

namespace tutti {
namespace {

constexpr const char* kGradientSum = "the sum of the gradient";
constexpr const char* kComparison = "the comparison of the weights";

constexpr std::array kRequests{&Requests::pause, &Requests::checkpoint, &Requests::give_up};

std::int64_t hash_of(std::string_view bytes) {
  return static_cast<std::int64_t>(stable_hash(bytes));
}

bool all_equal(const Words& values) {
  return std::ranges::count(values, values.front()) == std::ssize(values);
}

}  // namespace

Replica::Layout::Layout(const TrainOptions& options, const ShardPlans& plans)
    : received{0, kChecksumLanes},
      sent{received.end(), kChecksumLanes},
      parameter_faults{sent.end(), std::ssize(plans.parameters().all())},
      shard_faults{parameter_faults.end(), options.shards},
      terms{shard_faults.end(), options.accumulate * plans.any().terms.count()},
      counts{terms.end(), plans.count_width()},
      requests{counts.end(), std::ssize(kRequests)},
      roll_call(requests.end()),
      squared_norm(roll_call + 1),
      gradient{round_up(squared_norm + 1, kAlignment / bytes_of<std::int64_t>(1)),
               plans.parameters().flat_size()} {}

Replica::Replica(const TrainOptions& options, const ShardPlans& plans, const Placement& placement,
                 const std::vector<std::string>& names)
    : options_(options),
      plans_(plans),
      layout_(options, plans),
      learnt_(plans.parameters().learnt_ranges()),
      weights_(placement.device->allocate(bytes_of<float>(layout_.gradient.count))),
      sums_(placement.device->allocate(bytes_of<std::int64_t>(layout_.gradient.end()))),
      optimizer_state_(
          placement.device->allocate(options.optimizer.rule->state_arrays() * weights_.bytes())),
      average_(options.ema_decay ? placement.device->allocate(weights_.bytes()) : Buffer()),
      norm_scratch_(
          placement.device->allocate(bytes_of<double>(norm_scratch_size(layout_.gradient.count)))),
      collectives_(placement, names),
      shards_(plans, shards_of(options, collectives_.rank(), collectives_.size()),
              *placement.device, collectives_, weights_.as<float>(),
              {.total = sums(layout_.gradient).data(),
               .parameter_faults = sums(layout_.parameter_faults).data(),
               .shard_faults = sums(layout_.shard_faults).data(),
               .limit = fixed_point::limit(options.shards * options.accumulate)},
              sums(layout_.counts).data()),
      evaluator_(*placement.device, (options.ema_decay ? average_ : weights_).as<float>()) {}

Index Replica::bytes_needed(const TrainOptions& options, const ShardPlans& plans, Range shards) {
  const Index values = plans.parameters().flat_size();
  Index bytes = bytes_of<std::int64_t>(values) +
                bytes_of<float>(values) *
                    ((options.ema_decay ? 2 : 1) + options.optimizer.rule->state_arrays());
  for (Index shard = shards.first; shard < shards.end(); ++shard) bytes += plans.arena_bytes(shard);
  return bytes;
}

void Replica::start(std::span<const float> weights, std::span<const float> optimizer_state,
                    std::span<const float> average) {
  const auto reset = [&] {
    discard();
    stream().zero(optimizer_state_.as<void>(), optimizer_state_.bytes());
    stream().write(optimizer_state_.as<void>(), optimizer_state.data(),
                   bytes_of<float>(std::ssize(optimizer_state)));
    stream().write(average_.as<float>(), (average.empty() ? weights : average).data(),
                   average_.bytes());
    stream().write(weights_.as<float>(), weights.data(), weights_.bytes());
  };
  now_doing("warming up");
  reset();
  for (int run = 0; run < plans_.any().plan.traits.warm_up_runs; ++run) {
    shards_.warm_up();
    queue_norm();
    apply(0, 0, 1);
    reset();
    collectives_.meet();
  }
  collectives_.connect();
}

void Replica::queue_step(const Batch& batch, const StepInputs& inputs, bool checksums,
                         const std::function<Requests()>& requests) {
  const Label label(stream(), "step");
  if (checksums)
    collectives_.check_with({sums(layout_.sent).data(), sums(layout_.received).data()});
  const std::function sum_bucket = [&](Range bucket) {
    collectives_.queue_sum(sums({layout_.gradient.first + bucket.first, bucket.count}),
                           kGradientSum);
  };
  for (Index micro = 0; micro < batch.micro_batches; ++micro) {
    if (micro > 0) shards_.feed(batch, micro, inputs[micro]);
    shards_.run(batch, micro, inputs[micro],
                sums(layout_.terms).data() + micro * plans_.any().terms.count(),
                micro + 1 == batch.micro_batches ? sum_bucket : nullptr);
  }
  const Requests wanted = requests();
  for (std::size_t i = 0; i < kRequests.size(); ++i) {
    if (wanted.*kRequests[i]) launch(stream(), StoreWord{&sums(layout_.requests)[i], 1}, 1);
  }
  launch(stream(), StoreWord{sums_.as<std::int64_t>() + layout_.roll_call, 1}, 1);
  const Index end = layout_.gradient.first + plans_.any().plan.stretches.back().gradient.end();
  collectives_.queue_sum(sums({layout_.sent.first, end - layout_.sent.first}), kGradientSum,
                         layout_.sent.count);
  collectives_.check_with({});
  queue_norm();
}

StepResult Replica::judge(const Batch& batch) {
  const Words header = collectives_.read(sums({0, layout_.gradient.first}), kGradientSum);
  if (header[layout_.roll_call] != collectives_.size() ||
      !std::equal(&header[layout_.received.first], &header[layout_.received.end()],
                  &header[layout_.sent.first])) {
    collectives_.corrupted("a sum of the step");
  }
  const Index count = plans_.any().terms.count();
  StepResult result{
      .terms = std::vector<double>(count),
      .counts = Words(&header[layout_.counts.first], &header[layout_.counts.end()]),
      .gradient_norm = std::sqrt(std::bit_cast<double>(header[layout_.squared_norm]))};
  for (std::size_t i = 0; i < kRequests.size(); ++i) {
    result.requests.*kRequests[i] = header[layout_.requests.first + i] != 0;
  }
  for (Index i = 0; i < batch.micro_batches * count; ++i) {
    result.terms[i % count] +=
        batch.share(i / count) * std::bit_cast<double>(header[layout_.terms.first + i]);
  }
  read_faults(header, result);
  const bool finite = std::ranges::all_of(result.terms, [](double x) { return std::isfinite(x); });
  if (!finite && result.refusal.empty()) result.refusal = "the loss is not finite";
  return result;
}

void Replica::read_faults(const Words& header, StepResult& result) const {
  // The backward pass reaches the last parameter first.
  Index parameter = layout_.parameter_faults.count - 1;
  while (parameter >= 0 && header[layout_.parameter_faults.first + parameter] == 0) --parameter;
  if (parameter < 0) return;
  while (header.at(layout_.shard_faults.first + result.faulty_shard) == 0) ++result.faulty_shard;
  result.refusal = fmt::format("the gradient of {} is not finite or reaches {:.0f}",
                               plans_.parameters().all()[parameter].name, shards_.gradient_limit());
}

void Replica::update(const Batch& batch, const StepResult& result, double lr, Index number) {
  shards_.update_statistics(batch.micro_batches);
  apply(options_.optimizer.clip_factor(result.gradient_norm), lr, number);
  stream().zero(sums_.as<void>(), bytes_of<std::int64_t>(layout_.gradient.first));
}

void Replica::discard() { stream().zero(sums_.as<void>(), sums_.bytes()); }

Replica::Measured Replica::validate(const Validation& validation,
                                    const std::function<bool()>& interrupted) {
  const Label label(stream(), "validate");
  now_doing("validating");
  // Each slot is zero on all replicas but one, so an integer sum gathers the table. Two flags
  // follow.
  const Index width = validation.width();
  const Index size = validation.size() * width;
  Words words(size + 2);
  Measured measured;
  evaluator_.wait_for(stream());
  try {
    for (Index i = collectives_.rank(); i < validation.size(); i += collectives_.size()) {
      words[size] = interrupted() ? 1 : 0;
      if (words[size] != 0) break;
      std::memcpy(&words[i * width], validation.measure(i, evaluator_).data(),
                  width * sizeof(double));
    }
  } catch (const InputError&) {
    measured.failure = std::current_exception();
    words[size + 1] = 1;
  }
  words = collectives_.sum(std::move(words), "the sum of the validation scores");
  measured.bad_file = words[size + 1] != 0;
  if (words[size] != 0 || measured.bad_file) return measured;
  std::memcpy(measured.table.emplace(size).data(), words.data(), size * sizeof(double));
  return measured;
}

void Replica::compare_with_others() {
  if (collectives_.size() == 1) return;
  const std::span<std::int64_t> lanes = sums(layout_.received);
  for (const Buffer* buffer : {&weights_, &optimizer_state_, &average_}) {
    queue_checksum(stream(), buffer->as<void>(), buffer->bytes(), lanes.data());
  }
  const Words folded = collectives_.read(lanes, kComparison);
  stream().zero(lanes.data(), bytes_of<std::int64_t>(kChecksumLanes));
  Words hashes = collectives_.gather(
      {hash_of({reinterpret_cast<const char*>(folded.data()), lanes.size_bytes()})}, kComparison);
  if (all_equal(hashes)) return;

  std::string place = "the optimizer's state";
  const std::vector<float> own = weights();
  for (const Parameter& parameter : plans_.parameters().all()) {
    const Words of_tensor =
        collectives_.gather({hash_of(bytes_in(slice(std::span(own), parameter)))}, kComparison);
    if (all_equal(of_tensor)) continue;
    hashes = of_tensor;
    place = parameter.name;
    break;
  }
  throw SharedFault(
      "the replicas no longer hold the same weights: {}, first in {}. Its memory or arithmetic is "
      "faulty. The checkpoints were saved before this: resume without that device",
      collectives_.dissent(hashes), place);
}

std::vector<float> Replica::download(const Buffer& buffer) {
  std::vector<float> values(buffer.bytes() / bytes_of<float>(1));
  stream().read(values.data(), buffer.as<void>(), buffer.bytes());
  return values;
}

std::span<std::int64_t> Replica::sums(Range range) const {
  return {sums_.as<std::int64_t>() + range.first, static_cast<std::size_t>(range.count)};
}

void Replica::queue_norm() {
  queue_squared_norm(stream(), sums(layout_.gradient), norm_scratch_.as<double>(),
                     sums_.as<double>() + layout_.squared_norm);
}

void Replica::apply(double scale, double lr, Index number) {
  const Label label(stream(), "optimizer");
  for (const auto [first, count] : learnt_) {
    options_.optimizer.rule->apply(stream(), {.weights = weights_.as<float>() + first,
                                              .gradient = sums(layout_.gradient).data() + first,
                                              .state = optimizer_state_.as<float>() + first,
                                              .state_stride = layout_.gradient.count,
                                              .count = count,
                                              .gradient_scale = scale * fixed_point::kUnit,
                                              .lr = lr,
                                              .number = number});
  }
  if (!options_.ema_decay) return;
  queue_average(stream(), weights_.as<float>(), average_.as<float>(), layout_.gradient.count,
                *options_.ema_decay, number);
}

}  // namespace tutti
