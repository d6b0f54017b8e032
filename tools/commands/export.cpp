#include "exchange/export/export.hpp"

#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "exchange/cut.hpp"
#include "exchange/onnx_file.hpp"
#include "exchange/strict/strict.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net/int8.hpp"
#include "io/atomic_file.hpp"
#include "io/weights/writer.hpp"
#include "solvers/checks/checks.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/exchange_flags.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/nets/exchange_check.hpp"
#include "tools/nets/model_metadata.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/terminal/results.hpp"

DECLARE_string(blobs);

DEFINE_int32(opset, 0,
             "The version of ONNX's operators (default: the lowest from 13 that will do)");

namespace caffe {
namespace {

// Takes the shapes that it uses out of `given`.
void ReshapeInputLayer(map<string, Shape>* given, LayerParameter* layer) {
  auto& shapes = *layer->mutable_input_param()->mutable_shape();
  for (int i = 0; i < layer->top_size(); ++i) {
    const auto entry = given->extract(given->count(layer->top(i)) > 0 ? layer->top(i) : "");
    if (entry.empty()) {
      continue;
    }
    while (shapes.size() < layer->top_size()) {
      shapes.Add(shapes.empty() ? BlobShape() : BlobShape(shapes[0]));
    }
    shapes[i].mutable_dim()->Assign(entry.mapped().begin(), entry.mapped().end());
  }
}

// As --input_shape and --blobs change it.
NetParameter DefinitionToExport() {
  NetParameter definition = ReadModel(TEST);
  map<string, Shape> given = GivenInputShapes();
  vector<string> inputs;
  for (LayerParameter& layer : *definition.mutable_layer()) {
    if (IsKind(layer, LayerKind::kInput) && IsIncluded(layer, definition.state())) {
      inputs.insert(inputs.end(), layer.top().begin(), layer.top().end());
      ReshapeInputLayer(&given, &layer);
    }
  }
  DOPPIO_REQUIRE(given.empty(), "--input_shape: the net has no input \"{}\".{}",
                 given.begin()->first, DidYouMean(given.begin()->first, inputs));
  definition = FilteredWithMetadata(definition);
  if (definition.precision() != INT8) {
    definition.clear_precision();  // The model is in float32, and is checked against that.
  }
  return FLAGS_blobs.empty() ? definition : CutAt(definition, SplitList(FLAGS_blobs));
}

// Before the net is built, which would ask for the data. Caffe 1.0 has these layers.
void RequireNoDataLayer(const NetParameter& definition) {
  for (const LayerParameter& layer : definition.layer()) {
    DOPPIO_REQUIRE(FLAGS_strict_caffe || !(layer.has_data_param() || layer.has_image_data_param() ||
                                           layer.has_hdf5_data_param()),
                   "{}: a model reads no data itself. Put an Input layer in its place, or give the "
                   "--stage that has one.",
                   Describe(layer));
  }
}

void WriteOnnx(const NetParameter& definition, Net<float>* net) {
  const ExportOptions options = {FlagIsGiven("opset") ? std::optional(FLAGS_opset) : std::nullopt,
                                 GivenInputShapes().empty(), SplitList(FLAGS_blobs)};
  AtomicFile file(FLAGS_output);
  const onnx::ModelProto model = ExportOnnx(net, options);
  file.Append(SerializeOnnx(model));
  if (ChecksConversion()) {
    CheckExport(definition, net, ExportedBlobs(*net, options), file.temporary_path());
  }
  file.Commit();
  PrintLine("Wrote {} to {}", Counted(model.graph().node_size(), "node"), FLAGS_output);
}

void WriteOnlyWeights() {
  DOPPIO_REQUIRE(!FlagIsGiven("opset") && !ChecksConversion(),
                 "--opset, --check and --input are for a model, but {} holds only weights.",
                 FLAGS_output);
  Net<float> net(WithoutWriters(DefinitionToExport()));
  LoadNamedWeights(FLAGS_weights, UntrainedLayers::kRefuse, &net);
  DOPPIO_REQUIRE(!net.params().empty(), "the net has no weights.");
  NetParameter stored;
  net.ToProto(&stored);
  WriteWeights(stored, FLAGS_output);
  PrintLine("Wrote {} to {}", Counted(net.learnable_params().size(), "weight blob"), FLAGS_output);
}

void RunExport(const Operands&) {
  ApplyRunFlags();
  DOPPIO_REQUIRE(
      !FLAGS_strict_caffe || !FlagIsGiven("opset"),
      "--opset is for ONNX, which --strict_caffe does not write. Leave one of them out.");
  const StrictTarget target = GivenStrictTarget();
  if (!FLAGS_strict_caffe && OutputFormat(FLAGS_output, {".onnx", ".safetensors"}) != ".onnx") {
    WriteOnlyWeights();
    return;
  }
  const NetParameter definition = DefinitionToExport();
  RequireNoDataLayer(definition);
  Net<float> net(WithoutWriters(definition));
  checks::Check(checks::TestJob(net, 0), checks::kOtherCommand);
  LoadNamedWeights(FLAGS_weights, UntrainedLayers::kRefuse, &net);
  if (!FLAGS_strict_caffe) {
    WriteOnnx(definition, &net);
    return;
  }
  DOPPIO_REQUIRE(
      !HasInt8Layers(net),
      "the weights are int8, but Caffe computes in float32, so its outputs would differ. "
      "Export them as ONNX, or export the weights from before `doppio quantize`.");
  const NetFiles files;
  NetParameter strict = ToStrictCaffe(definition, net, target);
  if (ChecksConversion()) {
    CheckAgainstNet(definition, &net, strict);
  }
  files.Write(std::move(strict));
}

const CommandRegistration kExportCommand({
    "export",
    "Write a net as ONNX or for Caffe 1.0, or its weights as safetensors",
    "--model=NET --output=FILE",
    {"model", "weights",
     "output: The .onnx or .safetensors file; with --strict_caffe, the stem of two files",
     "input_shape", "opset", "blobs", "strict_caffe", "extra_layers", "approximate_gelu", "check",
     "input", "python", "allow_fresh", "fcn_crop", "phase", "stage", "level", "seed", "threads"},
    "--model=deploy.prototxt --weights=net.caffemodel --output=net.onnx",
    RunExport,
});

}  // namespace
}  // namespace caffe
