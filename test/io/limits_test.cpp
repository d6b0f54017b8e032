// Files that claim more than they hold, or are larger than protobuf can count.
#include "base/limits.hpp"

#include <filesystem>
#include <fstream>
#include <memory>

#include <zip.h>
#include <zlib.h>

#include "io/arrays/hdf5_library.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/databases/database.hpp"
#include "io/idx.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/weights.hpp"
#include "io/weights/wire_reader.hpp"
#include "io/weights/wire_writer.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

std::string Repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) {
    all += text;
  }
  return all;
}

std::string Varint(uint64_t number) {
  return number < 0x80 ? std::string(1, static_cast<char>(number))
                       : static_cast<char>(number | 0x80) + Varint(number >> 7);
}

// The start of a field whose last `missing` bytes are still to come.
std::string FieldHead(int number, const std::string& body, uint64_t missing = 0) {
  return Varint(BytesTag(number)) + Varint(body.size() + missing) + body;
}

// The zeros between `head` and `tail` take no room on the disk.
std::string FileWithHole(const std::string& head, uint64_t hole, const std::string& tail = "") {
  std::string path = ScratchFile("holed", head);
  std::filesystem::resize_file(path, head.size() + hole);
  std::ofstream(path, std::ios::app | std::ios::binary) << tail;
  return path;
}

TEST(Wire, PiecesOfAnySizeGiveProtobufsBytes) {
  NetParameter net;
  ReadBinaryProto(kReferenceSolvers + "start.caffemodel", &net);
  BlobProto* const blob = net.add_layer()->add_blobs();
  blob->set_elements(std::string(300, 'x'));
  blob->mutable_double_diff()->Resize(40, 0.1);
  blob->mutable_unknown_fields()->AddLengthDelimited(777, std::string(200, 'y'));
  const std::string bytes = net.SerializeAsString();
  const std::string path = ScratchFile("a", bytes);
  for (const uint64_t piece : {0, 1, 7, 100, 1000, 1 << 20}) {
    std::string written;
    WriteWire(
        net, [&](std::string_view part) { written += part; }, piece);
    EXPECT_EQ(written, bytes) << piece;
    WireReader reader(path, "a net", piece);
    NetParameter read;
    reader.Merge(reader.whole(), &read);
    EXPECT_EQ(read.SerializeAsString(), bytes) << piece;
  }
}

TEST(Wire, WeightsAreFoundPastFourGibibytes) {
  constexpr uint64_t kHole = uint64_t{5} << 30;
  LayerParameter rest;
  rest.set_name("far");
  rest.add_blobs()->add_data(7);
  const std::string tail = rest.SerializeAsString();
  const std::string head =
      FieldHead(NetParameter::kLayerFieldNumber, FieldHead(777, "", kHole), kHole + tail.size());
  const std::vector<LayerWeights> layers = ReadWeights(FileWithHole(head, kHole, tail));
  ASSERT_EQ(layers.size(), 1);
  EXPECT_EQ(layers[0].name, "far");
  EXPECT_EQ(layers[0].blobs.at(0).Item(), 7);
}

