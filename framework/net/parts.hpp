#pragma once

#include "framework/definition/facts.hpp"
#include "framework/definition/pruning.hpp"
#include "framework/definition/wiring.hpp"
#include "framework/layer.hpp"

namespace caffe {

// A net's layers and blobs, and how they are joined.
template <typename Dtype>
struct NetParts {
  Wiring wiring;
  vector<shared_ptr<Layer<Dtype>>> layers;
  vector<shared_ptr<Blob<Dtype>>> blobs;
  vector<Blobs<Dtype>> bottoms;
  vector<Blobs<Dtype>> tops;
  vector<LayerFacts> facts;

  const LayerParameter& definition(int layer) const { return layers[layer]->layer_param(); }
};

// The layers from `first` to `last`.
struct Step {
  int first;
  int last;
};

}  // namespace caffe
