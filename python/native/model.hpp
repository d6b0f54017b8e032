#pragma once

#include <memory>

#include "framework/net.hpp"
#include "io/atomic_file.hpp"

namespace caffe::python {

// What `doppio.Model` holds: a definition that suits both phases, and a TEST net of it that has the
// weights. Nets that train or score it share those.
class Model {
 public:
  // Takes the layers of the TEST phase. Those that have no weights inside get their fillers'.
  explicit Model(NetParameter whole);

  // It has no weights and no state.
  const NetParameter& definition() const { return definition_; }
  const shared_ptr<Net<float>>& net() const { return net_; }
  bool is_int8() const { return int8_weights_ != nullptr; }
  // The layers that it was given no weights for.
  const vector<string>& fresh_layers() const { return fresh_layers_; }

  // A model of images, up to its one output: a vector of features for each image.
  Model WithoutHead() const;
  // A model of other layers. Those that this one has too get copies of its weights.
  Model WithLayers(NetParameter definition) const;
  // A model of the same layers, with the weights of a net that was built from them.
  Model WithWeights(NetParameter weights) const;

  void SaveOnnx(const string& path) const;
  void SavePrototxt(const string& path) const;
  // In the format of the extension.
  void SaveWeights(const string& path, IfExists if_exists) const;

 private:
  // The definition, with `weights` inside.
  NetParameter Holding(NetParameter weights) const;
  NetParameter Whole() const;
  void CopyWeightsTo(Net<float>* net) const;

  NetParameter definition_;
  shared_ptr<Net<float>> net_;
  vector<string> fresh_layers_;
  // A net gives its int8 weights back only as floats. Null for a model that has none.
  std::shared_ptr<const NetParameter> int8_weights_;
};

}  // namespace caffe::python
