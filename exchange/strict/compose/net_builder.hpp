#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "exchange/strict/compose/operand.hpp"
#include "exchange/strict/compose/target.hpp"

namespace caffe::compose {

// A layer that was added, recorded so that later steps can build directly on its bottoms.
struct Maker {
  LayerParameter param;
  OperandList bottoms;
  std::vector<Tensor> weights = {};
  bool learns = false;
};

// Axis i of a blob is axis order[i] of `source`.
struct Permutation {
  Operand source;
  Shape order;
};

// Builds a net one layer at a time. Each layer is set up as it is added, which checks it and gives
// its shapes. Names are assigned at the end, so that pruned layers use none.
class NetBuilder {
 public:
  explicit NetBuilder(Target target) : target_(std::move(target)) {}

  const Target& target() const { return target_; }

  // Starts a group of layers that together replace one thing, such as an Operator layer. The
  // group's first trainable layer, or else its last layer, is called `name`. The others are
  // NAME_TYPE.
  void BeginGroup(const std::string& name);

  // `options` is the prototxt inside the type's own block. Those that restate a default are left
  // out. If all the bottoms are constants, so is the top, and no layer is added. Otherwise a
  // constant becomes a Parameter layer. A weight need only have the right count.
  Operand Add(const std::string& type, const OperandList& bottoms, const std::string& options = "",
              const std::vector<Tensor>& weights = {});
  // The same, with frozen weights.
  Operand AddFixed(const std::string& type, const OperandList& bottoms, const std::string& options,
                   const std::vector<Tensor>& weights);
  // With several tops. The same layer on the same bottom is added once.
  OperandList AddSlice(const Operand& bottom, const std::string& options, int tops);
  // Adds `param` as it is, unchecked. A top that is named like its bottom runs in place.
  OperandList Keep(LayerParameter param, const OperandList& bottoms,
                   const std::vector<Shape>& tops);

  // These two ignore everything before the last in-place layer. MakerOf returns null unless x comes
  // from an added layer of `type`.
  const Maker* MakerOf(const Operand& x, const std::string& type) const;
  // The permutation recorded for x by NotePermutation, or else the identity on x.
  Permutation PermutationOf(const Operand& x) const;
  void NotePermutation(const Operand& x, const Permutation& permutation);

  // x, or else a copy of it, in a blob that no layer reads and that has no name yet.
  Operand Unshared(const Operand& x);
  // Gives the blob exactly this name. Another blob with the name is renamed NAME_in, unless it is
  // an input: then it keeps the name, and x becomes NAME_out.
  void NameBlob(const Operand& x, const std::string& name);

  bool IsNamed(const Operand& x) const { return given_names_.count(x.blob) > 0; }

  // Removes the layers that none of `results` depends on, except those added by Keep.
  void Prune(const OperandList& results);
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
  Operand NewBlob(const Shape& shape);
  void Push(Entry entry);
  void NameLayers();
  std::vector<std::string> BlobNames() const;

  Target target_;
  std::deque<Entry> entries_;  // Adding one leaves pointers to the others valid.
  std::vector<std::string> groups_ = {""};
  size_t first_open_ = 0;  // The entries before this one may have been overwritten in place.
  std::map<std::string, OperandList> slices_;  // By their bottom and options.
  std::map<std::string, int> named_blobs_;
  // By blob.
  std::vector<size_t> makers_;
  std::vector<bool> is_read_;
  std::map<int, std::string> given_names_;
  std::map<int, Permutation> permutations_;
};

}  // namespace caffe::compose
