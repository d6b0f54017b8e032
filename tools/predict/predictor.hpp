#pragma once

#include <memory>
#include <optional>

#include "framework/net.hpp"
#include "tools/predict/input_files.hpp"
#include "tools/predict/predictions.hpp"
#include "tools/predict/region_decoder.hpp"

namespace caffe {

// Runs a net with the weights of --weights. Its state is reset for each batch.
class Predictor {
 public:
  // With no `blobs`, the results are the net's outputs and the bottoms of a final Silence; for
  // images, also the regions of a Proposal layer; and the detections decoded from Faster R-CNN's
  // outputs. `inputs` must outlive the predictor.
  Predictor(NetParameter definition, const vector<string>& blobs, const InputFiles& inputs);

  const vector<string>& blobs() const { return blobs_; }
  PredictedBatch Run(int64_t batch);

 private:
  // Resets the net's random stream, and any state that its layers keep between passes.
  void Rewind();

  const InputFiles& inputs_;
  std::unique_ptr<Net<float>> net_;
  vector<string> blobs_;
  std::optional<RegionDecoder> decoder_;
  std::optional<Random> first_random_;
  vector<StatePart> first_states_;  // By layer.
};

}  // namespace caffe
