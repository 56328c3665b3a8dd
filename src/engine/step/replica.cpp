#include "engine/step/replica.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/floats.h"
#include "core/random.h"
#include "device/launch.h"
#include "engine/cost/profile.h"
#include "engine/distributed/job.h"
#include "engine/guards/checksum_kernels.h"
#include "engine/measure_all.h"
#include "engine/step/header_kernels.h"
#include "graph/fixed_point.h"

namespace tutti::engine {
namespace {

constexpr const char* kGradientSum = "the sum of the gradient";
constexpr const char* kTheRest = "feeding and the rest";
constexpr const char* kComparison = "the comparison of the weights";

bool leaves_device_usable(const std::exception& error) {
  return failure_of(error).status == kBadInput ||
         dynamic_cast<const SystemError*>(&error) != nullptr ||
         dynamic_cast<const OutOfMemory*>(&error) != nullptr ||
         dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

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
      squared_norms{roll_call + 1, std::ssize(options.phases)},
      gradient{round_up(squared_norms.end(), kAlignment / bytes_of<std::int64_t>(1)),
               plans.parameters().flat_size()} {}

Replica::Replica(const RunContext& run, const Placement& placement,
                 const std::vector<std::string>& names)
    : options_(run.options),
      plans_(run.plans),
      layout_(options_, plans_),
      profile_(placement.communicator->rank() == 0 ? run.controls.profile : nullptr),
      collectives_(placement, names),
      model_(options_, plans_.parameters(),
             run.shared_model
                 ? run.shared_model
                 : std::make_shared<ModelMemory>(options_, plans_.parameters(),
                                                 layout_.gradient.first, *placement.device),
             run.shared_model != nullptr, *placement.device, collectives_),
      own_header_(model_.is_shared()
                      ? placement.device->allocate(bytes_of<std::int64_t>(layout_.gradient.first))
                      : Buffer()),
      header_((model_.is_shared() ? own_header_ : model_.memory().sums).as<std::int64_t>()),
      gain_on_device_(placement.device->allocate(sizeof(gain_))),
      shards_(
          plans_, shards_of(options_, collectives_.rank(), collectives_.size()), *placement.device,
          collectives_, model_.memory().weights.as<float>(),
          {.total = model_.memory().gradient,
           .parameter_faults = sums(layout_.parameter_faults).data(),
           .shard_faults = sums(layout_.shard_faults).data(),
           .limit = fixed_point::limit(options_.shards * options_.accumulate),
           .locks = model_.is_shared() ? model_.memory().gradient_locks : std::span<std::mutex>(),
           .gain = gain_on_device_.as<float>()},
          sums(layout_.counts).data(), profile_),
      evaluator_(
          *placement.device,
          (options_.ema_decay ? model_.memory().average : model_.memory().weights).as<float>()) {}

void Replica::start(std::span<const float> weights, std::span<const float> optimizer_state,
                    std::span<const float> average) {
  const auto reset = [&] {
    discard();
    model_.load(weights, optimizer_state, average);
  };
  now_doing("warming up");
  shift_gradient(0);
  reset();
  for (int run = 0; run < plans_.any().plan.traits.warm_up_runs; ++run) {
    shards_.warm_up();
    collectives_.thread_barrier("a barrier during the warm-up");
    const auto phases = static_cast<int>(options_.phases.size());
    queue_norms(phases);
    update_statistics(1, phases);
    model_.update(std::vector<PhaseUpdate>(phases));
    reset();
    collectives_.thread_barrier("a barrier before the first step");
  }
  collectives_.connect();
}

void Replica::shift_gradient(Index shift) {
  const float gain = std::ldexp(1.0F, static_cast<int>(std::min<Index>(shift, 100)));
  if (std::exchange(gain_, gain) == gain) return;
  stream().write(gain_on_device_.as<void>(), &gain_, sizeof(gain_));
}

void Replica::queue_step(const Batch& batch, const StepInputs& inputs, bool checksums,
                         const std::function<Requests()>& requests) {
  const Label label(stream(), "step");
  record(kTheRest);
  if (checksums)
    collectives_.check_with({sums(layout_.sent).data(), sums(layout_.received).data()});
  const std::function sum_bucket = [&](Range bucket) {
    collectives_.queue_all_reduce_aside(sums({layout_.gradient.first + bucket.first, bucket.count}),
                                        kGradientSum);
  };
  const ShardPlan& shard = plans_.any(batch.phases);
  for (Index micro = 0; micro < batch.micro_batches; ++micro) {
    if (micro > 0) shards_.feed(batch, micro, inputs[micro]);
    shards_.run(batch, micro, inputs[micro],
                sums(layout_.terms).data() + micro * shard.terms.count(),
                micro + 1 == batch.micro_batches && !model_.is_shared() ? sum_bucket : nullptr);
  }
  stream().wait_for(collectives_.aside());
  const Requests wanted = requests();
  for (std::size_t i = 0; i < kRequests.size(); ++i) {
    if (wanted.*kRequests[i]) launch(stream(), StoreWord{&sums(layout_.requests)[i], 1}, 1);
  }
  launch(stream(), StoreWord{header_ + layout_.roll_call, 1}, 1);
  const Index unsummed = model_.is_shared() ? 0 : shard.plan.stretches.back().gradient.end();
  const Index end = layout_.gradient.first + unsummed;
  collectives_.queue_all_reduce(sums({layout_.sent.first, end - layout_.sent.first}), kGradientSum,
                                layout_.sent.count);
  collectives_.check_with({});
  if (profile_ != nullptr) profile_->record_all_reduce(collectives_, "the last sum, with waiting");
  queue_norms(batch.phases);
  record("gradient norm");
}

StepResult Replica::judge(const Batch& batch) {
  const Words header = collectives_.read(sums({0, layout_.gradient.first}), kGradientSum);
  if (header[layout_.roll_call] != collectives_.size() ||
      !std::equal(&header[layout_.received.first], &header[layout_.received.end()],
                  &header[layout_.sent.first])) {
    collectives_.corrupted("a sum of the step");
  }
  const Index count = plans_.any(batch.phases).terms.count();
  StepResult result{.terms = std::vector<double>(count),
                    .counts = Words(&header[layout_.counts.first], &header[layout_.counts.end()])};
  for (int phase = 0; phase < batch.phases; ++phase) {
    const auto squared = std::bit_cast<double>(header[layout_.squared_norms.first + phase]);
    result.gradient_norms.push_back(std::sqrt(squared) / gain_);
  }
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

void Replica::update(const Batch& batch, std::vector<PhaseUpdate> updates) {
  const Label label(stream(), "step");
  record(kTheRest);
  update_statistics(batch.micro_batches, batch.phases);
  for (PhaseUpdate& each : updates) each.gradient_scale /= gain_;
  model_.update(updates);
  stream().zero(header_, bytes_of<std::int64_t>(layout_.gradient.first));
  record("optimizer");
}

void Replica::discard() {
  stream().zero(header_, bytes_of<std::int64_t>(layout_.gradient.first));
  model_.clear_gradient();
}

Replica::Measured Replica::validate(const Validation& validation, int threads,
                                    const std::function<bool()>& interrupted) {
  const Label label(stream(), "validate");
  now_doing("validating");
  // Each slot is zero on all replicas but one, so an integer sum gathers them. Two flags
  // follow.
  const Index size = validation.total_slots();
  Words words(size + 2);
  Measured measured;
  evaluator_.wait_for(stream());
  try {
    std::vector<double> scores(size);
    const bool whole =
        measure_share(validation, {collectives_.rank(), collectives_.size(), threads}, evaluator_,
                      interrupted, scores);
    words[size] = whole ? 0 : 1;
    std::memcpy(words.data(), scores.data(), size * sizeof(double));
  } catch (const std::exception& error) {
    if (!leaves_device_usable(error)) throw;
    measured.failure = std::current_exception();
    words[size + 1] = 1;
  }
  words = collectives_.all_reduce(std::move(words), "the sum of the validation scores");
  measured.failed = words[size + 1] != 0;
  if (words[size] != 0 || measured.failed) return measured;
  std::memcpy(measured.scores.emplace(size).data(), words.data(), size * sizeof(double));
  return measured;
}

void Replica::compare_with_others() {
  if (collectives_.size() == 1 || model_.is_shared()) return;
  const std::span<std::int64_t> lanes = sums(layout_.received);
  const ModelMemory& memory = model_.memory();
  for (const Buffer* buffer : {&memory.weights, &memory.optimizer, &memory.average}) {
    queue_checksum(stream(), buffer->as<void>(), buffer->bytes(), lanes.data());
  }
  const Words folded = collectives_.read(lanes, kComparison);
  stream().zero(lanes.data(), bytes_of<std::int64_t>(kChecksumLanes));
  Words hashes = collectives_.all_gather(
      {hash_of({reinterpret_cast<const char*>(folded.data()), lanes.size_bytes()})}, kComparison);
  if (all_equal(hashes)) return;

  std::string place = "the optimizer's state";
  const std::vector<float> own = weights();
  for (const Parameter& parameter : plans_.parameters().all()) {
    const Words of_tensor =
        collectives_.all_gather({hash_of(bytes_in(slice(std::span(own), parameter)))}, kComparison);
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
  return {header_ + range.first, static_cast<std::size_t>(range.count)};
}

void Replica::queue_norms(int phases) {
  const Label label(stream(), "gradient norm");
  model_.queue_squared_norms({reinterpret_cast<double*>(header_ + layout_.squared_norms.first),
                              static_cast<std::size_t>(phases)});
}

void Replica::update_statistics(Index micro_batches, int phases) {
  if (!model_.is_shared() || collectives_.rank() == 0)
    shards_.update_statistics(micro_batches, phases);
}

void Replica::record(const char* work) {
  if (profile_ != nullptr) profile_->record(stream(), work);
}

}  // namespace tutti::engine
