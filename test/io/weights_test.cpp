#include "io/weights/weights.hpp"

#include <filesystem>
#include <functional>
#include <map>

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

template <typename Proto>
Proto AsWritten(const std::string& text) {
  Proto message;
  ParsePrototxt(text, &message);
  return message;
}

Tensor Vector(float value) { return Tensor::Full({2}, ElementType::kFloat32, value); }

// "NAME:TYPE" for each layer, then the first value of each blob and diff, or "-" for a gap.
std::string Outline(const std::vector<LayerWeights>& layers) {
  std::string text;
  for (const LayerWeights& layer : layers) {
    text += layer.name + ":" + layer.type;
    for (const std::vector<Tensor>& blobs : {layer.blobs, layer.diffs}) {
      for (const Tensor& blob : blobs) {
        text += blob.defined() ? " " + std::to_string(blob.ToVector<int>()[0]) : " -";
      }
    }
    text += ";";
  }
  return text;
}

TEST(BlobProto, KeepsValuesGradientsAndPrecision) {
  for (const ElementType type : {ElementType::kFloat32, ElementType::kFloat64}) {
    const Tensor data = Tensor::FromVector<int>({2, 2}, {1, 2, 3, 4}).To(type).Permute({1, 0});
    BlobProto blob;
    ToBlobProto(data, Tensor::Full({2, 2}, type, 5), &blob);
    EXPECT_EQ(DataOf(blob).type(), type);
    EXPECT_TRUE(Agree(DataOf(blob), data, 0));
    EXPECT_THAT(DiffOf(blob).ToVector<int>(), ElementsAre(5, 5, 5, 5));
    ToBlobProto(data, {}, &blob);
    EXPECT_FALSE(DiffOf(blob).defined());
  }
}

TEST(BlobProto, ReadsLegacyShapesAndChecksTheCount) {
  BlobProto mean;
  ReadBinaryProto(kReferenceData + "mean.binaryproto", &mean);
  EXPECT_TRUE(HasLegacyShape(mean));
  EXPECT_EQ(DataOf(mean).shape(), Shape({1, 3, mean.height(), mean.width()}));
  EXPECT_THAT([] { DataOf(AsWritten<BlobProto>("shape { dim: 99999999999 } data: 1")); },
              FailsWith("needs 99999999999 values, but has 1"));
}

TEST(BinaryProto, WritesNoLocations) {
  for (const char* text : {"name: 'a long name'", "layer { name: 'a' }"}) {
    WriteBinaryProto(ParseNet(text), ScratchPath("a"));
    NetParameter net;
    ReadBinaryProto(ScratchPath("a"), &net);
    EXPECT_EQ(net.DebugString(), AsWritten<NetParameter>(text).DebugString());
  }
}

TEST(Weights, SayWhatABadFileIs) {
  const std::map<std::string, std::string> cases = {
      {"", "an empty file"},
      {"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"},
      {"<!DOCTYPE html>\n", "an HTML page"},
      {"name: \"net\"\n", "a text file"},
      {ReadFile(kReferenceSolvers + "start.caffemodel", 700), "cut short"},
  };
  for (const auto& row : cases) {
    const std::string path = ScratchFile("a.caffemodel", row.first);
    NetParameter net;
    EXPECT_THAT([&] { ReadWeights(path); }, FailsWith("a.caffemodel: ", row.second));
    EXPECT_THAT([&] { ReadBinaryProto(path, &net); }, FailsWith("a.caffemodel: ", row.second));
  }
  for (const char* name :
       {"adadelta_iter_8.solverstate", "adam_hdf5_snapshots_iter_8.solverstate.h5"}) {
    EXPECT_THAT([&] { ReadWeights(kReferenceSolvers + name); }, FailsWith(name, "--snapshot"));
  }
  EXPECT_THAT([] { ReadWeights(kReferenceData + "mean.binaryproto"); }, FailsWith("no layers"));
  EXPECT_THAT([] { ReadWeights(kReferenceData + "part1.h5"); }, FailsWith("no group \"data\""));
  EXPECT_THAT([] { ReadWeights(kReferenceData + "lmdb.npz"); }, FailsWith("LAYER.INDEX"));
}

