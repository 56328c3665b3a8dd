#include "ops/sequence/recurrent_layer.h"

#include <array>

#include "graph/onnx.h"
#include "ops/convolution/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/elementwise/add.h"
#include "ops/sequence/along_axis.h"
#include "ops/sequence/gru.h"
#include "ops/stream/streaming.h"

namespace tutti::ops {
namespace {

struct RecurrentLayer {
  Cell cell;
  Value x;
  RecurrentWeights w;
  Direction direction;
  Index axis;

  Index width() const { return w.hidden_weight.extent(1); }

  Value biased(Value product) const {
    return add_bias(product, cell == Cell::Lstm ? add(w.input_bias, w.hidden_bias) : w.input_bias);
  }

  /// Two parameters in a row, or one, with the gates in ONNX's order.
  Onnx::Name reordered(Onnx& o, const Values& parts) const {
    const auto order = cell == Cell::Lstm ? std::array{0, 3, 1, 2} : std::array{1, 0, 2, 3};
    const Index count = parts.front().count();
    const Index gate = count / gates_of(cell);
    Shape shape = parts.front().shape();
    shape.front() *= std::ssize(parts);
    shape.insert(shape.begin(), 1);
    const std::array stored{o.weights(parts.front()), o.weights(parts.back())};
    return o.floats(shape, [&](Index i) {
      return stored[i / count][order[i % count / gate] * gate + i % gate];
    });
  }

  /// Gives the output, and then the last states.
  Onnx::Names write(Onnx& o, const Onnx::Name& input, const Values& states) const {
    std::vector<OnnxSequences> parts{{o, input, x, axis}};
    Onnx::Names inputs{parts[0].steps_first(), reordered(o, {w.input_weight}),
                       reordered(o, {w.hidden_weight}),
                       reordered(o, {w.input_bias, w.hidden_bias})};
    if (!states.empty()) inputs.emplace_back();  // no lengths
    for (const Value state : states)
      inputs.push_back(parts.emplace_back(o, o.of(state), state, axis).steps_first());
    Onnx::Attributes attributes{
        {"hidden_size", width()},
        {"direction", direction == Direction::Forward ? "forward" : "reverse"}};
    if (cell == Cell::Gru) attributes["linear_before_reset"] = 1;
    Onnx::Names results = o.node_with_outputs(
        1 + std::ssize(states), cell == Cell::Lstm ? "LSTM" : "GRU", inputs, attributes);
    results[0] = o.node("Squeeze", {results[0], o.integers({1})});
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = parts[i].restored(results[i]);
    return results;
  }

  /// The loop leaves out the `early` frames, which come before the sequence, but it must take one.
  Onnx::Name write_block(Onnx& o, const Values& states, Length early) const {
    const Length frames = x.length();
    const Length skipped = shorter(early, frames - 1);
    const Onnx::Names results = write(o, o.slice(o.of(x), 2, skipped, 0), states);
    const Onnx::Name begun = o.node("Less", {o.of(early), o.of(frames)});
    for (std::size_t i = 0; i < states.size(); ++i) {
      o.carry(states[i], o.node("Where", {begun, results[i + 1], o.number(0)}));
    }
    return o.padded(results[0], skipped, 0, x.rank());
  }

  /// `input` is the flow of x.
  Value run_block(Streaming& s, const Flow& input) const {
    // Before the sequence, shut gates keep the state at zero: a GRU's update gate is shut at 1.
    const float shut = cell == Cell::Lstm ? -1e30F : 1e30F;
    const Flow product{matmul(x, w.input_weight), input.delay, input.length};
    const Value gates = biased(input.delay > 0 ? s.confined(product, shut) : product.block);
    Values states{s.state(1, x, width())};
    Values sequences;
    if (cell == Cell::Lstm) {
      states.push_back(s.state(1, x, width()));
      sequences = continue_lstm(gates, w.hidden_weight, states[0], states[1]);
    } else {
      sequences = {continue_gru(gates, w.hidden_weight, w.hidden_bias, states[0])};
    }
    for (std::size_t i = 0; i < states.size(); ++i)
      s.carry(states[i], trim(sequences[i], x.extent(1) - 1, 0));
    const Length early = longer(Length(0) - s.start(input), 0);
    return described(sequences[0], {.inputs = {x}, .onnx = [=, *this](Onnx& o) {
                                      return write_block(o, states, early);
                                    }});
  }

  Flow stream(Streaming& s) const {
    const Flow input = s.flow(x);
    const RecurrentWeights own{s.parameter(w.input_weight), s.parameter(w.hidden_weight),
                               s.parameter(w.input_bias), s.parameter(w.hidden_bias)};
    const RecurrentLayer layer{cell, input.block, own, direction, axis};
    return {layer.run_block(s, input), input.delay, input.length};
  }
};

}  // namespace

Value recurrent_layer(Cell cell, Value x, const RecurrentWeights& weights, Direction direction,
                      Index axis) {
  axis = sequence_axis(x, axis, cell == Cell::Lstm ? "lstm" : "gru");
  const RecurrentLayer layer{cell, x, weights, direction, axis};
  const Value gates = layer.biased(matmul(x, weights.input_weight));
  const Value y =
      cell == Cell::Lstm
          ? lstm_recurrence(gates, weights.hidden_weight, direction, axis)
          : gru_recurrence(gates, weights.hidden_weight, weights.hidden_bias, direction, axis);
  const auto onnx = [layer](Onnx& o) { return layer.write(o, o.of(layer.x), {}).front(); };
  if (axis > 1) {
    const auto again = [=](const Values& in) {
      return recurrent_layer(cell, in[0], {in[1], in[2], in[3], in[4]}, direction, axis);
    };
    return framewise(
        y,
        {x, weights.input_weight, weights.hidden_weight, weights.input_bias, weights.hidden_bias},
        again, onnx);
  }
  Translation::StreamRule stream = [layer](Streaming& s) { return layer.stream(s); };
  if (direction == Direction::Backward) {
    stream = cannot_stream(cell == Cell::Lstm ? "it is not causal, since its LSTM is bidirectional"
                                              : "it is not causal, since its GRU is bidirectional");
  }
  return described(y, {{x}, stream, onnx});
}

}  // namespace tutti::ops
