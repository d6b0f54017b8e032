// From a net of floats and sample inputs to int8 weights.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/int8/calibration.hpp"
#include "framework/net.hpp"
#include "tools/predict/input_images.hpp"

namespace caffe {

// Takes the layers that trained with `precision: INT8`, if the net's weights are from such a run,
// and else all that gain from int8.
class Quantizer {
 public:
  // `net` outlives this. Throws if it has no layer to take but those that `skipped` names.
  Quantizer(Net<float>* net, const std::vector<std::string>& skipped);

  size_t layer_count() const { return layers_.size(); }
  // Otherwise the layers keep the input ranges that they trained with.
  bool needs_samples() const { return calibration_.has_value(); }
  // Runs the net on the sample that its inputs hold. A deep net overflows on BatchNorm's untrained
  // statistics, which is an error unless it is allowed.
  void Observe(bool allow_overflow = false);
  // The net's weights and metadata, with those of these layers in int8.
  NetParameter Weights() const;

 private:
  const Net<float>& net_;
  std::map<int, Quantization> trained_;  // By layer.
  std::vector<int> layers_;
  std::optional<Calibration<float>> calibration_;
};

// Throws if --weights was calibrated on images whose values had quite another range than `given`:
// its layers would clip these, or round them to a few levels.
void RequireCalibratedFor(const PixelCoding& given);

}  // namespace caffe
