#pragma once

#include <string>

#include "base/error.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// How messages name a layer: `net.prototxt:41: layer "fc6" (InnerProduct)`.
std::string Describe(const LayerParameter& layer);

// Runs `action`. If that throws an Error, rethrows it with the name and location of `layer`.
template <typename Action>
decltype(auto) InLayer(const LayerParameter& layer, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.InLayer(layer.name(), Describe(layer));
  }
}

}  // namespace caffe
