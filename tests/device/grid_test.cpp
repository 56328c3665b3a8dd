#include "device/grid.h"

#include <gtest/gtest.h>

#include "core/random.h"
#include "device/launch.h"
#include "ops/shape/copy_kernels.h"
#include "support/parts.h"

namespace tutti::test {
namespace {

TEST(Divisor, DividesExactlyUpToItsLimit) {
  constexpr Index kLast = (Index{1} << 31) - 1;
  Random random(1, "divisor");
  for (int trial = 0; trial < 2000; ++trial) {
    const Index d = trial < 300 ? trial + 1 : 1 + random.below(Index{1} << (1 + trial % 30));
    const Index multiple = kLast / d * d;
    for (const Index n : {Index{0}, d - 1, d, multiple - 1, multiple, kLast, random.below(kLast)}) {
      ASSERT_EQ(Divisor(d).quotient(static_cast<int>(n)), n / d) << n << " / " << d;
    }
  }
}

TEST(Grid, TheSlicesOfALargeMapCoverEachCellOnce) {
  for (const Extent extent : {Extent(1, 2500), Extent(70, 33), Extent(3, 1001)}) {
    std::vector<int> visits(extent.count());
    for (const Grid& grid :
         grids_of({.form = Form::Map, .threads = 256, .extent = extent}, false, 1000)) {
      ASSERT_LE(grid.cells, std::min(1000, grid.blocks * 256));
      for (int i = 0; i < grid.cells; ++i) {
        ++visits.at((grid.first_row + i / grid.width) * extent.columns + grid.first_column +
                    i % grid.width);
      }
    }
    EXPECT_EQ(visits, std::vector(extent.count(), 1));
  }
}

TEST(Footprint, IsWideOnlyWhereEveryRowIsAlignedAndIndicesFit) {
  alignas(16) std::array<float, 8> memory{};
  const auto of = [&](Index offset, Index stride, Extent extent) {
    const CopyRows kernel{memory.data() + offset, stride, memory.data(), extent.columns};
    return footprint_of<CopyRows>(&kernel, extent);
  };
  EXPECT_TRUE(of(4, 12, {5, 8}).wide);
  EXPECT_EQ(of(4, 12, {5, 8}).bytes, 2 * 5 * 8 * 4);
  EXPECT_FALSE(of(2, 12, {5, 8}).wide);
  EXPECT_FALSE(of(0, 10, {5, 8}).wide);
  EXPECT_FALSE(of(0, 12, {5, 6}).wide);
  EXPECT_FALSE(of(0, Index{1} << 29, {5, 8}).wide);
}

}  // namespace
}  // namespace tutti::test
