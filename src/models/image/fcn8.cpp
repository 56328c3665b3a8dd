#include "models/image/fcn8.h"

#include "core/error.h"
#include "nn/layers.h"
#include "ops/convolution/pooling.h"
#include "ops/convolution/resize.h"
#include "ops/elementwise/add.h"

namespace tutti::models {
namespace {

class Fcn8 final : public Architecture {
 public:
  explicit Fcn8(const recipe::Table& table)
      : filters_(table.integers("filters", {64, 128, 256, 512, 512}, kChannels)),
        norm_(read_batch_norm(table)) {
    if (filters_.size() != 5) table.fail("filters", "must list five levels");
  }

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    const ops::Sizes size(x.extent(1), x.extent(2));
    if (std::min(size.height, size.width) < 32)
      throw InputError("it needs a data.size of at least 32");
    std::vector<Value> levels;
    // Numbered as in torchvision's vgg16_bn, where each ReLU and pool has a number too.
    Index number = 0;
    for (std::size_t level = 0; level < filters_.size(); ++level, ++number) {
      for (int i = 0; i < (level < 2 ? 2 : 3); ++i, number += 3) {
        x = nn::conv(net / "features" / number, x,
                     {.channels = filters_[level], .kernel = 3, .padding = 1});
        x = nn::batch_norm(net / "features" / (number + 1), x, norm_, ops::Then::Relu);
      }
      levels.push_back(x = ops::max_pool(x, {.kernel = 2}));
    }
    Value scores = nn::conv(net / "score32", levels[4], {.channels = outputs});
    for (const Index level : {3, 2}) {
      const Value finer =
          nn::conv(net / (level == 3 ? "score16" : "score8"), levels[level], {.channels = outputs});
      scores = ops::add(ops::resize_bilinear(scores, {finer.extent(1), finer.extent(2)}), finer);
    }
    return ops::resize_bilinear(scores, size);
  }

  std::optional<std::string> head() const override { return "score"; }

 private:
  std::vector<Index> filters_;
  ops::BatchNormOptions norm_;
};

}  // namespace

std::unique_ptr<Architecture> make_fcn8(const recipe::Table& table) {
  return std::make_unique<Fcn8>(table);
}

}  // namespace tutti::models
