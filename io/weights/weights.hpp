// Files of trained weights.
#pragma once

#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

class NetParameter;

// What a file holds for one layer, which may be no blobs at all.
struct LayerWeights {
  std::string name;
  std::string type;  // The current name of the type; empty if the format stores none.
  // Undefined where the file skips an index, as Caffe's HDF5 does for a blob that another layer
  // owns. Skipped indices at the end leave the list shorter.
  std::vector<Tensor> blobs;
  // Empty, or one for each blob and undefined where that has none.
  std::vector<Tensor> diffs;
  // Has a scale if the layer is to run in int8.
  Quantization input_quantization = {};
  // Whether it is from a net whose Crop layers work as in the old FCN fork.
  bool fcn_crop = false;
};

// Reads any of these, told apart by content:
//   - a .caffemodel of any age or fork: only its layers' names, types and blobs are read;
//   - Caffe's HDF5 layout, with the datasets data/LAYER/I;
//   - an .npz archive with the keys LAYER.I;
//   - a .safetensors file with those keys, or with PyTorch's: see pytorch_names.hpp;
//   - the index of such shards, or a folder that holds either;
//   - a folder of the files LAYER.I.npy.
// The layers of a .caffemodel keep their order. Those of the others are sorted by name.
// Keys that are the original names of an imported net's blobs are matched only where the net is at
// hand: see framework/net/original_names.hpp.
std::vector<LayerWeights> ReadWeights(const std::string& path);

// The weights of one model.
struct StoredWeights {
  std::string source;  // For messages.
  std::vector<LayerWeights> layers;
  std::vector<std::string> files;
};

// Reads each of `paths` as above. Consecutive safetensors files with the same naming scheme are
// treated as the shards of one model; if two have the same array, the later one is used.
std::vector<StoredWeights> ReadWeightFiles(const std::vector<std::string>& paths);

// The `class_name` and `preprocessing` that such a file holds, which few do: a .caffemodel in those
// fields, and HDF5 in the datasets class_name/I and preprocessing/I. Reads no weights.
NetParameter ReadMetadata(const std::string& path);
std::vector<std::string> ReadClassNames(const std::string& path);

// Copies of the blobs in `net`, which may be in any of Caffe's old formats.
std::vector<LayerWeights> WeightsOf(const NetParameter& net);

// Atomic. Undefined tensors are skipped, and diffs go under diff/.
void WriteHdf5Weights(const std::string& path, const std::vector<LayerWeights>& layers);
void WriteHdf5Weights(const std::string& path, const std::vector<LayerWeights>& layers,
                      const NetParameter& metadata, IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