TEST(Limits, OfCaffemodels) {
  const auto layer = [](const std::string& body, uint64_t missing = 0) {
    return FieldHead(NetParameter::kLayerFieldNumber, body, missing);
  };
  const std::string blob = FieldHead(LayerParameter::kBlobsFieldNumber, FieldHead(5, "1234"));
  const std::vector<std::pair<std::string, std::string>> rows = {
      {layer(blob, uint64_t{1} << 40), "cut short or damaged"},
      {layer(blob, UINT64_MAX - blob.size()), "cut short or damaged"},
      {layer(Repeated(blob, kMostBlobsOfALayer + 1)), "over 1024 blobs"},
      {Repeated(layer(""), kMostLayers + 1), "over 100000 layers"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT([&] { ReadWeights(ScratchFile("a", row.first)); }, FailsWith("a: ", row.second));
  }
}

TEST(Limits, OfText) {
  EXPECT_THAT([] { ReadText(FileWithHole("a", kLargestTextFile)); },
              FailsWith("a text file is under 2.0 GiB"));
  EXPECT_THAT([] { ParseNet(Repeated("layer{}", kMostBlocks + 1)); }, FailsWith("1000001 blocks"));
  std::vector<std::string> unknown;
  EXPECT_THAT([&] { ReadNet(ScratchFile("a", Repeated("a{", 100000)), &unknown); },
              FailsWith("a:1"));
}

// An archive of one array that says it has `floats` elements, and has `bytes` of zeros.
std::string PackedZeros(int64_t floats, size_t bytes) {
  const std::string entry =
      NpyHeader(Tensor::Borrow(nullptr, {floats}, ElementType::kFloat32)) + std::string(bytes, 0);
  std::string path = ScratchPath("a.npz");
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  zip_file_add(archive, "a.npy", zip_source_buffer(archive, entry.data(), entry.size(), 0), 0);
  zip_close(archive);
  return path;
}

TEST(Limits, OfPackedArrays) {
  EXPECT_EQ(ReadNpz(PackedZeros(1 << 18, 1 << 20)).at("a").count(), 1 << 18);
  EXPECT_THAT([] { ReadNpz(PackedZeros(1, 1 << 20)); }, FailsWith("header calls for 132 bytes"));
  EXPECT_THAT([] { ReadNpz(PackedZeros(int64_t{1} << 40, 1 << 20)); }, FailsWith("cut short"));

  std::string archive = ReadFile(PackedZeros(1, 4));
  constexpr size_t kSizeInDirectory = 24;
  archive.replace(archive.find("PK\1\2") + kSizeInDirectory, 4, "\xFF\xFF\xFF\x7F");
  EXPECT_THAT([&] { ReadNpz(ScratchFile("b", archive)); }, FailsWith("b: it claims 2.0 GiB"));

  gzFile idx = gzopen(ScratchPath("c").c_str(), "w");
  gzwrite(idx, "\0\0\x08\2\0\1\0\0\0\1\0\0", 12);
  gzclose(idx);
  EXPECT_THAT([] { ReadIdx(ScratchPath("c")); }, FailsWith("c: it claims 4.0 GiB"));
}

TEST(Limits, OfHdf5) {
  const auto add_dataset = [](hid_t group, const Shape& shape, hid_t creation) {
    H5Dclose(H5Dcreate2(group, "0", H5T_NATIVE_FLOAT, Hdf5SpaceOf(shape).id(), H5P_DEFAULT,
                        creation, H5P_DEFAULT));
  };
  const std::string other = ScratchFile("other", "four");
  const std::vector<std::pair<std::function<void(hid_t)>, std::string>> rows = {
      {[&](hid_t group) { add_dataset(group, {1 << 30}, H5P_DEFAULT); }, "it claims 4.0 GiB"},
      {[&](hid_t group) {
         const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
         H5Pset_external(creation.id(), other.c_str(), 0, 4);
         add_dataset(group, {1}, creation.id());
       },
       "in another file"},
      {[](hid_t group) {
         for (const char* name : {"a", "b"}) {
           H5Lcreate_hard(group, ".", group, name, H5P_DEFAULT, H5P_DEFAULT);
         }
       },
       "nested over 100 deep"},
  };
  const std::string path = ScratchPath("a.h5");
  for (const auto& [fill, cause] : rows) {
    {
      const Hdf5Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
      fill(Hdf5Handle(H5Gcreate2(file.id(), "data", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).id());
    }
    EXPECT_THAT([&] { ReadWeights(path); }, FailsWith("a.h5: ", cause));
  }
}

TEST(Limits, NoDamageToAnLmdbReachesOutsideIt) {
  const std::string whole = ReadFile(kReferenceData + "raw_lmdb/data.mdb");
  const std::string folder = ScratchPath();
  const auto read_all = [&] {
    const std::unique_ptr<db::DB> database(db::GetDB("lmdb"));
    database->Open(folder, db::READ);
    for (const std::unique_ptr<db::Cursor> at(database->NewCursor()); at->valid(); at->Next()) {
      at->value();
    }
  };
  constexpr size_t kPageSize = 40;
  constexpr size_t kRootOfSecond = 4096 + 128;
  const size_t size_of_first_record = whole.find("00000000") - 8;
  const std::vector<std::pair<size_t, std::string>> changes = {
      {kPageSize, std::string(4, '\0')},
      {kRootOfSecond, "\xFF\xFF"},
      {size_of_first_record, "\xFF\xFF\xFF\x7F"},
  };
  for (const auto& [offset, bytes] : changes) {
    ScratchFile("data.mdb", std::string(whole).replace(offset, bytes.size(), bytes));
    EXPECT_THAT(read_all, FailsWith("data.mdb is cut short or damaged")) << offset;
  }
}

TEST(Names, ThatAreOddAsPathsSurviveHdf5) {
  std::vector<LayerWeights> layers;
  for (const std::string& name : std::vector<std::string>{
           "", ".", "..", "a", "/a", "a/", "./a", "a//b", "%name:a", "%2F", {"a\0b", 3}}) {
    layers.push_back({name, "", {Tensor::Full({1}, ElementType::kFloat32, layers.size())}, {}});
  }
  WriteHdf5Weights(ScratchPath("a"), layers);
  const std::vector<LayerWeights> read = ReadWeights(ScratchPath("a"));
  EXPECT_EQ(read.size(), layers.size());
  for (const LayerWeights& layer : read) {
    EXPECT_EQ(layer.name, layers.at(static_cast<size_t>(layer.blobs.at(0).Item())).name);
  }
}

}  // namespace
}  // namespace caffe
