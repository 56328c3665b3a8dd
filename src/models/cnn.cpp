#include "models/cnn.h"

#include "core/error.h"
#include "ops/activation.h"
#include "ops/dropout.h"
#include "ops/flatten.h"
#include "ops/layers.h"
#include "ops/pooling.h"

namespace tutti {
namespace {

class Cnn final : public Architecture {
 public:
  explicit Cnn(const Table& table)
      : filters_(table.integers("filters", {32, 64, 128, 128, 128}, kChannels)),
        dropout_(table.number("dropout", 0.5, kFraction)),
        dense_(table.integers("dense", {128, 64, 32}, kChannels)),
        norm_(read_batch_norm(table)) {
    if (filters_.empty() || filters_.size() > 12) table.fail("filters", "must list 1 to 12 blocks");
  }

  Value build(const Builder& net, Value x, Index outputs) const override {
    const Index smallest = (Index{3} << filters_.size()) - 2;
    if (std::min(x.extent(1), x.extent(2)) < smallest) {
      throw InputError(
          "{} blocks need a data.size of at least {}; raise that, or list fewer filters",
          filters_.size(), smallest);
    }
    for (Index i = 0; i < std::ssize(filters_); ++i) {
      const Builder block = net / "blocks" / i;
      x = relu(conv(block / "conv", x, {.channels = filters_[i], .kernel = 3}));
      x = max_pool(batch_norm(block / "bn", x, norm_), {.kernel = 2});
    }
    x = flatten(dropout(x, dropout_));
    for (Index i = 0; i < std::ssize(dense_); ++i)
      x = relu(linear(net / "dense" / i, x, dense_[i]));
    return linear(net / "head", x, outputs);
  }

  std::optional<std::string> head() const override { return "head."; }

 private:
  std::vector<Index> filters_;
  double dropout_;
  std::vector<Index> dense_;
  BatchNormOptions norm_;
};

}  // namespace

std::unique_ptr<Architecture> make_cnn(const Table& table) { return std::make_unique<Cnn>(table); }

}  // namespace tutti
