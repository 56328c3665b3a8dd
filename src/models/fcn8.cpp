#include "models/fcn8.h"

#include "core/error.h"
#include "ops/add.h"
#include "ops/layers.h"
#include "ops/pooling.h"
#include "ops/resize.h"

namespace tutti {
namespace {

class Fcn8 final : public Architecture {
 public:
  explicit Fcn8(const Table& table)
      : filters_(table.integers("filters", {64, 128, 256, 512, 512}, kChannels)),
        norm_(read_batch_norm(table)) {
    if (filters_.size() != 5) table.fail("filters", "must list five levels");
  }

  Value build(const Builder& net, Value x, Index outputs) const override {
    const Sizes size(x.extent(1), x.extent(2));
    if (std::min(size.height, size.width) < 32)
      throw InputError("it needs a data.size of at least 32");
    std::vector<Value> levels;
    // Numbered as in torchvision's vgg16_bn, where each ReLU and pool has a number too.
    Index number = 0;
    for (std::size_t level = 0; level < filters_.size(); ++level, ++number) {
      for (int i = 0; i < (level < 2 ? 2 : 3); ++i, number += 3) {
        x = conv(net / "features" / number, x,
                 {.channels = filters_[level], .kernel = 3, .padding = 1});
        x = batch_norm(net / "features" / (number + 1), x, norm_, Then::Relu);
      }
      levels.push_back(x = max_pool(x, {.kernel = 2}));
    }
    Value scores = conv(net / "score32", levels[4], {.channels = outputs});
    for (const Index level : {3, 2}) {
      const Value finer =
          conv(net / (level == 3 ? "score16" : "score8"), levels[level], {.channels = outputs});
      scores = add(resize_bilinear(scores, {finer.extent(1), finer.extent(2)}), finer);
    }
    return resize_bilinear(scores, size);
  }

  std::optional<std::string> head() const override { return "score"; }

 private:
  std::vector<Index> filters_;
  BatchNormOptions norm_;
};

}  // namespace

std::unique_ptr<Architecture> make_fcn8(const Table& table) {
  return std::make_unique<Fcn8>(table);
}

}  // namespace tutti
