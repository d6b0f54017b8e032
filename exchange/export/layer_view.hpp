// Each family of layers has a file here, which registers a small function for each type.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "exchange/export/graph_writer.hpp"
#include "exchange/export/weights.hpp"
#include "framework/layer.hpp"

namespace caffe::to_onnx {

// A layer of a built net, as its exporter sees it. Its options and shapes are known to be valid.
struct LayerView {
  Layer<float>& layer;
  const LayerParameter& param;
  Weights& weights;
  // The bottoms cast to float32, and the same in their own element types.
  std::vector<Value> bottoms = {};
  std::vector<Value> exact = {};
  std::vector<Shape> tops = {};
  // The first bottom's current shape in the net, with the user-chosen sizes fixed.
  Shape present = {};
  // For Caffe's BatchNorm: the Scale that follows it in place, which its exporter is to include.
  Layer<float>* scale = nullptr;

  const Value& x() const { return bottoms[0]; }
  int weight_count() const { return layer.blobs().size(); }
  Tensor weight(int index) const {
    return layer.blobs()[index]->data_tensor().To(ElementType::kFloat32);
  }

  // A weight as a value of the graph.
  Name Weight(int index, const char* role, GraphWriter& graph) const;
  Name WeightAs(int index, const Shape& shape, const char* role, GraphWriter& graph) const;
  // One of `parts` equal row ranges of a weight, transposed if the weight is a matrix.
  Name TransposedRows(int index, int part, int parts, const char* role, GraphWriter& graph) const;
  Name TransposedWeight(int index, GraphWriter& graph) const {
    return TransposedRows(index, 0, 1, "weight", graph);
  }
};

// Writes the layer's nodes, and returns the value of each top, in the top's element type. Throws if
// ONNX has no equivalent.
using Exporter = Names (*)(const LayerView&, GraphWriter&);

// By layer type.
inline std::map<std::string, Exporter>& Exporters() {
  static std::map<std::string, Exporter> exporters;
  return exporters;
}

struct ExporterRegistration {
  ExporterRegistration(std::initializer_list<std::pair<const std::string, Exporter>> entries) {
    Exporters().insert(entries);
  }
};

}  // namespace caffe::to_onnx
