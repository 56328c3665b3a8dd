#include "models/image/resnet.h"

#include <array>
#include <cmath>

#include "core/random.h"
#include "nn/layers.h"
#include "ops/convolution/pooling.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"

namespace tutti::models {
namespace {

Value plain_conv(const nn::Builder& net, Value x, Index channels, Index kernel, Index stride = 1) {
  return nn::conv(net, x,
                  {.channels = channels,
                   .kernel = kernel,
                   .stride = stride,
                   .padding = kernel / 2,
                   .bias = false});
}

class ResNet final : public Architecture {
 public:
  explicit ResNet(const recipe::Table& table)
      : depth_(table.integer("depth", 50, {})), norm_(read_batch_norm(table)) {
    if (depth_ != 18 && depth_ != 34 && depth_ != 50) table.fail("depth", "must be 18, 34 or 50");
  }

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    x = nn::batch_norm(net / "bn1", plain_conv(net / "conv1", x, 64, 7, 2), norm_, ops::Then::Relu);
    x = ops::max_pool(x, {.kernel = 3, .stride = 2, .padding = 1});
    const auto blocks = depth_ == 18 ? std::array{2, 2, 2, 2} : std::array{3, 4, 6, 3};
    for (Index stage = 0; stage < 4; ++stage) {
      for (Index i = 0; i < blocks[stage]; ++i) {
        x = block(net / ("layer" + std::to_string(stage + 1)) / i, x, Index{64} << stage,
                  stage > 0 && i == 0 ? 2 : 1);
      }
    }
    return nn::linear(net / "fc", ops::global_average_pool(x), outputs);
  }

  // Convolutions start from He's normal distribution, by their fan-out.
  void adjust(const ParameterLayout& layout, std::span<float> weights,
              std::uint64_t seed) const override {
    for (const Parameter& parameter : layout.all()) {
      if (parameter.shape.size() != 4) continue;
      const Index fan_out = parameter.range.count / parameter.shape.back();
      const auto deviation = static_cast<float>(std::sqrt(2 / static_cast<double>(fan_out)));
      Random(seed, "normal " + parameter.name).fill_normal(slice(weights, parameter));
      for (float& value : slice(weights, parameter)) value *= deviation;
    }
  }

  std::optional<std::string> head() const override { return "fc."; }

 private:
  Value block(const nn::Builder& net, Value x, Index width, Index stride) const {
    const auto layer = [&](const std::string& n, Value in, Index channels, Index kernel, Index step,
                           ops::Then then) {
      return nn::batch_norm(net / ("bn" + n),
                            plain_conv(net / ("conv" + n), in, channels, kernel, step), norm_,
                            then);
    };
    Value y = x;
    if (depth_ < 50) {
      y = layer("1", y, width, 3, stride, ops::Then::Relu);
      y = layer("2", y, width, 3, 1, ops::Then::Nothing);
    } else {
      y = layer("1", y, width, 1, 1, ops::Then::Relu);
      y = layer("2", y, width, 3, stride, ops::Then::Relu);
      y = layer("3", y, 4 * width, 1, 1, ops::Then::Nothing);
    }
    if (stride > 1 || x.extent(-1) != y.extent(-1)) {
      const nn::Builder shortcut = net / "downsample";
      x = nn::batch_norm(shortcut / "1", plain_conv(shortcut / "0", x, y.extent(-1), 1, stride),
                         norm_);
    }
    return ops::relu(ops::add(y, x));
  }

  Index depth_;
  ops::BatchNormOptions norm_;
};

}  // namespace

std::unique_ptr<Architecture> make_resnet(const recipe::Table& table) {
  return std::make_unique<ResNet>(table);
}

}  // namespace tutti::models
