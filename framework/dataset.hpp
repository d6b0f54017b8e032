#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// What a loss takes from a data layer, to compare its predictions with.
enum class Targets { kPerItem, kPerPixel, kClassPerPixel };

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

  // A net calls these once its layers are set up: see net/sources.hpp.
  // Throws if the second top is only a stand-in for labels that the records lack.
  virtual void RequireLabels() const {}
  // Makes the random choices of `leader`: the same order, crops and mirroring.
  virtual void KeepInStepWith(ReadsDataset* leader) {}
  // Throws if its items would not match those of `inputs` even so.
  virtual void RequireInStepWith(ReadsDataset* inputs, Targets targets) {}
};

}  // namespace caffe
