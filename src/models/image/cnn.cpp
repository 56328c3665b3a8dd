#include "models/image/cnn.h"

#include "core/error.h"
#include "nn/layers.h"
#include "ops/convolution/pooling.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/dropout.h"
#include "ops/shape/flatten.h"

namespace tutti::models {
namespace {

class Cnn final : public Architecture {
 public:
  explicit Cnn(const recipe::Table& table)
      : filters_(table.integers("filters", {32, 64, 128, 128, 128}, kChannels)),
        dropout_(table.number("dropout", 0.5, recipe::kFraction)),
        dense_(table.integers("dense", {128, 64, 32}, kChannels)),
        norm_(read_batch_norm(table)) {
    if (filters_.empty() || filters_.size() > 12) table.fail("filters", "must list 1 to 12 blocks");
  }

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    const Index smallest = (Index{3} << filters_.size()) - 2;
    if (std::min(x.extent(1), x.extent(2)) < smallest) {
      throw InputError(
          "{} blocks need a data.size of at least {}; raise that, or list fewer filters",
          filters_.size(), smallest);
    }
    for (Index i = 0; i < std::ssize(filters_); ++i) {
      const nn::Builder block = net / "blocks" / i;
      x = ops::relu(nn::conv(block / "conv", x, {.channels = filters_[i], .kernel = 3}));
      x = ops::max_pool(nn::batch_norm(block / "bn", x, norm_), {.kernel = 2});
    }
    x = ops::flatten(ops::dropout(x, dropout_));
    for (Index i = 0; i < std::ssize(dense_); ++i)
      x = ops::relu(nn::linear(net / "dense" / i, x, dense_[i]));
    return nn::linear(net / "head", x, outputs);
  }

  std::optional<std::string> head() const override { return "head."; }

 private:
  std::vector<Index> filters_;
  double dropout_;
  std::vector<Index> dense_;
  ops::BatchNormOptions norm_;
};

}  // namespace

std::unique_ptr<Architecture> make_cnn(const recipe::Table& table) {
  return std::make_unique<Cnn>(table);
}

}  // namespace tutti::models
