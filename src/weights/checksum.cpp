#include "weights/checksum.h"

#include "core/error.h"
#include "core/heartbeat.h"
#include "core/input_file.h"
#include "core/random.h"
#include "core/running_hash.h"
#include "weights/builtin.h"

namespace tutti::weights {
namespace {

constexpr std::string_view kLead = R"("tutti.checksum":")";
constexpr std::string_view kBlank = "0000000000000000";

/// Puts zeros in the checksum's place, and returns that.
std::optional<std::size_t> blank_out(std::string& bytes) {
  const std::size_t lead = bytes.find(kLead);
  if (lead == std::string::npos || lead + kLead.size() + kBlank.size() > bytes.size()) return {};
  bytes.replace(lead + kLead.size(), kBlank.size(), kBlank);
  return lead + kLead.size();
}

std::string digits_of(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace

std::string encode_with_checksum(const std::vector<NamedTensor>& tensors, Metadata metadata) {
  metadata[kChecksumKey] = kBlank;
  std::string bytes = encode_safetensors(tensors, metadata);
  renew_checksum(bytes);
  return bytes;
}

void renew_checksum(std::string& bytes) {
  if (const auto place = blank_out(bytes)) {
    bytes.replace(*place, kBlank.size(), digits_of(stable_hash(bytes)));
  }
}

std::optional<std::string> damage_in(const Path& path) {
  constexpr Index kPiece = Index{1} << 20;
  try {
    const InputFile file(path);
    std::string start = file.read({0, kMaxHeaderBytes});
    const auto place = blank_out(start);
    if (!place) return "it has no checksum";
    RunningHash hash;
    hash.add(start);
    for (Index first = kMaxHeaderBytes; first < file.size(); first += kPiece) {
      hash.add(file.read({first, kPiece}));
      beat();
    }
    if (file.read({static_cast<Index>(*place), std::ssize(kBlank)}) == digits_of(hash.value())) {
      return std::nullopt;
    }
    return "it is cut short or altered, and does not match its checksum";
  } catch (const InputError& error) {
    return error.what();
  }
}

void check_intact(const SafetensorsReader& file) {
  if (!file.metadata().contains(kChecksumKey) || is_builtin(file.path())) return;
  if (const auto damage = damage_in(file.path())) {
    throw InputError(
        "{} is damaged: {}. Copy it again; or, if you changed it on purpose, pass it through "
        "`tutti import`",
        file.path().string(), *damage);
  }
}

}  // namespace tutti::weights
