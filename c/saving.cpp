#include "c/saving.hpp"

#include "base/check.hpp"
#include "exchange/deploy.hpp"
#include "exchange/export/export.hpp"
#include "exchange/onnx_file.hpp"
#include "io/atomic_file.hpp"
#include "io/file_kind.hpp"
#include "io/text/source_location.hpp"
#include "io/weights/writer.hpp"

namespace caffe::c {
namespace {

// An export reshapes the net that it is given, and starts from the declared sizes.
void SaveOnnx(const Model& model, const string& path) {
  NetParameter in_float32 = model.definition();
  in_float32.clear_precision();
  Net<float> net(in_float32);
  net.ShareTrainedLayersWith(&model.net());
  AtomicFile file(path);
  file.Append(At(path, [&] { return SerializeOnnx(ExportOnnx(&net, {})); }));
  file.Commit();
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
    WriteDeployLayers(model.definition(), path);
    return;
  }
  DOPPIO_REQUIRE(extension == ".onnx" || extension == ".caffemodel" || extension == ".safetensors",
                 "{}: end the name in .onnx, .prototxt, .caffemodel or .safetensors.", path);
  DOPPIO_REQUIRE(!model.is_int8(), "{}: libdoppio cannot save a model that runs in int8.", path);
  if (extension == ".onnx") {
    SaveOnnx(model, path);
  } else {
    SaveWeights(model, path);
  }
}

}  // namespace caffe::c
