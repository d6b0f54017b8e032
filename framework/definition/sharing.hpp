#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// One weight blob of one layer.
struct WeightUse {
  const LayerParameter* layer;
  int index;
  Shape shape;

  // Its `param` entry, or the defaults.
  const ParamSpec& spec() const;
};

// Which weights are shared. The first use of a name owns the weight, and only owners are updated.
struct Sharing {
  // For each use.
  std::vector<int> owners;                 // The use that owns it, or -1 for an owner.
  std::vector<std::string> display_names;  // Its name, or else its index within its layer.
  std::map<std::string, int> owners_by_name;
  // For each owner.
  std::vector<float> lr_mults;
  std::vector<float> decay_mults;
  std::vector<bool> has_lr_mult;
  std::vector<bool> has_decay_mult;
};

// Throws if the layers that share a weight disagree on its shape or its multipliers.
Sharing ShareByName(const std::vector<WeightUse>& uses);

// The shared weights, as (layer, blob index), that their layers read in different ways, such as the
// tied embedding and output weights of a language model.
std::set<std::pair<int, int>> WeightsOfMixedUse(const std::vector<const LayerParameter*>& layers);

}  // namespace caffe
