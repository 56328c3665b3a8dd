#include "cli/cleaning_flags.h"

#include <charconv>
#include <cmath>

namespace tutti::cli {
namespace {

/// 0 if the flag was not given.
double flag_number(const char* flag, const std::string& text, double low, double high) {
  if (text.empty()) return 0;
  double value = NAN;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && value >= low && value <= high) {
    return value;
  }
  throw InputError("{} {} is not a number from {} to {}", flag, text, low, high);
}

}  // namespace

void CleaningFlags::declare(Arguments& arguments, const char* stream_help) {
  arguments.flag("--stream", stream_, stream_help);
  arguments.optional("--block-ms", "MS", block_ms_,
                     "With --stream: how much one pass of the model takes; more is cheaper, but "
                     "later (default: the least)");
  arguments.optional("--chunk-seconds", "S", chunk_seconds_,
                     "The most that the model takes whole (default: up to 30, by its memory)");
}

void CleaningFlags::declare_dry_mix(Arguments& arguments) {
  arguments.optional("--dry-mix", "X", dry_mix_,
                     "The unprocessed input's share of the output, from 0, the default, to 1");
  arguments.optional(
      "--max-reduction-db", "DB", max_reduction_db_,
      "Turn nothing down by more than this, so that some room tone stays (default: no limit)");
}

infer::CleaningOptions CleaningFlags::options() const {
  if (!stream_ && !block_ms_.empty()) throw InputError("--block-ms needs --stream");
  if (stream_ && !chunk_seconds_.empty()) {
    throw InputError("--stream has no chunks; use --block-ms in place of --chunk-seconds");
  }
  if (!dry_mix_.empty() && !max_reduction_db_.empty())
    throw InputError(
        "--dry-mix and --max-reduction-db both set the input's share; give one of them");
  const double reduction = flag_number("--max-reduction-db", max_reduction_db_, 0, 200);
  return {.live = stream_,
          .block_seconds = flag_number("--block-ms", block_ms_, 0, 10'000) / 1000,
          .chunk_seconds = flag_number("--chunk-seconds", chunk_seconds_, 0.01, 86'400),
          .dry_mix = max_reduction_db_.empty() ? flag_number("--dry-mix", dry_mix_, 0, 1)
                                               : std::pow(10, -reduction / 20)};
}

std::map<std::string, std::string> CleaningFlags::settings() const {
  const infer::CleaningOptions given = options();
  std::map<std::string, std::string> keys;
  if (given.live) keys["evaluate.stream"] = "true";
  if (given.chunk_seconds > 0)
    keys["evaluate.chunk_seconds"] = fmt::format("{}", given.chunk_seconds);
  return keys;
}

}  // namespace tutti::cli
