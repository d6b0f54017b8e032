#include "tools/flags/exchange_flags.hpp"

#include <charconv>
#include <filesystem>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/atomic_file.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/terminal/results.hpp"

DEFINE_string(input_shape, "", "BLOB=1x3x224x224[,BLOB=...], or just the sizes for one input");
DEFINE_bool(strict_caffe, false, "Write a prototxt and a caffemodel that Caffe 1.0 can read");
DEFINE_string(extra_layers, "",
              "Later types that the target has; also as --strict_caffe=ReLU6,Upsample");
DEFINE_bool(approximate_gelu, false, "With --strict_caffe, write the exact GELU as that with tanh");

namespace caffe {
namespace {

int64_t ParseInputSize(const std::string& text) {
  int size = 0;
  const char* const end = text.data() + text.size();
  DOPPIO_REQUIRE(std::from_chars(text.data(), end, size).ptr == end && size > 0,
                 "--input_shape has \"{}\" for a size. Write it as data=1x3x224x224.", text);
  return size;
}

std::string OutputStem() {
  std::filesystem::path stem = FLAGS_output;
  DOPPIO_REQUIRE(stem.has_filename(), "--output is the folder {}. Add a name for the files.",
                 FLAGS_output);
  const bool has_suffix = OutputFormat(stem, {".prototxt", ".caffemodel"}) == ExtensionOf(stem);
  return has_suffix ? stem.replace_extension() : stem;
}

// Takes the weights and the metadata out of `net`, and puts them back.
std::string DefinitionText(NetParameter* net) {
  NetParameter held;
  for (int i = 0; i < net->layer_size(); ++i) {
    held.add_layer();
  }
  const auto swap_held = [&] {
    for (int i = 0; i < net->layer_size(); ++i) {
      held.mutable_layer(i)->mutable_blobs()->Swap(net->mutable_layer(i)->mutable_blobs());
      QuantizationProto* const rounding = held.mutable_layer(i)->release_input_quantization();
      held.mutable_layer(i)->set_allocated_input_quantization(
          net->mutable_layer(i)->release_input_quantization());
      net->mutable_layer(i)->set_allocated_input_quantization(rounding);
    }
    held.mutable_preprocessing()->Swap(net->mutable_preprocessing());
    if (FLAGS_strict_caffe) {
      held.mutable_class_name()->Swap(net->mutable_class_name());
    }
  };
  swap_held();
  std::string text = ToPrototxt(*net);
  swap_held();
  return text;
}

}  // namespace

std::map<std::string, Shape> GivenInputShapes() {
  std::map<std::string, Shape> shapes;
  std::string name;
  // Commas part the inputs, and may part the sizes too.
  for (std::string entry : SplitList(FLAGS_input_shape)) {
    if (const size_t equals = entry.rfind('='); equals != std::string::npos) {
      name = entry.substr(0, equals);
      entry.erase(0, equals + 1);
      DOPPIO_REQUIRE(shapes.emplace(name, Shape()).second, "--input_shape names \"{}\" twice.",
                     name);
    }
    for (const std::string& size : SplitList(entry, 'x')) {
      shapes[name].Append(ParseInputSize(size));
    }
  }
  return shapes;
}

StrictTarget GivenStrictTarget() {
  for (const char* flag : {"extra_layers", "approximate_gelu"}) {
    DOPPIO_REQUIRE(FLAGS_strict_caffe || !FlagIsGiven(flag), "--{} needs --strict_caffe.", flag);
  }
  const std::vector<std::string> types = SplitList(FLAGS_extra_layers);
  StrictTarget target = {{types.begin(), types.end()}, FLAGS_approximate_gelu};
  At("--strict_caffe", [&] { RequireKnownTypes(target); });
  return target;
}

NetFiles::NetFiles()
    : definition_(OutputStem() + ".prototxt"), weights_(OutputStem() + ".caffemodel") {
  RequireWritable(definition_);
  RequireWritable(weights_);
}

void NetFiles::Write(NetParameter net) const {
  AtomicFile definition(definition_, IfExists::kKeepBackup);
  definition.Append(DefinitionText(&net));
  WriteBinaryProto(net, weights_, IfExists::kKeepBackup);
  definition.Commit();
  PrintLine("Wrote {} to {} and {}", Counted(net.layer_size(), "layer"), definition_, weights_);
}

}  // namespace caffe
