// The checksum in the metadata of a model file or checkpoint. It is that of the whole file, with
// zeros in its own place. Every format version keeps this.
#pragma once

#include <optional>

#include "weights/safetensors.h"

namespace tutti::weights {

constexpr const char* kChecksumKey = "tutti.checksum";

/// As `encode_safetensors`, with the checksum.
std::string encode_with_checksum(const std::vector<NamedTensor>& tensors, Metadata metadata);
/// Makes the checksum fit the other bytes, if they have one.
void renew_checksum(std::string& bytes);

/// Why the file cannot be trusted; or nothing, if it matches its checksum.
std::optional<std::string> damage_in(const Path& path);

/// Throws an InputError if the file has a checksum that it does not match.
void check_intact(const SafetensorsReader& file);

}  // namespace tutti::weights
