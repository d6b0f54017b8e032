#include "c/saving.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "base/text.hpp"
#include "exchange/export/export.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/writer.hpp"

namespace caffe::c {
namespace {

// An export reshapes the net that it is given, and starts from the declared sizes.
void SaveOnnx(const Model& model, const string& path) {
  NetParameter in_float32 = model.definition();
  in_float32.clear_precision();
  Net<float> net(in_float32);
  net.ShareTrainedLayersWith(&model.net());
  const onnx::ModelProto exported = At(path, [&] { return ExportOnnx(&net, {}); });
  DOPPIO_REQUIRE(exported.ByteSizeLong() <= INT_MAX,
                 "{}: the model is {}, and an ONNX file can hold 2 GiB.", path,
                 ByteSize(exported.ByteSizeLong()));
  WriteBinaryProto(exported, path);
}

// A mean image is left to the .caffemodel.
void SaveLayers(NetParameter layers, const string& path) {
  if (std::any_of(layers.preprocessing().begin(), layers.preprocessing().end(),
                  [](const Preprocessing& each) { return each.has_mean(); })) {
    layers.clear_preprocessing();
  }
  WritePrototxt(layers, path);
}

void SaveWeights(const Model& model, const string& path) {
  NetParameter weights;
  model.net().ToProto(&weights);
  StripSourceLocations(&weights);  // Or the writer would copy every weight to do it.
  WriteWeights(weights, path);
}

}  // namespace

void SaveModel(const Model& model, const string& path) {
  const string extension = ExtensionOf(path);
  if (extension == ".prototxt") {
    SaveLayers(model.definition(), path);
    return;
  }
  DOPPIO_REQUIRE(extension == ".onnx" || extension == ".caffemodel" || extension == ".safetensors",
                 "{}: end the name in .onnx, .prototxt, .caffemodel or .safetensors.", path);
  DOPPIO_REQUIRE(!model.is_int8(), "{}: libdoppio cannot save a model that runs in int8.", path);
  extension == ".onnx" ? SaveOnnx(model, path) : SaveWeights(model, path);
}

}  // namespace caffe::c
