#include "exchange/import/import.hpp"

#include <filesystem>
#include <utility>

#include <gflags/gflags.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "exchange/onnx_file.hpp"
#include "exchange/strict/strict.hpp"
#include "framework/net/int8.hpp"
#include "models/pretrained.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/exchange_flags.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/nets/exchange_check.hpp"
#include "tools/terminal/results.hpp"

DEFINE_string(train, "", "Constants that train, whatever the import makes of them: NAME,NAME*");
DEFINE_string(freeze, "", "Constants that do not train: NAME,NAME*");

namespace caffe {
namespace {

void PrintConstants(const char* heading, const vector<string>& names) {
  if (!names.empty()) {
    PrintLine("{}:", fmt::format(heading, Counted(names.size(), "constant")));
  }
  for (const string& name : names) {
    PrintLine("  {}", ForTerminal(name));
  }
}

void PrintReport(const ImportReport& report) {
  PrintConstants("Training will change {} (--freeze overrules this)", report.trained);
  PrintConstants("It will leave {} alone (--train overrules this)", report.fixed);
  if (!report.fixed_batch.empty()) {
    PrintLine("The batch size stays as the model has it: {}", report.fixed_batch);
  }
}

NetParameter ImportedModel(ImportReport* report) {
  if (IsHubModel()) {
    for (const char* flag : {"input_shape", "train", "freeze", "check", "input"}) {
      DOPPIO_REQUIRE(!FlagIsGiven(flag), "--{} is for an ONNX file, which {} is not.", flag,
                     FLAGS_model);
    }
    return ReadPretrained(FLAGS_model)->Whole();
  }
  const std::filesystem::path path = FLAGS_model;
  DOPPIO_REQUIRE(
      path.extension() != ".prototxt" && path.extension() != ".caffemodel",
      "{} is Caffe's, but import reads ONNX. For the other direction, use `doppio export`.",
      FLAGS_model);
  onnx::ModelProto model = ReadOnnx(FLAGS_model);
  const ImportOptions options = {path, GivenInputShapes(), SplitList(FLAGS_train),
                                 SplitList(FLAGS_freeze)};
  return At(FLAGS_model, [&] { return ImportOnnx(std::move(model), options, report); });
}

void RunImport(const Operands&) {
  ApplyRunFlags();
  const StrictTarget target = GivenStrictTarget();
  ImportReport report;
  NetParameter imported = ImportedModel(&report);
  const NetFiles files;
  if (FLAGS_strict_caffe) {
    imported = At(FLAGS_model, [&] {
      const Net<float> net(imported);
      DOPPIO_REQUIRE(
          !HasInt8Layers(net),
          "it has int8 layers, but Caffe computes in float32, so its outputs would differ.");
      return ToStrictCaffe(imported, net, target);
    });
  }
  if (ChecksConversion()) {
    CheckImport(FLAGS_model, imported);
  }
  PrintReport(report);
  files.Write(std::move(imported));
}

const CommandRegistration kImportCommand({
    "import",
    "Turn an ONNX model into a prototxt and a caffemodel",
    "--model=ONNX --output=STEM",
    {"model: The ONNX file, or a folder with a config.json and safetensors",
     "output: Writes STEM.prototxt and STEM.caffemodel", "input_shape", "train", "freeze",
     "strict_caffe", "extra_layers", "approximate_gelu", "check", "input", "python", "seed",
     "threads"},
    "--model=resnet.onnx --output=resnet",
    RunImport,
});

}  // namespace
}  // namespace caffe
