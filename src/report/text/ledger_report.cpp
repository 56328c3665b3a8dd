#include "report/text/ledger_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/json.h"

namespace tutti::report {
namespace {

using LedgerRow = std::pair<std::string, engine::LedgerEntry>;

Json json_of(const engine::LedgerEntry& entry) {
  return {{"calls", entry.calls},
          {"small_calls", entry.small_calls},
          {"kernel_bytes", entry.kernel_bytes},
          {"products", entry.products},
          {"flops", entry.flops},
          {"sync_points", entry.sync_points}};
}

void print_row(const LedgerRow& row) {
  const auto& [name, entry] = row;
  const auto unless_zero = [](auto value) {
    return value > 0 ? fmt::format("{:.{}f}", static_cast<double>(value),
                                   std::is_integral_v<decltype(value)> ? 0 : 1)
                     : "";
  };
  fmt::print(
      "{:>7} {:>7} {:>10} {:>9} {:>9} {:>6}  {}\n", entry.calls, unless_zero(entry.small_calls),
      unless_zero(static_cast<double>(entry.kernel_bytes) / 1e6), unless_zero(entry.products),
      unless_zero(entry.flops / 1e9), unless_zero(entry.sync_points), name);
}

}  // namespace

void print_ledger(const engine::Ledger& ledger, bool as_json) {
  std::vector<LedgerRow> rows(ledger.begin(), ledger.end());
  std::ranges::stable_sort(rows, std::greater(),
                           [](const LedgerRow& row) { return row.second.kernel_bytes; });
  engine::LedgerEntry total;
  for (const LedgerRow& row : rows) total += row.second;
  if (as_json) {
    Json json = json_of(total);
    for (const auto& [name, entry] : rows) json["operations"][name] = json_of(entry);
    return fmt::print("{}", to_text(json, 2));
  }
  fmt::print("{:>7} {:>7} {:>10} {:>9} {:>9} {:>6}  operation\n", "calls", "small", "kernel MB",
             "products", "GFLOP", "syncs");
  for (const LedgerRow& row : rows) print_row(row);
  print_row({"in all", total});
  fmt::print("\nThis is what one GPU would be asked to do in a step. Nothing was run or timed.\n");
}

}  // namespace tutti::report
