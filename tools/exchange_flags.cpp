#include "tools/exchange_flags.hpp"

#include <charconv>
#include <filesystem>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/atomic_file.hpp"
#include "io/binary_proto.hpp"
#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "tools/command_line.hpp"
#include "tools/output_files.hpp"

DEFINE_string(input_shape, "", "BLOB=1x3x224x224[,BLOB=...], or just the sizes for one input");
DEFINE_bool(strict_caffe, false, "Write a prototxt and a caffemodel that Caffe 1.0 can read");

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
  const bool has_suffix = stem.extension() == ".prototxt" || stem.extension() == ".caffemodel";
  return has_suffix ? stem.replace_extension() : stem;
}

// Whether the file is laid out as a conversion writes it, so that no person has.
bool IsGeneratedNet(const std::string& path) {
  try {
    NetParameter net;
    ReadPrototxt(path, &net);
    return ToPrototxt(net) == ReadFile(path);
  } catch (const Error&) {
    return false;
  }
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

void WriteNetAndWeights(NetParameter net, const std::vector<std::string>& sources) {
  const std::string definition_path = OutputStem() + ".prototxt";
  const std::string weights_path = OutputStem() + ".caffemodel";
  RequireInputsSpared(definition_path, sources);
  RequireInputsSpared(weights_path, sources);
  if (!IsGeneratedNet(definition_path)) {
    KeepCopyOf(definition_path);
    KeepCopyOf(weights_path);
  }
  std::vector<google::protobuf::RepeatedPtrField<BlobProto>> weights(net.layer_size());
  const auto swap_weights = [&] {
    for (int i = 0; i < net.layer_size(); ++i) {
      weights[i].Swap(net.mutable_layer(i)->mutable_blobs());
    }
  };
  AtomicFile definition(definition_path);
  swap_weights();
  definition.Append(ToPrototxt(net));
  swap_weights();
  WriteBinaryProto(net, weights_path);
  definition.Commit();
  fmt::print("Wrote {} to {} and {}\n", Counted(net.layer_size(), "layer"), definition_path,
             weights_path);
}

}  // namespace caffe
