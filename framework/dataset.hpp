#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// The kind of targets that a loss reads from a data layer.
enum class Targets { kPerItem, kPerPixel, kClassPerPixel };

// A layer that iterates over a dataset in batches. The first axis of its first top is the batch
// axis, and its second top, if any, holds the labels.
class ReadsDataset {
 public:
  virtual ~ReadsDataset() = default;

  // The number of records in one epoch, over all ranks; 0 if the source has no epochs. This may
  // read every record. Call it before the layer's first Forward.
  virtual int64_t CountRecords() = 0;
  // Indexed by label; empty if the classes have no names.
  virtual std::vector<std::string> class_names() const { return {}; }

  // A net calls these three once its layers are set up: see net/sources.hpp.
  // Throws if the records have no labels, so that the second top is only a placeholder.
  virtual void RequireLabels() const {}
  // Makes the random choices of `leader`: the same order, crops and mirroring.
  virtual void SynchronizeWith(ReadsDataset* leader) {}
  // Throws if this layer's items would not match those of `inputs`, even with the same random
  // choices.
  virtual void RequireSynchronizedWith(ReadsDataset* inputs, Targets targets) {}
};

}  // namespace caffe
