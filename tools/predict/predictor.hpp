#pragma once

#include <memory>
#include <optional>

#include "framework/net.hpp"
#include "tools/predict/input_files.hpp"
#include "tools/predict/predictions.hpp"
#include "tools/predict/region_decoder.hpp"

namespace caffe {

// A net with the weights of --weights, which runs each batch as if it were the first.
class Predictor {
 public:
  // With no `blobs`, it gives the net's outputs and what a final Silence hides; for images, also
  // the regions of a Proposal layer; and the detections in Faster R-CNN's outputs. `inputs`
  // outlives this.
  Predictor(NetParameter definition, const vector<string>& blobs, const InputFiles& inputs);

  const vector<string>& blobs() const { return blobs_; }
  PredictedBatch Run(int64_t batch);

 private:
  // Takes back the random numbers that the net has drawn, and what its layers carry over.
  void Rewind();

  const InputFiles& inputs_;
  std::unique_ptr<Net<float>> net_;
  vector<string> blobs_;
  std::optional<RegionDecoder> decoder_;
  std::optional<Random> first_random_;
  vector<StatePart> first_states_;  // By layer.
};

}  // namespace caffe
