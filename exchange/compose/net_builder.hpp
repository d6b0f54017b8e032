#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe::compose {

// What a layer can take: a blob of the net that is being built, or a constant.
struct Operand {
  Operand() = default;
  explicit Operand(const Tensor& value) : shape(value.shape()), constant(value) {}
  Operand(int blob, const Shape& shape) : blob(blob), shape(shape) {}

  bool defined() const { return blob >= 0 || is_constant(); }
  bool is_constant() const { return constant.defined(); }
  int rank() const { return shape.rank(); }

  int blob = -1;
  Shape shape;
  Tensor constant;
};
using OperandList = std::vector<Operand>;

// A layer that was added, for those that would rather build on its bottoms.
struct Maker {
  LayerParameter param;
  OperandList bottoms;
  std::vector<Tensor> weights = {};
  bool learns = false;
};

// The shape of the one top of a layer that is not to be added.
Shape TopShape(const LayerParameter& param, const OperandList& bottoms);

// Throws unless a constant of this shape fits in a caffemodel. Call it before allocating one.
void RequireStorable(const Shape& shape);

// Writes a net one layer at a time. Each layer is set up as it is added, which checks it and gives
// its shapes. Names are settled at the end, so that layers that came to nothing take none.
class NetBuilder {
 public:
  // The layers up to the next group stand for one thing, such as an ONNX node. The first of them
  // that learns, or else the last, gets its name. The others are NAME_TYPE.
  void BeginGroup(const std::string& name);

  Operand AddInput(const std::string& name, const Shape& shape);
  // `options` is the prototxt inside the type's own block. Those that restate a default are left
  // out. A constant bottom becomes a Parameter layer. A weight need only have the right count.
  Operand Add(const std::string& type, const OperandList& bottoms, const std::string& options = "",
              const std::vector<Tensor>& weights = {});
  // The same, with weights that training leaves alone.
  Operand AddFixed(const std::string& type, const OperandList& bottoms, const std::string& options,
                   const std::vector<Tensor>& weights);
  // With several tops. The same layer on the same bottom is added once.
  OperandList AddSlice(const Operand& bottom, const std::string& options, int tops);
  // Adds `param` as it is, unchecked. A top that is named like its bottom runs in place.
  OperandList Keep(LayerParameter param, const OperandList& bottoms,
                   const std::vector<Shape>& tops);

  // Null unless x comes from a layer of `type` that was added since the last Keep.
  const Maker* MakerOf(const Operand& x, const std::string& type) const;

  // x, or else a copy of it, in a blob that no layer reads and that has no name yet.
  Operand Unshared(const Operand& x);
  // Gives the blob exactly this name. A blob that had it becomes NAME_in; but an input keeps it,
  // and x is then NAME_out.
  void NameBlob(const Operand& x, const std::string& name);

  // The layers but for the inputs, as text: their types, options and digests of weights.
  std::string Outline() const;

  // Removes the layers that none of `results` depends on, but for inputs and those that were kept.
  void Prune(const OperandList& results);
  // Lets activations and their like overwrite their bottoms, where even Caffe then trains right.
  void RunInPlace();
  // Ties the layers that have learnt the same weights, as those of a Siamese net's branches have.
  void ShareEqualWeights();
  // The net, with its weights. Tops that are neither read nor among `outputs` go to Silence layers.
  NetParameter Finish(const std::string& name, const OperandList& outputs) &&;

 private:
  struct Entry : Maker {
    OperandList tops = {};
    int group = 0;
    bool kept = false;
  };

  OperandList Append(Maker layer, int tops);
  Operand AsBlob(const Operand& x);
  bool IsInput(int blob) const;
  std::vector<int> ReaderCounts() const;
  void NameLayers();
  std::vector<std::string> BlobNames() const;

  std::deque<Entry> entries_;  // Adding one leaves pointers to the others valid.
  std::vector<std::string> groups_ = {""};
  int blob_count_ = 0;
  size_t first_open_ = 0;  // The entries before this one may have been overwritten in place.
  std::map<int, std::string> given_names_;
};

}  // namespace caffe::compose
