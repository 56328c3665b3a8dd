// tutti's own matrix product. Training's matrices are long and narrow, or have only a few rows, and
// a library that packs both operands of each spends much of its time on that.
#pragma once

#include "cpu/gemm/gemm_tiles.h"
#include "cpu/workspace.h"
#include "device/problems.h"

namespace tutti::cpu {

void tiled_gemm(const Gemm& product, const TileSet& set, Workspace& packing, Ahead& wanted);

}  // namespace tutti::cpu
