#pragma once

#include <string>
#include <vector>

#include "data/annotated/augmentation.hpp"
#include "data/epoch_order.hpp"
#include "data/source.hpp"
#include "io/text/instances.hpp"

namespace caffe {

// Reads the images of a COCO file. Each gives an augmented image and its objects (see ListOf).
class InstancesSource final : public Source {
 public:
  // Throws if an image is missing.
  InstancesSource(const LayerParameter& layer, ElementType type, Random stream);

  const std::vector<std::string>& class_names() const { return instances_.class_names; }
  Record Fetch(int64_t position) override;
  Record Peek(int64_t position) override;
  int64_t listed_records() const override { return static_cast<int64_t>(instances_.images.size()); }
  std::vector<int64_t> ShuffledCounts() override;
  bool GivesLists() const override { return true; }

 private:
  Record RecordOf(const AnnotatedImage& image, int64_t position) const;

  Augmentation augmentation_;
  Instances instances_;  // With the paths at which the images were found.
  EpochOrder order_;
  Random draws_;  // The record at position p is augmented with draws_.ForkAt(p).
};

}  // namespace caffe
