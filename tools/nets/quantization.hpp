// From a net of floats and sample inputs to int8 weights.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "framework/net.hpp"
#include "tools/predict/input_pictures.hpp"

namespace caffe {

// Watches the inputs of the layers that can run in int8.
class Calibration {
 public:
  // `net` outlives this. The layers named in `skipped` stay in float.
  Calibration(Net<float>* net, const std::vector<std::string>& skipped);

  // Runs a forward pass, on whatever the net's inputs hold.
  void Observe();

  int layer_count() const { return static_cast<int>(ranges_.size()); }
  // The net's weights and metadata, with those of the watched layers in int8.
  NetParameter Int8Weights() const;

 private:
  // Always includes 0, which padding stands for.
  struct Range {
    float low = 0;
    float high = 0;
  };

  Net<float>& net_;
  std::map<int, Range> ranges_;  // By layer.
};

// Of a net that has not run yet.
bool HasInt8Weights(const Net<float>& net);

// Throws if --weights was calibrated on pictures whose values had quite another range than `given`:
// its layers would clip these, or round them to a few levels.
void RequireCalibratedFor(const PixelCoding& given);

}  // namespace caffe
