// The tiny models that make_samples.py wrote, and ways to run what is read from them.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "framework/net.hpp"
#include "io/arrays/npz.hpp"
#include "io/prototxt.hpp"
#include "models/pretrained.hpp"

namespace caffe {

inline const std::string kModelSamples = "test/models/samples/";

using NamedTensors = std::map<std::string, Tensor>;

// The inputs ("in") or the outputs ("out") of one of a sample's two cases.
inline NamedTensors CaseOf(const std::string& sample, int index, const std::string& role) {
  const std::string prefix = std::to_string(index) + "." + role + ".";
  NamedTensors arrays;
  for (const auto& [key, array] : ReadNpz(kModelSamples + sample + "/expected.npz")) {
    if (key.rfind(prefix, 0) == 0) {
      arrays[key.substr(prefix.size())] = array;
    }
  }
  return arrays;
}

inline NamedTensors OutputsFor(const NamedTensors& inputs, Net<float>* net) {
  for (const auto& [name, array] : inputs) {
    net->set_tensor(name, array);
  }
  net->Forward();
  NamedTensors outputs;
  for (const int id : net->output_blob_indices()) {
    outputs[net->blob_names()[id]] = net->tensor(net->blob_names()[id]);
  }
  return outputs;
}

// The backbone behind an Input layer for two images.
inline std::unique_ptr<Net<float>> NetOf(const Backbone& backbone, Phase phase = TEST) {
  NetParameter net = ParseNet("layer { name: 'images' type: 'Input' }");
  net.mutable_state()->set_phase(phase);
  net.mutable_layer(0)->add_top(backbone.input);
  BlobShape& shape = *net.mutable_layer(0)->mutable_input_param()->add_shape();
  for (const int size : {2, backbone.channels, backbone.size, backbone.size}) {
    shape.add_dim(size);
  }
  net.MergeFrom(backbone.net);
  return std::make_unique<Net<float>>(net);
}

// Each map's shape in a net that was built, without the batch, and its stride: "8 x 4 x 4 / 8".
inline std::vector<std::string> MapsIn(const Backbone& backbone) {
  const auto net = NetOf(backbone);
  std::vector<std::string> maps;
  for (const FeatureMap& map : backbone.maps) {
    const Shape shape = net->blob(map.blob).dims().Sub(1);
    maps.push_back(shape[0] == map.channels ? shape.ToString() + " / " + std::to_string(map.stride)
                                            : "other channels");
  }
  return maps;
}

}  // namespace caffe
