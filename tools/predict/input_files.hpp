// The values of a net's inputs, from arrays and images that a command line names.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/net.hpp"
#include "tools/predict/input_images.hpp"
#include "tools/predict/input_slots.hpp"

namespace caffe {

struct InputBatch {
  std::map<std::string, Tensor> values;  // By blob.
  int64_t items = 0;
  std::vector<InputImage> images;  // One for each item, or none for arrays.
};

// If all inputs are arrays, they form one batch. Otherwise the items are the images of the input
// that has the most. Another input with as many items is read alongside them; any other is given
// whole with each item. Images are batched, up to --batch_size, only if that cannot change their
// results.
class InputFiles {
 public:
  // `entries` are as for AssignFiles. `net` must be filtered by its state. Its Input layers get the
  // shapes of the first batch, and the flags are applied to its `preprocessing`.
  InputFiles(const std::vector<std::string>& entries, NetParameter* net);

  int64_t batch_count() const { return (items_ + batch_size_ - 1) / batch_size_; }
  // Of all batches.
  int64_t item_count() const { return items_; }
  InputBatch Read(int64_t batch) const;
  // Like Read, but also sets the inputs of `net`. Throws if the net would misread them.
  InputBatch Feed(int64_t batch, Net<float>* net) const;

  // The files of the items; none for arrays.
  const std::vector<std::string>& images() const { return images_; }
  // Of those images. It has no ranges for arrays.
  PixelCoding coding() const;
  // A message about the first input whose items do not have the declared shape, for use if the net
  // rejects it. Empty if there is none.
  std::string misfit() const;

 private:
  struct Source {
    std::vector<std::string> files;
    Shape declared;
    Tensor array = {};                       // Either this,
    std::optional<ImageReader> reader = {};  // or this.
    bool in_step = false;
  };

  void AddSource(const InputSlot& slot, NetParameter* net);
  void PlanBatches(NetParameter* net);
  // The first input whose items lack the declared shape; or empty.
  std::string FirstShapeMismatch(const InputBatch& batch) const;
  // "x.npy: the array is ..., but the net's input ... is ...".
  std::string DescribeShapeMismatch(const std::string& blob, const InputBatch& batch) const;

  std::map<std::string, Source> sources_;
  std::string lead_;  // The input whose items are the batch's.
  std::vector<std::string> images_;
  bool is_imported_;  // Then an array of any shape means what ONNX says.
  bool makes_im_info_ = false;
  int64_t items_ = 1;
  int64_t batch_size_ = 1;
  std::optional<InputBatch> first_;
};

}  // namespace caffe
