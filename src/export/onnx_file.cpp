#include "export/onnx_file.h"

#include <onnx/checker.h>

#include <type_traits>

#include "core/error.h"

namespace tutti::exporter {
namespace {

/// The oldest that has the operator set, so that old runtimes take the file too.
constexpr int kOnnxFormatVersion = 7;

void fill(onnx::ValueInfoProto& to, const OnnxGraph::Port& port) {
  to.set_name(port.name);
  onnx::TypeProto::Tensor& tensor = *to.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  for (const auto& extent : port.shape) {
    auto& axis = *tensor.mutable_shape()->add_dim();
    if (const auto* fixed = std::get_if<Index>(&extent)) {
      axis.set_dim_value(*fixed);
    } else {
      axis.set_dim_param(std::get<std::string>(extent));
    }
  }
}

void fill(onnx::TensorProto& to, const OnnxGraph::Constant& constant) {
  to.set_name(constant.name);
  for (const Index extent : constant.shape) to.add_dims(extent);
  const auto store = [&]<class T>(const std::vector<T>& values) {
    to.set_data_type(std::is_same_v<T, float> ? onnx::TensorProto::FLOAT
                                              : onnx::TensorProto::INT64);
    to.mutable_raw_data()->assign(reinterpret_cast<const char*>(values.data()),
                                  values.size() * sizeof(T));
  };
  std::visit(store, constant.values);
}

void fill(onnx::NodeProto& to, const OnnxGraph::Node& node) {
  to.set_op_type(node.type);
  to.set_name(node.outputs.front());
  for (const std::string& name : node.inputs) to.add_input(name);
  for (const std::string& name : node.outputs) to.add_output(name);
  for (const auto& [name, value] : node.attributes) {
    onnx::AttributeProto& attribute = *to.add_attribute();
    attribute.set_name(name);
    if (const auto* integer = std::get_if<Index>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const auto* number = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*number);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(*text);
    } else {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const Index each : std::get<std::vector<Index>>(value)) attribute.add_ints(each);
    }
  }
}

}  // namespace

std::string encode_onnx(OnnxGraph graph) {
  onnx::ModelProto model;
  model.set_ir_version(kOnnxFormatVersion);
  model.add_opset_import()->set_version(OnnxGraph::kOperatorSet);
  model.set_producer_name("tutti");
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  onnx::GraphProto& to = *model.mutable_graph();
  to.set_name("model");
  for (const OnnxGraph::Port& port : graph.inputs) fill(*to.add_input(), port);
  for (const OnnxGraph::Port& port : graph.outputs) fill(*to.add_output(), port);
  for (OnnxGraph::Constant& each : graph.constants) {
    fill(*to.add_initializer(), each);
    each = {};  // or a large model would be held three times over
  }
  for (const OnnxGraph::Node& node : graph.nodes) fill(*to.add_node(), node);
  try {
    onnx::checker::check_model(model);
  } catch (const onnx::checker::ValidationError& error) {
    throw Error("libonnx refuses the exported graph: {}", error.what());
  }
  std::string bytes;
  if (!model.SerializeToString(&bytes)) throw Error("the model is too large for an ONNX file");
  return bytes;
}

}  // namespace tutti::exporter
