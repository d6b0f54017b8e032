#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// A layer that goes through a set of records, a batch at a time. The first axis of its first top
// counts the batch, and any second top holds the labels.
class ReadsDataset {
 public:
  virtual ~ReadsDataset() = default;

  // The records in one pass, over all solvers; 0 if it has no passes. This may read them all, and
  // is for before the layer's first Forward.
  virtual int64_t CountRecords() = 0;
  // For each label from 0; empty if the classes have no names.
  virtual std::vector<std::string> class_names() const { return {}; }
};

}  // namespace caffe
