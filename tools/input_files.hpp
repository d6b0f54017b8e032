// The values of a net's inputs, from arrays and pictures that a command line names.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"
#include "tools/input_pictures.hpp"

namespace caffe {

struct InputBatch {
  std::map<std::string, Tensor> values;  // By blob, in float32.
  int64_t items = 0;
  std::vector<Picture> pictures;  // One for each item, or none for arrays.
};

class InputFiles {
 public:
  // Each entry is "BLOB=FILE", or "FILE" if the net has one input. FILE is an array, a picture,
  // or a folder or a pattern of pictures. Throws unless every input gets a value, but Faster
  // R-CNN's "im_info" may come from the pictures. `net` loses the layers that its state leaves out,
  // and its Input layers take the shapes of the first batch.
  InputFiles(const std::vector<std::string>& entries, NetParameter* net);

  // Pictures come --batch_size at a time if every input has the same number of them, or singly
  // if their sizes may differ or the net would merge them. Anything else is one batch.
  int64_t batch_count() const { return (items_ + batch_size_ - 1) / batch_size_; }
  // Of all batches.
  int64_t item_count() const { return items_; }
  InputBatch Read(int64_t batch) const;

  bool has_pictures() const { return !ranges().empty(); }
  // What black and white are in each channel of the pictures; empty for arrays.
  std::vector<ValueRange> ranges() const;
  std::vector<std::string> paths() const;
  // What to say of the first input whose items lack the declared shape, should the net refuse it.
  // Empty if there is none.
  const std::string& misfit() const { return misfit_; }

 private:
  struct Source {
    std::vector<std::string> files;
    Tensor array;                         // Either this,
    std::optional<PictureReader> reader;  // or this.
  };

  // Returns the shape of all its items together.
  Shape AddSource(const std::string& blob, const Shape& declared,
                  const std::vector<std::string>& files);

  std::map<std::string, Source> sources_;
  std::string lead_;  // The input whose items are the batch's: the first with pictures, if any.
  bool makes_im_info_ = false;
  int64_t items_ = 1;
  int64_t batch_size_ = 1;
  std::string misfit_;
};

}  // namespace caffe
