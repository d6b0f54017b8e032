#pragma once

#include "data/annotated/augmentation.hpp"
#include "data/database_source.hpp"

namespace caffe {

// Reads the AnnotatedDatum records of a database. Each gives an augmented image and a list of its
// objects: rows of class, instance, xmin, ymin, xmax, ymax, difficult. If the first record has no
// annotation type, each record gives its label instead of the list.
class AnnotatedSource final : public DatabaseSource {
 public:
  AnnotatedSource(const LayerParameter& layer, ElementType type, Random stream);

  bool GivesLists() const override { return has_boxes_; }

 private:
  Record Read(int64_t position) const override;

  Augmentation augmentation_;
  Random draws_;  // The record at position p is augmented with draws_.ForkAt(p).
  bool has_boxes_;
};

}  // namespace caffe
