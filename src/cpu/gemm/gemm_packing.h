// Copies blocks of a matrix into the order in which the tiles of a product read them.
#pragma once

#include "device/problems.h"

namespace tutti::cpu {

/// Makes panels [depth, width] of the first `columns` columns of b, `width · depth` apart. The last
/// is filled with zeros up to whole `lanes`. Both `width` and `lanes` are multiples of 8.
void pack_columns(const Matrix<const float>& b, Index depth, Index columns, Index width,
                  Index lanes, float* panels);

/// Makes panels [depth, kTileRows] from a stored as [depth, rows].
void pack_rows(const Matrix<const float>& a, Index depth, Index rows, float* panels);

/// From a matrix stored as [rows, columns] to one of [columns, rows].
void transpose(const Matrix<const float>& from, Index rows, Index columns, const Matrix<float>& to);

}  // namespace tutti::cpu
