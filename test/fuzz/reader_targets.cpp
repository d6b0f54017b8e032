// The readers of files. HDF5, HEIF and LevelDB's tables are left out: their libraries parse those.
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "base/check.hpp"
#include "data/database_source.hpp"
#include "io/annotations.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/databases/database.hpp"
#include "io/databases/leveldb_logs.hpp"
#include "io/file.hpp"
#include "io/idx.hpp"
#include "io/image.hpp"
#include "io/images/mask.hpp"
#include "io/prototxt.hpp"
#include "io/text/instances.hpp"
#include "io/text/lists.hpp"
#include "io/text/upgrade.hpp"
#include "io/text/window_file.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/weights.hpp"
#include "io/weights/wire_reader.hpp"
#include "io/weights/wire_writer.hpp"
#include "report/run.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "test/fuzz/c_loading.hpp"
#include "test/fuzz/folder_input.hpp"
#include "test/fuzz/targets.hpp"

namespace caffe {
namespace {

void ReadAllValues(const Tensor& tensor) {
  if (tensor.defined()) {
    tensor.Clone().To(ElementType::kFloat32);
  }
}

int RunText(const std::string& input) {
  const std::string path = FuzzFile("text", input);
  const LabelsByName labels = {{"dog", 1}, {"7", 2}};
  std::vector<std::string> unknown;
  return CountAccepting({
      [&] { ToPrototxt(ReadNet(path, &unknown)); },
      [&] { ReadSolver(path); },
      [&] { ReadLabelMap(path, /*strict=*/true); },
      [&] { ReadImageList(path); },
      [&] { ReadSizeList(path); },
      [&] { ReadPairList(path); },
      [&] { ReadPathList(path); },
      [&] { ReadWindowFile(path); },
      [&] { ReadRun(path); },
      [&] { InstancesAsJson(ReadInstances(path)); },
      [&] { ToAnnotatedDatum(ReadAnnotations(path, AnnotationFormat::kVoc, labels), 4, 4); },
      [&] { ToAnnotatedDatum(ReadAnnotations(path, AnnotationFormat::kCoco, labels), 4, 4); },
      [&] { ToAnnotatedDatum(ReadAnnotations(path, AnnotationFormat::kText, labels), 4, 4); },
  });
}

Inputs TextSeeds() {
  using std::string_literals::operator""s;
  const Inputs others = {
      "input: 'x' input_dim: [1, 1, 4, 4] layers { name: 'c' type: CONVOLUTION bottom: 'x' "
      "top: 'y' blobs_lr: 1 weight_decay: 0 param: 'w' } layers { type: DATA data_param { scale: 2 "
      "} }",
      "input: 'x' layers { layer { name: 'p' type: 'padding' pad: 1 } bottom: 'x' top: 'p' } "
      "layers { layer { name: 'c' type: 'conv' kernelsize: 3 } bottom: 'p' top: 'c' }",
      "name:\u00A0\u201Cpasted\u201D",
      "\xFF\xFE"
      "a\0 \0001\0\r\0\n\0"s,
      "item { name: 'dog' label: 1 display_name: 'Dog' }",
      "file,label\r\n\"a b.png\",1,2.5\r\nc\\d.jpg;0;1\r\n",
      "# 0\na.png\n3 10 10\n2\n1 0.9 0 0 5 5\n0 0.1 1 1 4 4\n",
      "<annotation><size><height>4</height><width>4</width></size><object><name>dog</name><bndbox>"
      "<xmin>0</xmin><ymin>0</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></object></annotation>",
      R"({"image": {"height": 4, "width": 4}, "annotation": [{"category_id": 7, "iscrowd": 0,)"
      R"( "bbox": [0, 0, 2, 2]}]})",
      R"({"categories": [{"id": 7, "name": "dog"}], "images": [{"id": "1", "file_name": "a.png",)"
      R"( "height": 4}], "annotations": [{"image_id": 1, "category_id": 7, "bbox": [0, 0, 2, 2]}]})",
      "1 0 0 2 2\n",
      "layer { type: 'Convolution' convolution_param { hole: 2 engine: DEPTHWISE } } "
      "layer { type: 'Pooling' pooling_param { ceil_mode: false } } "
      "layer { type: 'Normalize' normalize_param { normalize_type: 'L2' } } "
      "layer { type: 'BoxData' data_param { side: 7 } } layer { type: 'BN' bn_param { frozen: 1 } "
      "}",
      R"({"event": "start", "iteration": 0, "seconds": 0, "time": 1, "net_name": "a", "max_iter": 2,)"
      R"( "batch_size": 1, "resumed_from": "", "folder": ".", "solver": {"file": "", "text": ""},)"
      R"( "train_net": {"file": "", "text": ""}})"
      "\n"
      R"({"event": "test", "iteration": 1, "seconds": 1, "net": 0, "outputs": {"loss": [1, null]}})"
      "\n",
  };
  return Joined({FilesUnder("test/reference/data", "txt"),
                 FilesUnder("test/reference/solvers", ".prototxt"), others});
}

// Files past 2 GiB are read and written in pieces, and small ones can be too.
template <typename Message>
void CompareWithProtobuf(const std::string& path) {
  constexpr uint64_t kPiece = 12;
  Message pieced;
  WireReader reader(path, "a message", kPiece);
  reader.Merge(reader.whole(), &pieced);
  std::string written;
  WriteWire(
      pieced, [&](std::string_view bytes) { written += bytes; }, kPiece);
  Message whole;
  if (whole.ParsePartialFromString(ReadFile(path)) && written != whole.SerializePartialAsString()) {
    throw std::logic_error("reading and writing in pieces differs from protobuf");
  }
}

void ReadAllValues(const std::vector<LayerWeights>& layers) {
  for (const LayerWeights& layer : layers) {
    for (const Tensor& blob : layer.blobs) {
      ReadAllValues(blob);
    }
  }
}

int RunWeights(const std::string& input) {
  if (input.rfind("\x89HDF", 0) == 0) {
    return 0;
  }
  const std::string path = FuzzFile("weights", input);
  return CountAccepting({
      [&] { ReadAllValues(ReadWeights(path)); },
      [&] { ReadClassNames(path); },
      [&] { ReadBinaryState(path); },
      [&] {
        LoadThroughC(
            "input: 'x' input_shape { dim: [1, 1] } layer { name: 'a' type: 'InnerProduct' "
            "bottom: 'x' top: 'y' inner_product_param { num_output: 2 bias_term: false } }",
            input);
      },
      [&] { CompareWithProtobuf<NetParameter>(path); },
      [&] {
        NetParameter net;
        ReadBinaryProto(path, &net);
        UpgradeNet(&net);
        ReadAllValues(WeightsOf(net));
      },
      [&] {
        BlobProto mean;
        ReadBinaryProto(path, &mean);
        ReadAllValues(DataOf(mean));
      },
  });
}

std::string SafetensorsSeed() {
  const std::string header =
      R"({"a.weight":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]},"__metadata__":{},)"
      R"("a.running_mean":{"dtype":"F32","shape":[1],"data_offsets":[4,8]},)"
      R"("a.running_var":{"dtype":"I32","shape":[1],"data_offsets":[8,12]}})";
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + std::string(12, '0');
}

Inputs WeightSeeds() {
  Inputs seeds = {SafetensorsSeed()};
  for (const char* text : {
           "class_name: 'dog' layer { name: 'a' input_quantization { scale: 1 } blobs { shape { "
           "dim: 2 dim: 1 } element_type: INT8 elements: 'ab' quantization { scale: [1, 2] } } }",
           "layer { type: 'BatchNorm' blobs { raw_data_type: FLOAT16 raw_data: 'ab' } "
           "blobs { data: 1 } blobs { data: 1 } blobs { data: 1 } blobs { data: 1 } }",
           "layers { type: CONVOLUTION blobs { double_data: [1, 2] diff: [3, 4] width: 2 num: 1 "
           "height: 1 channels: 1 } }",
           "layers { layer { name: 'a' type: 'conv' blobs { data: 1 } } }",
       }) {
    NetParameter net;
    ParsePrototxt(text, &net);
    seeds.push_back(net.SerializeAsString());
  }
  return Joined({seeds, FilesUnder("test/reference/solvers", "start.caffemodel"),
                 FilesUnder("test/reference/solvers", ".solverstate"),
                 FilesUnder("test/reference/data", ".binaryproto")});
}

int RunArrays(const std::string& input) {
  const std::string path = FuzzFile("arrays", input);
  return CountAccepting({
      [&] { ReadAllValues(ReadNpy(path)); },
      [&] { ReadNpz(path); },
      [&] { ReadAllValues(ReadIdx(path)); },
  });
}

Inputs ArraySeeds() {
  return Joined({FilesUnder("test/io/samples", ".npy"),
                 FilesUnder("test/io/samples", "types.npz"),
                 FilesUnder("test/io/samples", ".idx.gz"),
                 {std::string("\0\0\x0B\1\0\0\0\2\1\2\3\4", 12)}});
}

int RunImages(const std::string& input) {
  const auto mode = static_cast<ColorMode>(input.size() % 3);
  const std::string path = FuzzFile("image.png", input);
  return CountAccepting({
      [&] { Resize(DecodeImage(input, mode), 3, 5); },
      [&] { ReadMask(path); },
  });
}

Inputs ImageSeeds() { return FilesUnder("test/io/samples/images"); }

int RunRecords(const std::string& input) {
  DataParameter param;
  param.set_source(std::filesystem::path(FuzzFile("data.mdb", input)).parent_path());
  const auto read = [&](bool shuffle) {
    param.set_shuffle(shuffle);
    DatabaseSource source(param, "", ColorMode::kUnchanged, Random(1));
    for (const int position : {0, 1, 5, 1000}) {
      CountAccepting({[&] { ReadAllValues(source.Fetch(position).decode()[0]); }});
    }
  };
  const auto check_logs = [&] {
    db::RequireWholeLogs(FuzzFolder({{"CURRENT", "M\n"}, {"M", input}, {"000006.log", input}}));
  };
  return CountAccepting({[&] { read(false); }, [&] { read(true); }, check_logs});
}

Inputs RecordSeeds() {
  return Joined({FilesUnder("test/reference/data", "data.mdb"),
                 FilesUnder("test/reference/data", "MANIFEST-000004")});
}

}  // namespace

std::vector<FuzzTarget> ReaderTargets() {
  return {
      {"text", RunText, TextSeeds, nullptr, /*is_text=*/true},
      {"weights", RunWeights, WeightSeeds, &NetParameter::default_instance()},
      {"arrays", RunArrays, ArraySeeds},
      {"images", RunImages, ImageSeeds},
      {"records", RunRecords, RecordSeeds},
  };
}

}  // namespace caffe
