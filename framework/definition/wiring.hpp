#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Which blobs each layer reads and writes. Layers and blobs are numbered as they appear; a layer
// that runs in place has one number among both its bottoms and its tops.
struct Wiring {
  std::vector<std::string> blob_names;
  std::map<std::string, int> blob_ids;
  std::vector<std::vector<int>> bottoms;
  std::vector<std::vector<int>> tops;
  std::vector<int> inputs;   // The tops of the input layers.
  std::vector<int> outputs;  // The named blobs that nothing reads, by name.

  int layer_count() const { return static_cast<int>(tops.size()); }
  bool InPlace(int layer, int blob) const {
    return std::count(bottoms[layer].begin(), bottoms[layer].end(), blob) > 0 &&
           std::count(tops[layer].begin(), tops[layer].end(), blob) > 0;
  }
};

// Connects the layers of a net whose splits are inserted. Layer i gets unnamed tops until it has
// `least_tops[i]`, and its tops are inputs of the net if `is_input[i]`. Throws if two layers
// produce the same blob.
Wiring Wire(const NetParameter& net, const std::vector<int>& least_tops,
            const std::vector<bool>& is_input);

}  // namespace caffe
