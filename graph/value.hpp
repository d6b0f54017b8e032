#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/element_type.hpp"
#include "base/shape.hpp"

namespace caffe::graph {

class Graph;

// What is known of a tensor before it is computed. Its layout is the kernel's choice.
struct Type {
  Shape shape;
  ElementType element;

  size_t bytes() const { return shape.count() * SizeOf(element); }
};
using Types = std::vector<Type>;

// Stands for an optional input that is left out, and for a gradient of zero.
constexpr int kNoValue = -1;

// A handle to an input or a result in a graph. It is valid until the graph is moved or destroyed.
class Value {
 public:
  // An undefined value: `defined()` is false.
  Value() = default;
  Value(Graph* graph, int id) : graph_(graph), id_(id) {}

  bool defined() const { return id_ != kNoValue; }
  Graph& graph() const { return *graph_; }
  int id() const { return id_; }

  // These return copies, because adding to the graph may reallocate its types.
  Type type() const;
  Shape shape() const;
  ElementType element() const;
  int rank() const;
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t size(int axis) const;
  int64_t count() const;

 private:
  Graph* graph_ = nullptr;
  int id_ = kNoValue;
};
using Values = std::vector<Value>;

}  // namespace caffe::graph
