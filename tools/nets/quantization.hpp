// Quantising a floating-point net to int8, calibrated on sample inputs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/int8/calibration.hpp"
#include "framework/net.hpp"
#include "tools/predict/input_images.hpp"

namespace caffe {

// Quantises the layers that were trained with `precision: INT8`, if the net's weights are from such
// a run, and otherwise all the layers that benefit from int8.
class Quantizer {
 public:
  // `net` must outlive the quantizer. Throws if no layer is left to quantise apart from `skipped`.
  Quantizer(Net<float>* net, const std::vector<std::string>& skipped);

  size_t layer_count() const { return layers_.size(); }
  // If false, the layers keep the input ranges that they were trained with.
  bool needs_samples() const { return calibration_.has_value(); }
  // Runs the net on the sample in its inputs. A deep net overflows if its BatchNorm statistics are
  // untrained, which is an error unless `allow_overflow`.
  void Observe(bool allow_overflow = false);
  // The net's weights and metadata, with those of these layers in int8.
  NetParameter Weights() const;

 private:
  const Net<float>& net_;
  std::map<int, Quantization> trained_;  // By layer.
  std::vector<int> layers_;
  std::optional<Calibration<float>> calibration_;
};

// Throws if --weights was calibrated on images with a very different value range from `given`: its
// layers would clip these values, or round them to a few levels.
void RequireCalibratedFor(const PixelCoding& given);

}  // namespace caffe
