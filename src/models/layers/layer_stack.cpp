#include "models/layers/layer_stack.h"

#include <algorithm>

#include "core/error.h"
#include "models/layers/layer_types.h"
#include "ops/shape/resize_time.h"

namespace tutti::models {
namespace {

constexpr Index kMaxLayers = 2000;

class LayerStack final : public Architecture {
 public:
  explicit LayerStack(const recipe::Table& table) {
    const std::vector<recipe::Table> layers = table.tables("layers");
    if (layers.empty()) table.missing("layers");
    if (std::ssize(layers) > kMaxLayers) table.fail("layers", "may list at most 2000");
    for (const recipe::Table& layer : layers) read_entry(layer);
    for (std::size_t i = 1; i < entries_.size(); ++i) {
      const auto takes = [&](const Entry& entry) {
        return std::ranges::count(entry.sources, i) > 0;
      };
      if (std::ranges::none_of(entries_, takes)) layers[i - 1].fail("feeds no later layer");
    }
  }

  Value build(const nn::Builder& net, Value x, Index outputs) const override {
    if (x.shape().size() != 3) return stack(net, x, outputs);
    // A waveform may have any length, so it is padded to one that the layers can take.
    const Index least = shortest(x.extent(2));
    check_rate(std::max<Index>(16 * least, 1 << 18), x.extent(2));
    const Value y = stack(net, ops::resize_time(x, longer(x.length(), least)), outputs);
    return y.shape().size() == 3 ? ops::resize_time(y, x.length()) : y;
  }

  std::optional<std::string> head() const override { return head_; }

 private:
  struct Entry {
    std::string name;
    std::string where;
    /// 0 is the model's input, and i + 1 the output of layer i.
    std::vector<std::size_t> sources;
    Layer layer;
  };

  void read_entry(const recipe::Table& table) {
    Entry entry{table.text("name", std::to_string(entries_.size())), table.where("type")};
    if (entry.name.empty() || entry.name.starts_with("tutti") || find(entry.name)) {
      table.fail("name", "is empty, reserved or taken by an earlier layer");
    }
    for (const std::string& name : table.texts("from")) {
      if (!find(name))
        table.fail(
            "from",
            fmt::format(R"(names "{}", which is neither "input" nor an earlier layer)", name));
      entry.sources.push_back(*find(name));
    }
    entry.layer = read_layer(table);
    const std::string type = table.text("type", recipe::kRequired);
    if (type == "linear" || type.starts_with("conv")) head_ = entry.name + ".";
    table.finish();
    if (entry.sources.empty()) entry.sources.push_back(entries_.size());
    if ((entry.layer.merge != nullptr) != (entry.sources.size() > 1)) {
      table.fail("from", entry.layer.merge != nullptr ? "must name two layers or more"
                                                      : "must name one layer");
    }
    entries_.push_back(std::move(entry));
  }

  std::optional<std::size_t> find(const std::string& name) const {
    if (name == "input") return 0;
    const auto entry = std::ranges::find(entries_, name, &Entry::name);
    return entry == entries_.end() ? std::nullopt
                                   : std::optional<std::size_t>(entry - entries_.begin() + 1);
  }

  Value stack(const nn::Builder& net, Value x, Index outputs) const {
    std::vector<Value> values{x};
    for (const Entry& entry : entries_) {
      try {
        x = values[entry.sources.front()];
        if (entry.layer.merge == nullptr) x = entry.layer.apply(net / entry.name, x, outputs);
        for (std::size_t i = 1; i < entry.sources.size(); ++i)
          x = merge(entry, x, values[entry.sources[i]]);
      } catch (const InputError& error) {
        throw InputError("{}: {}", entry.where, error.what());
      }
      values.push_back(x);
    }
    return x;
  }

  /// Strides leave sequences of slightly different lengths, so the longer is cut.
  static Value merge(const Entry& entry, Value a, Value b) {
    if (a.shape().size() != 3 || b.shape().size() != 3) return entry.layer.merge(a, b);
    const Length length = shorter(a.length(), b.length());
    return entry.layer.merge(ops::cut_time(a, length), ops::cut_time(b, length));
  }

  /// Cutting or padding is for the edges, and must not hide a stride that nothing undoes.
  void check_rate(Index length, Index channels) const {
    Graph graph(Graph::Mode::Inference);
    const Value y = stack(nn::Builder(graph), graph.input({1, length, channels}), channels);
    if (y.shape().size() != 3 || std::abs(y.extent(1) - length) < length / 8) return;
    throw InputError("the layers turn {} samples into {}; each stride needs a layer that undoes it",
                     length, y.extent(1));
  }

  /// A power of two.
  Index shortest(Index channels) const {
    Index length = 1;
    for (; length < Index{1} << 20; length *= 2) {
      try {
        Graph graph(Graph::Mode::Inference);
        stack(nn::Builder(graph), graph.input({1, length, channels}), channels);
        break;
      } catch (const InputError&) {
        continue;
      }
    }
    return length;
  }

  std::vector<Entry> entries_;
  /// The last layer that sets the number of channels.
  std::optional<std::string> head_;
};

}  // namespace

std::unique_ptr<Architecture> make_layer_stack(const recipe::Table& table) {
  return std::make_unique<LayerStack>(table);
}

}  // namespace tutti::models
