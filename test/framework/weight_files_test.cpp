// Saving a net's weights, and loading them from several files or from another fork.
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "io/arrays/npz.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/safetensors.hpp"
#include "io/weights/writer.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

std::unique_ptr<Net<float>> WeightedSum() {
  return MakeNet(R"(
      layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 2] } } }
      layer { name: 'fc' type: 'InnerProduct' bottom: 'x' top: 'y'
              inner_product_param { num_output: 1 } })");
}

// Of the inputs 1 and 10.
double SumWith(const std::string& weights) {
  const auto net = WeightedSum();
  net->CopyTrainedLayersFrom(weights);
  net->set_tensor("x", Tensor::FromVector<float>({1, 2}, {1, 10}));
  return net->Forward()[0]->data_tensor().Item();
}

Tensor SumWeights() { return Tensor::FromVector<float>({1, 2}, {2, 3}); }
Tensor OneFloat(float value) { return Tensor::Full({1}, ElementType::kFloat32, value); }

std::string ScratchShard(const std::string& name, const std::map<std::string, Tensor>& arrays) {
  WriteSafetensors(ScratchPath(name), arrays);
  return ScratchPath(name);
}

TEST(SavedWeights, HaveTheFormatOfTheirExtension) {
  const auto net = WeightedSum();
  net->LoadWeights({{"fc", "", {SumWeights(), OneFloat(100)}, {}}}, "");
  NetParameter stored;
  net->ToProto(&stored);
  for (const auto& [name, kind] : {std::pair("a.caffemodel", FileKind::kBinary),
                                   {"a.H5", FileKind::kHdf5},
                                   {"a.hdf5", FileKind::kHdf5},
                                   {"a.npz", FileKind::kZip},
                                   {"a.safetensors", FileKind::kBinary}}) {
    const std::string path = ScratchPath(name);
    for (const bool as_hdf5 : {false, true}) {
      as_hdf5 ? net->ToHDF5(path) : WriteWeights(stored, path);
      EXPECT_EQ(KindOfFile(path), kind) << name;
      EXPECT_EQ(IsSafetensors(path), name == std::string("a.safetensors"));
      EXPECT_EQ(SumWith(path), 132) << name;
    }
  }
  WriteWeights(stored, ScratchPath("a.model"));
  EXPECT_EQ(ReadFile(ScratchPath("a.model")), stored.SerializeAsString());
  net->ToHDF5(ScratchPath("a.model"));
  EXPECT_EQ(KindOfFile(ScratchPath("a.model")), FileKind::kHdf5);
  EXPECT_THAT([&] { WriteWeights(stored, ScratchPath("a.onnx")); }, FailsWith("saved as .onnx"));
  EXPECT_THAT([&] { WriteBinaryProto(stored, ScratchPath("a.npz")); }, FailsWith("another format"));
}

TEST(SavedWeights, AreRefusedByAFormatThatCannotHoldThem) {
  const std::pair<std::string, std::string> cases[] = {
      {"layer { name: 'a' blobs { data: 1 } } layer { name: 'a' blobs { data: 2 } }", "two layers"},
      {"layer { blobs { element_type: INT8 elements: 'a' quantization { scale: 2 } } }", "scales"},
  };
  for (const auto& row : cases) {
    for (const char* name : {"a.h5", "a.npz", "a.safetensors"}) {
      EXPECT_THAT([&] { WriteWeights(ParseNet(row.first), ScratchPath(name)); },
                  FailsWith(name, row.second));
    }
  }
  EXPECT_THAT(NamesIn(ScratchPath()), testing::IsEmpty());
}

TEST(Shards, MaySplitALayer) {
  const std::string first = ScratchShard("1.safetensors", {{"fc.weight", SumWeights()}});
  const std::string second = ScratchShard("2.safetensors", {{"fc.bias", OneFloat(100)}});
  EXPECT_EQ(SumWith(second + "," + first), 132);
  EXPECT_THAT([] { SumWith(ScratchPath()); }, FailsWith("1.safetensors, ", "with commas"));
  const auto index_with = [](const std::string& shard) {
    return ScratchFile(
        "m.safetensors.index.json",
        fmt::format(R"({{"weight_map": {{"fc.weight": "1.safetensors", "fc.bias": "{}"}}}})",
                    shard));
  };
  EXPECT_THAT([&] { SumWith(index_with("3.safetensors")); }, FailsWith("3.safetensors: cannot"));
  EXPECT_THAT([&] { SumWith(index_with("1.safetensors")); }, FailsWith("lacks the array"));
  EXPECT_THAT([&] { SumWith(index_with("../2")); }, FailsWith("in the index's folder"));
  EXPECT_THAT([] { SumWith(ScratchFile("config.json", "[]")); }, FailsWith("not an index"));
  const std::string index = index_with("2.safetensors");
  EXPECT_EQ(SumWith(index), 132);
  EXPECT_EQ(SumWith(ScratchPath()), 132);

  const auto net = WeightedSum();
  net->CopyTrainedLayersFrom(index);
  const auto twin = WeightedSum();
  twin->ShareTrainedLayersWith(net.get());
  EXPECT_THAT(twin->weight_files(), ElementsAre(index, first, second));
}

TEST(Shards, AFolderMustHaveThemAll) {
  ScratchShard("model-00001-of-00002.safetensors",
               {{"fc.weight", SumWeights()}, {"fc.bias", OneFloat(1)}});
  EXPECT_THAT([] { SumWith(ScratchPath()); }, FailsWith("00001-of-00002", "lacks the others"));
}

