#pragma once

#include <functional>
#include <string>

#include "base/random.hpp"
#include "graph/graph.hpp"

namespace caffe {

struct Trace;

// Evaluates values of a graph that is still being built.
class ValueReader {
 public:
  virtual bool IsKnownFromShapes(graph::Value value) = 0;
  virtual Tensor Read(graph::Value value) = 0;

 protected:
  ~ValueReader() = default;
};

// The argument of a layer's Lower. It provides the bottoms and weights as graph values, and
// receives the tops. Values have known shapes, so Lower checks sizes as Reshape would.
class Lowering {
 public:
  // For the last layer of `trace`.
  Lowering(Trace* trace, ValueReader* reader) : trace_(*trace), reader_(*reader) {}

  int bottom_count() const;
  int top_count() const;
  int weight_count() const;

  // In the net's type, float or double.
  graph::Value bottom(int index) const;
  graph::Values bottoms() const;
  // In the blob's own element type, for a layer that only moves elements or reads indices.
  graph::Value exact_bottom(int index) const;
  graph::Value weight(int index) const;
  ElementType real_type() const;
  // For a layer with no bottom or weight through which to reach the graph.
  graph::Graph* graph() const;

  // Whether the value can be computed from shapes and constants alone.
  bool IsKnownFromShapes(graph::Value value) const { return reader_.IsKnownFromShapes(value); }
  // The value's elements, on the host, for a size or a choice that depends on them. Unless the
  // value IsKnownFromShapes, the layer from then on runs as a separate program, is lowered again at
  // each pass, and has no output shapes until it has run.
  Tensor Read(graph::Value value) const { return reader_.Read(value); }

  // The top gets the shape and the element type of `value`.
  void set_top(int index, graph::Value value);
  // Overwrites the weight with `value` after each forward pass, as for running statistics.
  void set_weight(int index, graph::Value value);

  // A value that each forward pass gets by calling `read`, such as a recurrent state.
  graph::Value ReadState(const graph::Type& type, std::function<Tensor()> read);
  // Makes each forward pass call `write` with the value.
  void WriteState(graph::Value value, std::function<void(const Tensor&)> write);
  // A key for random operations, from the stream that each forward pass gets by calling `draw`.
  graph::Value RandomKey(std::function<Random()> draw);

  // Makes it an error, with this message, to ask for the gradient of a bottom.
  void RefuseGradient(int bottom_index, std::string message);

 private:
  Trace& trace_;
  ValueReader& reader_;
};

}  // namespace caffe
