#include "report/text/profile_report.h"

#include <algorithm>
#include <map>

#include "core/terminal.h"
#include "graph/evaluator.h"

namespace tutti::report {
namespace {

/// The best rate of square products, up to the first size that takes a while.
double gemm_rate(Device& device) {
  device.enter();
  const auto stream = device.make_stream();
  double best = 0;
  double seconds = 0;
  for (Index side = 512; side <= 8192 && seconds < 0.01; side *= 2) {
    const Buffer a = upload(device, *stream, std::vector(side * side, 0.37F));
    const Buffer c = device.allocate(a.bytes());
    for (int turn = 0; turn < 10; ++turn) {
      const Stopwatch watch;
      stream->gemm(
          {side, side, side, {a.as<float>(), side}, {a.as<float>(), side}, {c.as<float>(), side}});
      stream->read(nullptr, nullptr, 0);
      seconds = watch.seconds();
      best = std::max(best, 2 * static_cast<double>(side * side * side) / seconds);
    }
  }
  return best;
}

struct Row {
  double forward = 0;
  double backward = 0;
  double seconds = 0;
  double flops = 0;
};

using Rows = std::map<std::string, Row>;

void print_rows(const char* title, const Rows& rows, double total, std::size_t most) {
  std::vector<std::pair<std::string, Row>> sorted(rows.begin(), rows.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& row) { return row.second.seconds; });
  sorted.resize(std::min(most, sorted.size()));
  const auto unless_zero = [](double x) { return x > 0 ? fmt::format("{:.2f}", x) : ""; };
  fmt::print("\n{:>9} {:>6} {:>9} {:>9} {:>8}  {}\n", "ms", "share", "forward", "backward",
             "GFLOP/s", title);
  for (const auto& [name, row] : sorted) {
    fmt::print("{:9.2f} {:5.1f}% {:>9} {:>9} {:>8}  {}\n", 1000 * row.seconds,
               100 * row.seconds / total, unless_zero(1000 * row.forward),
               unless_zero(1000 * row.backward),
               row.flops > 0 ? fmt::format("{:.0f}", row.flops / row.seconds / 1e9) : "", name);
  }
}

}  // namespace

Json describe_profile(const engine::Profile& profile, Index steps, const engine::Trainer& trainer) {
  Json entries = Json::array();
  for (const auto& [operation, pass, place, seconds, flops] : profile.entries()) {
    entries.push_back({{"operation", operation},
                       {"pass", pass},
                       {"place", place},
                       {"seconds", seconds / static_cast<double>(steps)},
                       {"flops", flops / static_cast<double>(steps)}});
  }
  const engine::StepCost cost = trainer.step_cost();
  return {{"flops_per_step", cost.flops},
          {"gemm_flops_per_second", gemm_rate(*trainer.placements().front().device)},
          {"gradient_bytes", cost.gradient_bytes},
          {"sync_points", cost.sync_points},
          {"statistics_bytes_per_shard", cost.statistics_bytes},
          {"profile", std::move(entries)}};
}

void print_profile(const Json& description) {
  Rows operations;
  Rows layers;
  double total = 0;
  for (const Json& entry : description["profile"]) {
    const std::string operation = entry["operation"];
    const std::string place = entry["place"];
    const double seconds = entry["seconds"];
    const auto add_to = [&](Row& row) {
      row.seconds += seconds;
      row.flops += entry["flops"].get<double>();
      if (entry["pass"] == "forward") row.forward += seconds;
      if (entry["pass"] == "backward") row.backward += seconds;
    };
    add_to(operations[operation]);
    if (!place.empty()) add_to(layers[fmt::format("{} {}", operation, place)]);
    total += seconds;
  }
  print_rows("the first replica's mean step, by operation", operations, total, operations.size());
  if (!layers.empty()) print_rows("its slowest layers", layers, total, 10);
  fmt::print("\nA step has {:.3g} GFLOP of products; one replica can do {:.0f} a second.\n",
             description["flops_per_step"].get<double>() / 1e9,
             description["gemm_flops_per_second"].get<double>() / 1e9);
  fmt::print("It has {}, and {} of gradient for GPUs or processes to sum.\n",
             counted(description["sync_points"], "sync point"),
             bytes_text(description["gradient_bytes"]));
  fmt::print("Profiling waits for each operation, which makes a GPU's step slower than usual.\n");
}

}  // namespace tutti::report
