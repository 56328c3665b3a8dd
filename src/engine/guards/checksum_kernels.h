// Folds 64-bit words into a few lanes by wrapping addition. The fold of a sum is then the sum of
// the folds, so a checksum can ride through the collective that it checks.
#pragma once

#include "device/kernel.h"

namespace tutti::engine {

constexpr Index kChecksumLanes = 64;

/// Over [blocks, lanes]. Adding several rows first spares a GPU most of its atomic additions.
struct FoldBlocks {
  static constexpr Index kRows = 16;
  const std::uint64_t* words;
  std::int64_t* lanes;
  TUTTI_KERNEL void operator()(Index block, Index lane) const {
    std::uint64_t total = 0;
    for (Index row = 0; row < kRows; ++row) {
      total += words[(block * kRows + row) * kChecksumLanes + lane];
    }
    add_exactly(lanes + lane, static_cast<std::int64_t>(total));
  }

  static Index bytes(const Extent& extent) {
    return bytes_of<std::uint64_t>(kRows * extent.count());
  }
};
TUTTI_SHARE_KERNEL(FoldBlocks);

/// Over lanes, for less than a block.
struct FoldRest {
  const std::uint64_t* words;
  std::int64_t* lanes;
  Index count;
  TUTTI_KERNEL void operator()(Index lane) const {
    std::uint64_t total = 0;
    for (Index i = lane; i < count; i += kChecksumLanes) total += words[i];
    add_exactly(lanes + lane, static_cast<std::int64_t>(total));
  }
};
TUTTI_SHARE_KERNEL(FoldRest);

}  // namespace tutti::engine
