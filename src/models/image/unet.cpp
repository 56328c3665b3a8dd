#include "models/image/unet.h"

#include "core/error.h"
#include "nn/layers.h"
#include "ops/convolution/pooling.h"
#include "ops/convolution/resize.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/concat.h"

namespace tutti::models {
namespace {

/// Lets `guide` say which pixels of `skip` matter.
Value gate(const nn::Builder& net, Value skip, Value guide) {
  const Index inner = ceil_div(skip.extent(-1), 2);
  const Value own = nn::conv(net / "skip", skip, {.channels = inner, .bias = false});
  const Value both = ops::relu(ops::add(own, nn::conv(net / "guide", guide, {.channels = inner})));
  return ops::multiply(skip, ops::sigmoid(nn::conv(net / "score", both, {.channels = 1})));
}

class UNet final : public Architecture {
 public:
  explicit UNet(const recipe::Table& table)
      : filters_(table.integers("filters", {16, 32, 64, 128, 256}, kChannels)),
        block_(table.choice("block", "plain", {"plain", "residual", "atrous"})),
        attention_(table.flag("attention", false)),
        norm_(read_batch_norm(table)) {
    if (filters_.empty() || filters_.size() > 12) table.fail("filters", "must list 1 to 12 levels");
    if (block_ == "atrous") dilations_ = table.integers("dilations", {1, 3, 15}, {1, 1024});
  }

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    const Index levels = std::ssize(filters_);
    if (std::min(x.extent(1), x.extent(2)) < Index{1} << (levels - 1)) {
      throw InputError(
          "{} levels need a data.size of at least {}; raise that, or list fewer filters", levels,
          Index{1} << (levels - 1));
    }
    std::vector<Value> skips;
    for (Index i = 0; i < levels; ++i) {
      x = block(net / "down" / i, i == 0 ? x : ops::max_pool(x, {.kernel = 2}), filters_[i]);
      skips.push_back(x);
    }
    for (Index i = 0; i + 1 < levels; ++i) {
      Value skip = skips[levels - 2 - i];
      x = ops::resize_nearest(x, {skip.extent(1), skip.extent(2)});
      if (attention_) skip = gate(net / "gates" / i, skip, x);
      x = block(net / "up" / i, ops::concat(x, skip), skip.extent(-1));
    }
    return nn::conv(net / "head", x, {.channels = outputs});
  }

  std::optional<std::string> head() const override { return "head."; }

 private:
  Value twice(const nn::Builder& net, Value x, Index channels, Index dilation) const {
    for (const std::string n : {"1", "2"}) {
      x = nn::conv(net / ("conv" + n), x,
                   {.channels = channels, .kernel = 3, .padding = dilation, .dilation = dilation});
      x = nn::batch_norm(net / ("bn" + n), ops::relu(x), norm_);
    }
    return x;
  }

  Value block(const nn::Builder& net, Value x, Index channels) const {
    if (block_ == "plain") return twice(net, x, channels, 1);
    Value sum = nn::conv(net / "shortcut", x, {.channels = channels});
    if (block_ == "residual") return ops::add(sum, twice(net, x, channels, 1));
    for (Index i = 0; i < std::ssize(dilations_); ++i) {
      sum = ops::add(sum, twice(net / "branches" / i, x, channels, dilations_[i]));
    }
    return sum;
  }

  std::vector<Index> filters_;
  std::string block_;
  bool attention_;
  ops::BatchNormOptions norm_;
  std::vector<Index> dilations_;
};

}  // namespace

std::unique_ptr<Architecture> make_unet(const recipe::Table& table) {
  return std::make_unique<UNet>(table);
}

}  // namespace tutti::models
