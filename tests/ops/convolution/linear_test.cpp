#include "ops/convolution/matmul.h"
#include "ops/sequence/lstm.h"
#include "support/op_check.h"

namespace tutti::test {
namespace {

TUTTI_ON_EVERY_DEVICE(LinearOps);

TEST_P(LinearOps, Matmul) {
  const auto build = [](const auto& in) { return matmul(in[0], in[1]); };
  EXPECT_EQ(run_op(device(), {{{1, 2, 2}, {3, 2}}, build, {{1, 2, 3, 4}, {1, 0, 0, 1, 10, 1}}}),
            (Samples{1, 2, 12, 3, 4, 34}));
  check_gradients(device(), {{{2, 7, 5}, {3, 1, 5}}, build});
}

// The forward pass is checked against PyTorch's, as part of Demucs.
TEST_P(LinearOps, LstmInBothDirections) {
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    check_gradients(device(), {{{3, 5, 44}, {44, 11}}, [&](const auto& in) {
                                 return lstm_recurrence(in[0], in[1], direction);
                               }});
  }
}

}  // namespace
}  // namespace tutti::test
