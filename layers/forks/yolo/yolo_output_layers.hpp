#pragma once

#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Decodes YOLO v2's detections. Each bottom is (N, num_box * (5 + num_classes), H, W): for each
// anchor, a box's four offsets, its objectness, and class scores that go through a softmax. The top
// has the format of DetectionOutput's, with classes numbered from 1. Boxes are not clipped to the
// image.
template <typename Dtype>
class YoloDetectionOutputLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "YoloDetectionOutput"; }
  int MinBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// Decodes YOLO v3's detections. The bottoms and the top are like YoloDetectionOutput's, but each
// class score goes through a sigmoid, and each bottom has anchors of its own.
template <typename Dtype>
class Yolov3DetectionOutputLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "Yolov3DetectionOutput"; }
  int MinBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
