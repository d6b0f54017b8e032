#include "exchange/import/import.hpp"

#include <utility>

#include "base/check.hpp"
#include "exchange/import/batch/free_batch.hpp"
#include "exchange/import/idioms/idioms.hpp"
#include "exchange/import/idioms/quantization.hpp"
#include "exchange/import/inputs.hpp"
#include "exchange/import/learning.hpp"
#include "exchange/import/parameters.hpp"
#include "exchange/import/reading.hpp"
#include "exchange/import/simplifying.hpp"
#include "exchange/import/writing/net_writer.hpp"
#include "exchange/metadata.hpp"
#include "exchange/onnx_file.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

NetParameter ReadOnnxAsNet(const std::string& path) {
  onnx::ModelProto model = ReadOnnx(path);
  const ImportOptions options = {path};
  NetParameter net = At(path, [&] { return ImportOnnx(std::move(model), options); });
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.mutable_source_location()->set_file(path);
  }
  return net;
}

const bool kOnnxIsANetFormat = RegisterNetFormat(".onnx", ReadOnnxAsNet);

}  // namespace

NetParameter ImportOnnx(onnx::ModelProto stored, const ImportOptions& options,
                        ImportReport* report) {
  using namespace from_onnx;  // NOLINT(google-build-using-namespace): these are its passes.
  ImportReport unused;
  report = report != nullptr ? report : &unused;
  Model model = ReadModel(stored, options.path);
  const NetParameter metadata = MetadataOf(stored);
  if (stored.producer_name() == "pytorch") {
    RestoreParameters(&model);
  }
  RemoveIdentities(&model);
  onnx::ModelProto().Swap(&stored);  // It may hold a copy of the weights.
  RemoveUnused(&model);
  ChooseTrainableConstants(options, &model, report);

  // A batch size is freed at the size that it was fixed at.
  Outlines outlines = ChooseInputShapes(ShapesAtFixedBatch(options.input_shapes, model), &model);
  Simplify(outlines, &model);
  RecognizeIdioms(outlines, &model);
  Simplify(OutlinesOf(model), &model);
  report->fixed_batch = FreeBatch(&model);
  outlines = ChooseInputShapes(options.input_shapes, &model);
  RecognizeQuantization(&outlines, &model);

  NetParameter net = WriteNet(outlines, std::move(model));
  net.MergeFrom(metadata);
  return net;
}

}  // namespace caffe
