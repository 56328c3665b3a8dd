#include "cpu/convolution/onednn_convolutions.h"

#include <dnnl.hpp>

#include <mutex>
#include <string_view>

#include "core/error.h"

namespace tutti::cpu {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

/// Images of ever new sizes would otherwise pile up generated code.
constexpr std::size_t kMaxCachedPrimitives = 256;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

memory::desc floats(const memory::dims& sizes, Tag order) {
  return {sizes, memory::data_type::f32, order};
}

memory::desc x_of(const Convolution& s) {
  return floats({s.batch, s.inputs, s.height.length, s.length}, Tag::nhwc);
}

memory::desc y_of(const Convolution& s) {
  return floats({s.batch, s.outputs, s.height.windows(), s.output_length()}, Tag::nhwc);
}

/// In tutti's order, or in whichever suits the primitive.
memory::desc w_of(const Convolution& s, bool any_order) {
  memory::dims sizes{s.outputs / s.groups, s.inputs / s.groups, s.height.kernel, s.kernel};
  if (s.groups > 1) sizes.insert(sizes.begin(), s.groups);
  const Tag ours = s.groups > 1 ? Tag::gohwi : Tag::ohwi;
  return floats(sizes, any_order ? Tag::any : ours);
}

/// Empty if oneDNN cannot do it. `hint` is the forward pass, for the other two.
template <class Primitive, class... Hint>
typename Primitive::primitive_desc describe(const Convolution& s, const Hint&... hint) {
  dnnl::primitive_attr attributes;
  // oneDNN's own scratch memory belongs to the thread that made the primitive.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const auto with = [&](const auto&... problem) -> typename Primitive::primitive_desc {
#if DNNL_VERSION_MAJOR < 3
    return {typename Primitive::desc(problem...), attributes, engine(), hint..., true};
#else
    return {engine(), problem..., hint..., attributes, true};
#endif
  };
  const auto of_kind = [&](auto... kind) {
    return with(kind..., dnnl::algorithm::convolution_direct, x_of(s), w_of(s, true), y_of(s),
                memory::dims{s.height.stride, s.stride},
                memory::dims{s.height.dilation - 1, s.dilation - 1},
                memory::dims{s.height.before, s.before}, memory::dims{s.height.after, s.after});
  };
  if constexpr (sizeof...(Hint) == 0) {
    return of_kind(dnnl::prop_kind::forward_training);
  } else {
    return of_kind();
  }
}

dnnl::primitive_desc describe(Product product, const Convolution& shape) {
  auto forward = describe<dnnl::convolution_forward>(shape);
  if (!forward || product == Product::Output) return forward;
  if (product == Product::InputGradient) {
    return describe<dnnl::convolution_backward_data>(shape, forward);
  }
  return describe<dnnl::convolution_backward_weights>(shape, forward);
}

/// Stranger padding is rare, and not worth the risk of a fault in oneDNN's generated code.
bool is_ordinary(const Axis& axis) {
  return axis.before < axis.span() && axis.after < axis.span() && axis.after >= 0;
}

}  // namespace

struct OnednnConvolutions::Primitives {
  dnnl::primitive convolve;
  /// Between tutti's order of the weights, or their gradient, and the primitive's.
  dnnl::reorder repack;
  memory::desc x, w, y, packed, scratch;

  static std::shared_ptr<const Primitives> make(Product product, const Convolution& shape) {
    if (!is_ordinary(shape.height) || !is_ordinary(shape.width())) return nullptr;
    // oneDNN sets up its globals on first use, in ways that the thread sanitizer cannot follow.
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    const dnnl::primitive_desc chosen = describe(product, shape);
    if (!chosen || std::string_view(chosen.impl_info_str()).starts_with("ref")) return nullptr;
    const bool gives_weights = product == Product::WeightGradient;
    const memory::desc w = w_of(shape, false);
    const memory::desc packed =
        gives_weights ? chosen.diff_weights_desc(0) : chosen.weights_desc(0);
    const dnnl::reorder::primitive_desc repack(engine(), gives_weights ? packed : w, engine(),
                                               gives_weights ? w : packed);
    return std::make_shared<Primitives>(Primitives{dnnl::primitive(chosen), dnnl::reorder(repack),
                                                   x_of(shape), w, y_of(shape), packed,
                                                   chosen.scratchpad_desc()});
  }

  Index packed_bytes() const { return round_up(static_cast<Index>(packed.get_size()), kAlignment); }
  Index workspace_bytes() const { return packed_bytes() + static_cast<Index>(scratch.get_size()); }

  void run(Product product, const float* a, const float* b, float* result,
           Workspace& workspace) const {
    const auto at = [](const memory::desc& layout, const void* data) {
      return memory(layout, engine(), const_cast<void*>(data));
    };
    auto* room = static_cast<std::byte*>(workspace.get(workspace_bytes()));
    memory theirs = at(packed, room);
    memory ours = at(w, product == Product::WeightGradient ? result : b);
    std::unordered_map<int, memory> arguments{
        {DNNL_ARG_SCRATCHPAD, at(scratch, room + packed_bytes())}};
    if (product == Product::Output) {
      arguments.insert(
          {{DNNL_ARG_SRC, at(x, a)}, {DNNL_ARG_WEIGHTS, theirs}, {DNNL_ARG_DST, at(y, result)}});
    } else if (product == Product::InputGradient) {
      arguments.insert({{DNNL_ARG_DIFF_DST, at(y, a)},
                        {DNNL_ARG_WEIGHTS, theirs},
                        {DNNL_ARG_DIFF_SRC, at(x, result)}});
    } else {
      arguments.insert({{DNNL_ARG_SRC, at(x, a)},
                        {DNNL_ARG_DIFF_DST, at(y, b)},
                        {DNNL_ARG_DIFF_WEIGHTS, theirs}});
    }
    dnnl::stream stream(engine());
    if (product != Product::WeightGradient) repack.execute(stream, ours, theirs);
    convolve.execute(stream, arguments);
    if (product == Product::WeightGradient) repack.execute(stream, theirs, ours);
    stream.wait();
  }
};

bool OnednnConvolutions::run(const ConvolutionPass& pass, const float* a, const float* b,
                             float* result, Workspace& workspace) try {
  const Primitives* found = primitives(pass);
  if (found != nullptr) found->run(pass.product, a, b, result, workspace);
  return found != nullptr;
} catch (const dnnl::error& error) {
  throw Error("oneDNN failed on {}: {}", to_text(pass), error.what());
}

std::optional<Index> OnednnConvolutions::workspace_bytes(const ConvolutionPass& pass) {
  const Primitives* found = primitives(pass);
  return found != nullptr ? std::optional(found->workspace_bytes()) : std::nullopt;
}

const OnednnConvolutions::Primitives* OnednnConvolutions::primitives(const ConvolutionPass& pass) {
  auto entry = known_.find(pass);
  if (entry == known_.end()) {
    if (known_.size() == kMaxCachedPrimitives) known_.clear();
    entry = known_.emplace(pass, Primitives::make(pass.product, pass.shape)).first;
  }
  return entry->second.get();
}

}  // namespace tutti::cpu
