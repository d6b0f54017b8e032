#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "test/matchers.hpp"

namespace caffe {

inline Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  return Tensor::FromVector(shape, values);
}

// A layer outside any net, set up for `inputs`. Equal definitions get equal weights.
struct LoneLayer {
  LoneLayer(const std::string& definition, const std::vector<Tensor>& inputs, int tops = 1)
      : blobs(inputs.size() + tops),
        layer(
            LayerRegistry<float>::CreateLayer(ParseNet("layer { " + definition + " }").layer(0))) {
    for (Blob<float>& blob : blobs) {
      (bottom.size() < inputs.size() ? bottom : top).push_back(&blob);
    }
    Feed(inputs);
    Caffe::set_random_seed(3);
    layer->SetUp(bottom, top);
  }

  // Replaces the first bottoms.
  void Feed(const std::vector<Tensor>& inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      bottom[i]->Resize(inputs[i].shape());
      bottom[i]->set_data(inputs[i]);
    }
  }

  // Returns the first top.
  Tensor Forward(const std::vector<Tensor>& inputs = {}) {
    Feed(inputs);
    layer->Forward(bottom, top);
    return top[0]->data_tensor();
  }

  // For every bottom that has a gradient. Returns that of the first.
  Tensor Backward() {
    std::vector<bool> propagate_down;
    for (size_t i = 0; i < bottom.size(); ++i) {
      propagate_down.push_back(layer->AllowForceBackward(i));
    }
    layer->Backward(top, propagate_down, bottom);
    return bottom[0]->diff_tensor();
  }

  std::vector<Blob<float>> blobs;
  shared_ptr<Layer<float>> layer;
  Blobs<float> bottom;
  Blobs<float> top;
};

}  // namespace caffe
