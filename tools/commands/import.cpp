#include "exchange/import/import.hpp"

#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "exchange/external_data.hpp"
#include "exchange/strict/strict.hpp"
#include "io/weights/binary_proto.hpp"
#include "tools/command.hpp"
#include "tools/flags/exchange_flags.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/nets/exchange_check.hpp"

namespace caffe {
namespace {

void RunImport(const Operands&) {
  ApplyRunFlags();
  const std::filesystem::path path = FLAGS_model;
  DOPPIO_REQUIRE(
      path.extension() != ".prototxt" && path.extension() != ".caffemodel",
      "{} is Caffe's, but import reads ONNX. For the other direction, use `doppio export`.",
      FLAGS_model);
  onnx::ModelProto model;
  ReadBinaryProto(FLAGS_model, &model);
  At(FLAGS_model, [&] { RequireDataInFolder(model, FLAGS_model); });
  const ImportOptions options = {path.parent_path(), GivenInputShapes()};
  NetParameter imported = At(FLAGS_model, [&] { return ImportOnnx(model, options); });
  const NetFiles files;
  // Frees the weights, which the net has too.
  model.mutable_graph()->mutable_initializer()->DeleteSubrange(0, model.graph().initializer_size());
  if (FLAGS_strict_caffe) {
    imported = At(FLAGS_model, [&] { return ToStrictCaffe(imported, Net<float>(imported)); });
  }
  if (ChecksConversion()) {
    CheckImport(model, FLAGS_model, imported);
  }
  files.Write(std::move(imported));
}

const CommandRegistration kImportCommand({
    "import",
    "Turn an ONNX model into a prototxt and a caffemodel",
    "--model=ONNX --output=STEM",
    {"model: The ONNX file", "output: Writes STEM.prototxt and STEM.caffemodel", "input_shape",
     "strict_caffe", "check", "input", "python", "seed", "threads"},
    "--model=resnet.onnx --output=resnet",
    RunImport,
});

}  // namespace
}  // namespace caffe
