// Matrix products on the calling thread: tutti's own with AVX2 or AVX-512, and otherwise oneDNN's.
#pragma once

#include "cpu/gemm/gemm_tiles.h"
#include "cpu/workspace.h"
#include "device/problems.h"

namespace tutti::cpu {

/// Null where oneDNN multiplies.
const TileSet* best_tiles();

/// Takes no batch. While it multiplies, it may fetch lines of `wanted` into the cache. `wanted`
/// keeps the rest.
void gemm(const Gemm& product, Workspace& packing, Ahead& wanted);

}  // namespace tutti::cpu
