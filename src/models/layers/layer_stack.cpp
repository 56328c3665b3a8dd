#include "models/layers/layer_stack.h"

#include <algorithm>

#include "core/error.h"
#include "models/layers/layer_list.h"
#include "ops/shape/crop.h"

namespace tutti::models {
namespace {

class LayerStack final : public Architecture {
 public:
  explicit LayerStack(const recipe::Table& table) : layers_(read_layers(table)) {}

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    if (!x.has_time()) return stack(net, x, outputs);
    // A waveform may have any length, so it is padded to one that the layers can take. If there is
    // none, they fail on the length that they were given.
    const Index least = shortest(x.extent(2)).value_or(1);
    const Value y = stack(net, ops::resize_time(x, longer(x.length(), least)), outputs);
    if (y.rank() != 3) return y;
    // Cutting or padding is for the edges, and must not hide a stride that nothing undoes.
    const Index long_one = std::max<Index>(16 * least, 1 << 18);
    if (std::abs(try_out(long_one, x.extent(2)) - long_one) >= long_one / 8) {
      throw InputError(
          "the layers turn {} samples into {}; each stride needs a layer that undoes it",
          std::max(x.extent(1), least), y.extent(1));
    }
    return ops::resize_time(y, x.length());
  }

  std::optional<std::string> head() const override {
    const auto last =
        std::ranges::find(layers_.rbegin(), layers_.rend(), true, &ListedLayer::projects);
    return last == layers_.rend() ? std::nullopt : std::optional(last->name + ".");
  }

 private:
  Value stack(const nn::Builder& net, Value x, Index outputs) const {
    std::vector<Value> values{x};
    for (const ListedLayer& each : layers_) {
      try {
        x = values[each.sources.front()];
        if (each.layer.merge == nullptr) x = each.layer.apply(net / each.name, x, outputs);
        for (std::size_t i = 1; i < each.sources.size(); ++i)
          x = merge(each.layer, x, values[each.sources[i]]);
      } catch (const InputError& error) {
        throw InputError("{}: {}", each.where, error.what());
      }
      values.push_back(x);
    }
    return x;
  }

  static Value merge(const Layer& layer, Value a, Value b) {
    // Broadcasting would set the examples of one against another axis of the other.
    if (a.rank() != b.rank()) {
      throw InputError(
          "{} and {} differ in their number of axes; `mean` keeps its axes, and `reshape` adds "
          "some",
          to_text(a.shape()), to_text(b.shape()));
    }
    if (!a.has_time() || !b.has_time()) return layer.merge(a, b);
    // Strides leave sequences of slightly different lengths, so the longer is cut.
    const Length length = shorter(a.length(), b.length());
    return layer.merge(ops::cut_time(a, length), ops::cut_time(b, length));
  }

  /// Returns the length of the output.
  Index try_out(Index length, Index channels) const {
    Graph graph(Graph::Mode::Inference);
    const Value x = graph.input({1, length, channels});
    graph.set_time(x, true);
    return stack(nn::Builder(graph), x, channels).extent(1);
  }

  /// A power of two.
  std::optional<Index> shortest(Index channels) const {
    for (Index length = 1; length <= Index{1} << 20; length *= 2) {
      try {
        try_out(length, channels);
        return length;
      } catch (const InputError&) {
        continue;
      }
    }
    return std::nullopt;
  }

  std::vector<ListedLayer> layers_;
};

}  // namespace

std::unique_ptr<Architecture> make_layer_stack(const recipe::Table& table) {
  return std::make_unique<LayerStack>(table);
}

}  // namespace tutti::models
