#include "graph/graph.hpp"

#include <string>

namespace caffe::graph {

Type Value::type() const { return graph_->type(id_); }
Shape Value::shape() const { return graph_->type(id_).shape; }
ElementType Value::element() const { return graph_->type(id_).element; }
int Value::rank() const { return graph_->type(id_).shape.rank(); }
int64_t Value::count() const { return graph_->type(id_).shape.count(); }

int64_t Value::size(int axis) const {
  const Shape& sizes = graph_->type(id_).shape;
  return sizes[sizes.Axis(axis)];
}

std::string Output::attributes() const { return "port=" + std::to_string(port_); }

Value Graph::AddInput(const Type& type) {
  values_.push_back({type, -1, true, false});
  return value(value_count() - 1);
}

Value Graph::AddWeight(const Type& type) {
  values_.push_back({type, -1, true, true});
  return value(value_count() - 1);
}

Values Graph::Add(std::shared_ptr<const Operation> op, const Values& inputs) {
  const Types types = op->Infer(inputs);
  Node node = {std::move(op), {}, {}, origin_};
  for (const Value input : inputs) {
    node.inputs.push_back(input.id());
  }
  for (const Type& type : types) {
    node.outputs.push_back(value_count());
    values_.push_back({type, node_count(), false, false});
  }
  nodes_.push_back(std::move(node));
  return values(nodes_.back().outputs);
}

void Graph::AddOutput(int port, const Values& values) {
  Add(std::make_shared<Output>(port), values);
}

Values Graph::values(const Ids& ids) {
  Values handles;
  handles.reserve(ids.size());
  for (const int id : ids) {
    handles.push_back(value(id));
  }
  return handles;
}

void Graph::DeferAll() {
  for (Node& node : nodes_) {
    node.on_demand = true;
  }
}

void Graph::Replace(int index, Node node) {
  for (const int output : node.outputs) {
    if (output != kNoValue) {
      values_[output].producer = index;
    }
  }
  node.on_demand = nodes_[index].on_demand;
  nodes_[index] = std::move(node);
}

}  // namespace caffe::graph