TEST(Weights, ReadEveryAgeOfCaffemodel) {
  const std::string blobs = "blobs { data: 1 } blobs { double_data: 2 double_diff: 3 }";
  for (const std::string& text :
       {"layer { name: 'a' type: 'Convolution' top: 'y' " + blobs + " }",
        "layers { name: 'a' type: CONVOLUTION top: 'y' " + blobs + " }",
        "layers { top: 'y' layer { name: 'a' type: 'conv' pad: 1 " + blobs + " } }"}) {
    const auto net = AsWritten<NetParameter>(text);
    WriteBinaryProto(net, ScratchPath("a"));
    EXPECT_EQ(Outline(ReadWeights(ScratchPath("a"))), "a:Convolution 1 2 - 3;") << text;
    EXPECT_EQ(Outline(WeightsOf(net)), "a:Convolution 1 2 - 3;") << text;
  }
}

TEST(Weights, IgnoreWhatAForkPutsInAKnownField) {
  auto net = AsWritten<NetParameter>("layer { name: 'a' blobs { data: 1 } }");
  net.mutable_layer(0)->mutable_unknown_fields()->AddLengthDelimited(
      LayerParameter::kClipParamFieldNumber, "\xFF not a ClipParameter");
  WriteBinaryProto(net, ScratchPath("a"));
  EXPECT_EQ(Outline(ReadWeights(ScratchPath("a"))), "a: 1;");
}

TEST(Weights, ReadCaffesSnapshotsInBothFormats) {
  std::map<std::string, LayerWeights> in_hdf5;
  for (const LayerWeights& layer :
       ReadWeights(kReferenceSolvers + "adam_hdf5_snapshots_iter_8.caffemodel.h5")) {
    in_hdf5[layer.name] = layer;
  }
  std::map<std::string, size_t> counts;
  for (const LayerWeights& layer : ReadWeights(kReferenceSolvers + "adadelta_iter_8.caffemodel")) {
    const std::vector<Tensor>& blobs = in_hdf5.at(layer.name).blobs;
    counts[layer.name] = layer.blobs.size();
    ASSERT_EQ(blobs.size(), layer.name == "sharer" ? 0 : layer.blobs.size());
    for (size_t i = 0; i < blobs.size(); ++i) {
      EXPECT_EQ(blobs[i].shape(), layer.blobs[i].shape());
    }
  }
  EXPECT_EQ(counts["norm"], 3);
  EXPECT_EQ(counts["sharer"], 1);
}

TEST(Weights, KeepSlashesGapsAndDiffsInHdf5) {
  const std::vector<LayerWeights> layers = {{"a", "", {Vector(1), Vector(2)}, {Vector(3), {}}},
                                            {"a/1x1/0", "", {{}, Vector(4)}, {}},
                                            {"relu", "", {}, {}}};
  WriteHdf5Weights(ScratchPath("a"), layers);
  EXPECT_EQ(Outline(ReadWeights(ScratchPath("a"))), "a: 1 2 3 -;a/1x1/0: - 4;relu:;");
}

TEST(Weights, ReadNumPyArchivesAndFolders) {
  const std::map<std::string, Tensor> arrays = {
      {"a.b.0", Vector(1)}, {"a.b.1", Vector(2)}, {"c/d.1", Vector(3)}};
  WriteNpz(ScratchPath("archive"), arrays);
  std::filesystem::create_directories(ScratchPath("folder/c"));
  for (const auto& [key, array] : arrays) {
    WriteNpy(ScratchPath("folder/" + key + ".npy"), array);
  }
  for (const char* name : {"archive", "folder", "folder/"}) {
    EXPECT_EQ(Outline(ReadWeights(ScratchPath(name))), "a.b: 1 2;c/d: - 3;") << name;
  }
}

TEST(Weights, LeaveTheOldFileWholeWhenTheDiskFills) {
  const std::string path = ScratchFile("a", "old");
  const Tensor large = Tensor::Full({1 << 16}, ElementType::kFloat32, 1);
  BlobProto blob;
  ToBlobProto(large, {}, &blob);
  const std::vector<std::function<void()>> writers = {
      [&] { WriteBinaryProto(blob, path); },
      [&] {
        WriteHdf5Weights(path, {{"a", "", {large}, {}}});
      },
      [&] { WriteNpy(path, large); },
      [&] {
        WriteNpz(path, {{"a", large}});
      },
  };
  for (const auto& write : writers) {
    EXPECT_THAT([&] { WithRoomFor(10000, write); }, FailsWith(path, "File too large"));
    EXPECT_EQ(ReadFile(path), "old");
    EXPECT_THAT(NamesIn(ScratchPath()), ElementsAre("a"));
  }
}

}  // namespace
}  // namespace caffe
