#include "models/layers/layer_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace tutti::models {
namespace {

constexpr Index kMaxLayers = 2000;
constexpr std::size_t kMaxNestedBlocks = 16;

class ListReader {
 public:
  explicit ListReader(const recipe::Table& model) : model_(model) {
    for (const auto family :
         {learnt_layers(), norm_layers(), pointwise_layers(), shape_layers(), spectral_layers()})
      types_.insert(types_.end(), family.begin(), family.end());
    if (model.has("blocks")) block_names_ = blocks().keys();
    choices_.assign(block_names_.begin(), block_names_.end());
    for (const LayerType& type : types_) choices_.push_back(type.name);
  }

  std::vector<ListedLayer> read() && {
    const std::vector<recipe::Table> layers = model_.tables("layers");
    if (layers.empty()) model_.missing("layers");
    read_list(layers, "", {0});
    for (const std::string& name : block_names_) {
      if (!used_blocks_.contains(name)) blocks().fail(name, "is the `type` of no layer");
    }
    std::set<std::size_t> taken;
    for (const ListedLayer& each : listed_) taken.insert(each.sources.begin(), each.sources.end());
    for (std::size_t i = 1; i < listed_.size(); ++i) {
      if (!taken.contains(i)) tables_[i - 1].fail("feeds no later layer");
    }
    return std::move(listed_);
  }

 private:
  using Sources = std::vector<std::size_t>;
  using Scope = std::map<std::string, std::size_t>;

  recipe::Table blocks() const { return model_.table("blocks"); }

  void read_list(const std::vector<recipe::Table>& layers, const std::string& prefix,
                 const Sources& inputs) {
    Scope scope{{"input", inputs.front()}};
    for (std::size_t i = 1; i < inputs.size(); ++i)
      scope[fmt::format("input{}", i + 1)] = inputs[i];
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const recipe::Table& table = layers[i];
      const std::string name = table.text("name", std::to_string(i));
      if (name.empty() || name.starts_with("tutti") || scope.contains(name) ||
          !names_.insert(prefix + name).second)
        table.fail("name", "is empty, reserved or taken by an earlier layer");
      Sources sources = read_sources(table, scope);
      if (sources.empty()) sources.push_back(i == 0 ? inputs.front() : listed_.size());
      const std::string type = table.choice("type", recipe::kRequired, choices_);
      // A block comes first, so that a new type of layer never changes a stored model.
      if (std::ranges::count(block_names_, type) > 0) {
        read_block(table, type, prefix + name, sources);
      } else {
        read_layer(table, type, prefix + name, sources);
      }
      scope[name] = listed_.size();
    }
  }

  static Sources read_sources(const recipe::Table& table, const Scope& scope) {
    Sources sources;
    for (const std::string& name : table.texts("from")) {
      if (!scope.contains(name))
        table.fail(
            "from",
            fmt::format(R"(names "{}", which is neither "input" nor an earlier layer)", name));
      sources.push_back(scope.at(name));
    }
    return sources;
  }

  void read_layer(const recipe::Table& table, const std::string& type, const std::string& name,
                  const Sources& sources) {
    if (std::ssize(listed_) == kMaxLayers)
      model_.fail("layers", "may list at most 2000, with those in blocks");
    if (type == "stft") last_stft_ = table;
    if (type == "istft" && last_stft_) inherit_frames(table, *last_stft_);
    Layer layer = std::ranges::find(types_, type, &LayerType::name)->read(table);
    table.finish();
    const bool merges = layer.merge != nullptr;
    if (merges != (sources.size() > 1))
      table.fail("from", merges ? "must name two layers or more" : "must name one layer");
    const std::string as = open_blocks_.empty() ? "" : fmt::format(R"(, as "{}")", name);
    listed_.push_back({name, table.where("type") + as, sources, std::move(layer),
                       type == "linear" || type.starts_with("conv")});
    tables_.push_back(table);
  }

  void read_block(const recipe::Table& call, const std::string& type, const std::string& name,
                  Sources sources) {
    if (std::ranges::count(open_blocks_, type) > 0) call.fail("type", "uses a block within itself");
    if (open_blocks_.size() == kMaxNestedBlocks)
      call.fail("type", "nests blocks deeper than the limit of 16");
    const std::vector<recipe::Table> written = blocks().tables(type);
    if (written.empty()) blocks().fail(type, "has no layers");
    used_blocks_.insert(type);
    open_blocks_.push_back(type);
    const std::optional<Index> repeats = read_repeats(call);
    for (Index turn = 0; turn < repeats.value_or(1); ++turn) {
      std::vector<recipe::Table> layers;
      layers.reserve(written.size());
      for (const recipe::Table& each : written) layers.push_back(each.with_arguments(call, turn));
      read_list(layers, repeats ? fmt::format("{}.{}.", name, turn) : name + ".", sources);
      for (std::size_t i = 0; i < layers.size(); ++i) {
        // Those of an `istft` may differ from use to use.
        if (layers[i].text("type", recipe::kRequired) != "istft")
          written[i].keep_defaults_of(layers[i]);
      }
      sources.front() = listed_.size();
    }
    open_blocks_.pop_back();
    if (call.has("each")) call.table("each").finish();
    call.finish();
  }

  static std::optional<Index> read_repeats(const recipe::Table& call) {
    std::optional<Index> repeats;
    if (call.has("repeat")) repeats = call.integer("repeat", recipe::kRequired, {1, kMaxLayers});
    if (!call.has("each")) return repeats;
    const recipe::Table each = call.table("each");
    for (const std::string& key : each.keys()) {
      const Index length = each.length_of(key);
      if (length == 0) each.fail(key, "must list a value for each repeat");
      if (repeats.value_or(length) != length)
        each.fail(key, fmt::format("has {} values for {} repeats", length, *repeats));
      repeats = length;
    }
    return repeats;
  }

  recipe::Table model_;
  std::vector<LayerType> types_;
  std::vector<std::string> block_names_;
  std::vector<std::string_view> choices_;
  std::vector<std::string> open_blocks_;
  std::set<std::string> used_blocks_;
  std::set<std::string> names_;
  std::vector<ListedLayer> listed_;
  std::vector<recipe::Table> tables_;
  std::optional<recipe::Table> last_stft_;
};

}  // namespace

std::vector<ListedLayer> read_layers(const recipe::Table& model) {
  return ListReader(model).read();
}

}  // namespace tutti::models
