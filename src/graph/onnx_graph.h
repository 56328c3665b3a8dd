// What an ONNX file holds, as plain data.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/shape.h"

namespace tutti {

struct OnnxGraph {
  static constexpr int kOperatorSet = 13;
  /// ONNX's own numbers.
  enum Type : Index { kFloat = 1, kInteger = 7, kDouble = 11 };

  using Names = std::vector<std::string>;
  using Attributes =
      std::map<std::string, std::variant<Index, float, std::string, std::vector<Index>>>;

  struct Node {
    std::string type;
    Names inputs;
    Names outputs;
    Attributes attributes;
  };

  struct Constant {
    std::string name;
    Shape shape;
    std::variant<std::vector<float>, std::vector<Index>> values;
  };

  /// An input or output. An extent is a number, or a name if it may vary.
  struct Port {
    std::string name;
    Type type;
    std::vector<std::variant<Index, std::string>> shape;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Constant> constants;
  /// Each comes after those that it reads.
  std::vector<Node> nodes;
  std::map<std::string, std::string> metadata;
};

}  // namespace tutti
