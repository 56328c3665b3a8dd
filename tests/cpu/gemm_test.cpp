#include "cpu/gemm/tiled_gemm.h"
#include "graph/evaluator.h"
#include "support/every_device.h"
#include "support/samples.h"

#define TUTTI_TARGET
#include "cpu/gemm/gemm_tile_loops.h"

namespace tutti::test {
namespace {

using Mnk = std::array<Index, 3>;

/// Operands that end with their last row, so that the address sanitizer sees any read past it.
struct Operands {
  /// The bits of `form` transpose a, transpose b, and accumulate. `gap` values lie between rows.
  Operands(const Mnk& sizes, unsigned form, Index gap)
      : g{.m = sizes[0], .n = sizes[1], .k = sizes[2], .accumulate = (form & 4U) != 0} {
    std::uint64_t seed = 0;
    const auto fill = [&]<class T>(Matrix<T>& matrix, Samples& values, Index rows, Index columns,
                                   bool transposed) {
      if (transposed) std::swap(rows, columns);
      values = uniform_noise(std::max<Index>(rows * (columns + gap) - gap, 1), ++seed);
      matrix = {values.data(), columns + gap, transposed};
    };
    fill(g.a, a, g.m, g.k, (form & 1U) != 0);
    fill(g.b, b, g.k, g.n, (form & 2U) != 0);
    fill(g.c, c, g.m, g.n, false);
  }

  Samples multiply_by_hand() const {
    const auto steps = [](const Matrix<const float>& x) {
      return x.transposed ? std::pair<Index, Index>(1, x.stride)
                          : std::pair<Index, Index>(x.stride, 1);
    };
    const auto [a_row, a_step] = steps(g.a);
    const auto [b_step, b_column] = steps(g.b);
    Samples product = c;
    for (Index i = 0; i < g.m * g.n; ++i) {
      float& out = product[i / g.n * g.c.stride + i % g.n];
      const float* row = g.a.data + i / g.n * a_row;
      const float* column = g.b.data + i % g.n * b_column;
      double sum = g.accumulate ? out : 0;
      for (Index k = 0; k < g.k; ++k) sum += double{row[k * a_step]} * column[k * b_step];
      out = static_cast<float>(sum);
    }
    return product;
  }

  Gemm g;
  Samples a, b, c;
};

TUTTI_ON_EVERY_DEVICE(GemmLibraries);

TEST_P(GemmLibraries, HonoursTransposesStridesAndAccumulation) {
  const auto stream = device().make_stream();
  for (const Mnk& sizes :
       {Mnk{1, 72, 64}, {2, 64, 32}, {3, 37, 29}, {4, 48, 72}, {7, 64, 16}, {41, 5, 18}}) {
    for (unsigned form = 0; form < 8; ++form) {
      Operands given(sizes, form, 3);
      // Rows past the result must stay as they are.
      given.c.resize(75 * given.g.c.stride, 0.5F);
      const std::array on_device{upload(device(), *stream, given.a),
                                 upload(device(), *stream, given.b),
                                 upload(device(), *stream, given.c)};
      Gemm g = given.g;
      g.a.data = on_device[0].as<float>();
      g.b.data = on_device[1].as<float>();
      g.c.data = on_device[2].as<float>();
      stream->gemm(g);
      Samples got(given.c.size());
      stream->read(got.data(), g.c.data, on_device[2].bytes());
      EXPECT_TRUE(all_near(got, given.multiply_by_hand(), 1e-5)) << g.m << " rows, form " << form;
    }
  }
}

void expect_right_products(const cpu::TileSet* tiles) {
  if (tiles == nullptr) GTEST_SKIP() << "this processor lacks the instructions";
  cpu::Workspace packing;
  // Empty and small; each width of tile, whole and ragged; few rows; then several blocks of the
  // depth, of the columns and of the rows.
  for (const Mnk& sizes : {Mnk{3, 4, 0},
                           {3, 0, 4},
                           {1, 1, 1},
                           {13, 16, 9},
                           {10, 32, 8},
                           {11, 48, 7},
                           {9, 71, 19},
                           {2, 64, 40},
                           {53, 3, 11},
                           {23, 7, 70},
                           {59, 28, 66},
                           {15, 108, 36},
                           {15, 23, 83},
                           {17, 17, 530},
                           {9, 290, 250},
                           {1543, 65, 2}}) {
    for (unsigned form = 0; form < 16; ++form) {
      // Only distant rows are packed.
      Operands given(sizes, form, form < 8 ? 0 : 200);
      const Samples wanted = given.multiply_by_hand();
      cpu::Ahead ahead{given.a.data(), form % 3, std::ssize(given.a)};
      cpu::tiled_gemm(given.g, *tiles, packing, ahead);
      ASSERT_TRUE(all_near(given.c, wanted, 3e-6 * std::sqrt(given.g.k + 1)))
          << testing::PrintToString(sizes) << ", form " << form;
    }
  }
}

TEST(TiledGemm, IsRightWithAvx2) { expect_right_products(cpu::avx2_tiles()); }
TEST(TiledGemm, IsRightWithAvx512) { expect_right_products(cpu::avx512_tiles()); }

struct Narrow {
  using Vector [[gnu::vector_size(4)]] = float;
  static constexpr int kStripVectors = 2;
  static constexpr int kSums = 2;
  static Vector broadcast(float x) { return Vector{x}; }
  static Vector mul_add(Vector a, Vector b, Vector c) { return a * b + c; }
};

/// The tiles of AVX-512, from whatever instructions there are.
struct Wide {
  using Vector [[gnu::vector_size(64)]] = float;
  static constexpr int kVectors = 4;
  static constexpr int kStripVectors = 4;
  static constexpr int kSums = 24;
  static void narrower(const cpu::Strips& product) { cpu::StripLoops<Narrow>::run(product); }
  static Vector broadcast(float x) { return Vector{} + x; }
  static Vector mul_add(Vector a, Vector b, Vector c) { return a * b + c; }
  static float add_lanes(Vector x) {
    float sum = 0;
    for (int i = 0; i < 16; ++i) sum += x[i];
    return sum;
  }
};

TEST(TiledGemm, IsRightWithTheWidestTilesOnAnyProcessor) {
  static constexpr cpu::TileSet kTiles = cpu::TileLoops<Wide>::set("wide");
  expect_right_products(&kTiles);
}

}  // namespace
}  // namespace tutti::test
