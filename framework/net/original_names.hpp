// Loading weights by the names that they had before an import.
#pragma once

#include <set>

#include "framework/layer.hpp"
#include "io/weights/weights.hpp"

namespace caffe {

// Finds the blobs of an imported net among the arrays of safetensors files.
class OriginalNames {
 public:
  explicit OriginalNames(map<string, Tensor> arrays);

  // Adds the layer if the arrays hold one of its blobs under the blob's original name. If the layer
  // `is_filled` already, the arrays may lack its non-learnable blobs.
  template <typename Dtype>
  void Add(Layer<Dtype>& layer, bool is_filled);

  bool empty() const { return layers_.empty(); }

  // Returns the added layers, then the remaining arrays, grouped by the layer names in their keys.
  vector<LayerWeights> Finish() &&;

 private:
  Tensor Take(const string& key);
  Tensor MatrixOfLinear(const LayerParameter& layer);

  map<string, Tensor> arrays_;
  map<string, string> matrices_;  // The keys, by the bare names of their modules.
  std::set<string> taken_;
  std::set<string> seen_;
  vector<LayerWeights> layers_;
};

}  // namespace caffe