TEST(Shards, OfALaterModelWin) {
  const std::string first =
      ScratchShard("1", {{"fc.weight", SumWeights()}, {"fc.bias", OneFloat(1)}});
  const std::string bias = ScratchShard("2", {{"fc.bias", OneFloat(100)}});
  const std::string indexed = ScratchShard("3", {{"fc.0", SumWeights()}, {"fc.1", OneFloat(200)}});
  EXPECT_EQ(SumWith(first + "," + bias), 132);
  EXPECT_EQ(SumWith(first + "," + indexed), 232);
}

TEST(IntegerWeights, NeedScales) {
  const auto as_npz = [](ElementType type) {
    WriteNpz(ScratchPath("a.npz"), {{"fc.0", SumWeights().To(type)}, {"fc.1", OneFloat(0)}});
    return ScratchPath("a.npz");
  };
  for (const ElementType type : {ElementType::kInt8, ElementType::kUint8, ElementType::kInt32}) {
    EXPECT_THAT([&] { SumWith(as_npz(type)); }, FailsWith("a.npz are", "no scales"));
  }
  EXPECT_EQ(SumWith(as_npz(ElementType::kInt64)), 32);

  std::map<std::string, Tensor> arrays = {{"fc.weight", SumWeights().To(ElementType::kInt8)},
                                          {"fc.weight_scale", OneFloat(0.5)},
                                          {"fc.bias", OneFloat(0)}};
  EXPECT_EQ(SumWith(ScratchShard("a", arrays)), 16);
  arrays["fc.weight"] = SumWeights().To(ElementType::kUint8);
  EXPECT_THAT([&] { SumWith(ScratchShard("a", arrays)); }, FailsWith("no scales"));
  arrays["fc.weight_zero_point"] = OneFloat(2);
  EXPECT_EQ(SumWith(ScratchShard("a", arrays)), 5);
  arrays["fc.weight_scale"] = SumWeights();
  EXPECT_THAT([&] { SumWith(ScratchShard("a", arrays)); }, FailsWith("its scales are 1 x 2"));
}

std::unique_ptr<Net<float>> PaddedCrop(const std::string& options = "") {
  return MakeNet(options + R"(
      layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 1, 1, 1] } } }
      layer { name: 'pad' type: 'Convolution' bottom: 'x' top: 'padded' convolution_param {
              num_output: 1 kernel_size: 1 pad: 3 bias_term: false weight_filler { value: 1 } } }
      layer { name: 'crop' type: 'Crop' bottom: 'padded' bottom: 'x' top: 'y' })");
}

bool LinesUp(Net<float>& net) {
  net.set_tensor("x", Tensor::Full({1, 1, 1, 1}, ElementType::kFloat32, 1));
  return net.Forward()[0]->data_tensor().Item() == 1;
}

bool LinesUpWith(const std::string& weights, const std::string& options = "") {
  const auto net = PaddedCrop(options);
  net->CopyTrainedLayersFrom(weights);
  return LinesUp(*net);
}

TEST(FcnCrop, IsChosenByWeightsFromThatFork) {
  const std::string crop = "layer { type: 'Crop' } ";
  const std::string old_blob =
      "layer { name: 'a' blobs { num: 1 channels: 1 height: 1 width: 1 data: 1 } }";
  const std::pair<std::string, bool> cases[] = {
      {crop, false},
      {old_blob, false},
      {"layers { type: RELU }", false},
      {crop + "input: 'x' input_dim: [1, 1, 1, 1]", false},
      {crop + "input: 'x'", true},
      {crop + old_blob, true},
      {crop + "layer { type: 'ImageLabelmapData' }", true},
      {"layers { name: 'crop' }", true},
  };
  for (const auto& [text, is_old_fork] : cases) {
    NetParameter stored;
    ParsePrototxt(text, &stored);
    if (stored.layers_size() > 0 && !stored.layers(0).has_type()) {
      stored.mutable_layers(0)->mutable_unknown_fields()->AddVarint(5, 40);  // type: CROP
    }
    const std::string path =
        ScratchFile("a", stored.SerializeAsString() + std::string("\x38\0", 2));
    EXPECT_EQ(LinesUpWith(path), is_old_fork) << text;
    EXPECT_FALSE(LinesUpWith(path, "fcn_crop: false"));
    EXPECT_TRUE(LinesUpWith(path, "fcn_crop: true"));
    const auto net = PaddedCrop();
    net->CopyTrainedLayersFrom(stored);
    EXPECT_EQ(LinesUp(*net), is_old_fork) << text;
  }
}

TEST(FcnCrop, StaysWithSavedAndSharedWeights) {
  const auto net = PaddedCrop();
  net->CopyTrainedLayersFrom(ParseNet("layer { type: 'ImageLabelmapData' }"));
  for (const char* name : {"a.caffemodel", "a.h5"}) {
    net->ToHDF5(ScratchPath(name));
    EXPECT_TRUE(LinesUpWith(ScratchPath(name))) << name;
  }
  EXPECT_THAT([&] { net->ToHDF5(ScratchPath("a.npz")); }, FailsWith("fcn_crop: true"));
  const auto twin = PaddedCrop();
  twin->ShareTrainedLayersWith(net.get());
  EXPECT_TRUE(LinesUp(*twin));
}

}  // namespace
}  // namespace caffe
