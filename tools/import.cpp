#include "exchange/import/import.hpp"

#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "exchange/strict/strict.hpp"
#include "io/binary_proto.hpp"
#include "tools/command.hpp"
#include "tools/exchange_check.hpp"
#include "tools/exchange_flags.hpp"
#include "tools/net_flags.hpp"

namespace caffe {
namespace {

void RunImport(const Operands&) {
  ApplyRunFlags();
  onnx::ModelProto model;
  ReadBinaryProto(FLAGS_model, &model);
  const ImportOptions options = {std::filesystem::path(FLAGS_model).parent_path(),
                                 GivenInputShapes()};
  NetParameter imported = At(FLAGS_model, [&] { return ImportOnnx(model, options); });
  vector<string> outputs;
  for (const onnx::ValueInfoProto& output : model.graph().output()) {
    outputs.push_back(output.name());
  }
  model = {};
  if (FLAGS_strict_caffe) {
    imported = At(FLAGS_model, [&] { return ToStrictCaffe(imported, Net<float>(imported)); });
  }
  if (ChecksConversion()) {
    Net<float> net(imported);
    CheckAgainstOnnx(imported, &net, outputs, FLAGS_model);
  }
  WriteNetAndWeights(std::move(imported), {FLAGS_model});
}

const CommandRegistration kImportCommand({
    "import",
    "Turn an ONNX model into a prototxt and a caffemodel",
    "--model=ONNX --output=STEM",
    {"model", "output", "input_shape", "strict_caffe", "check", "input", "python", "seed",
     "threads"},
    "--model=resnet.onnx --output=resnet",
    RunImport,
});

}  // namespace
}  // namespace caffe
