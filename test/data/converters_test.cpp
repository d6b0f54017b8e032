// The commands that make databases, run as a user runs them.
#include <cstdlib>
#include <map>

#include "data/image_tensor.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

// Runs in the scratch folder, where $DATA is the folder of Caffe's samples. Returns what it prints.
std::string Convert(const std::string& arguments, int expected_status = 0) {
  const std::string log = testing::TempDir() + "convert.log";
  const std::string command =
      fmt::format("DATA={}; cd '{}' && '{}' {} > '{}' 2>&1", QuotedReference(""), ScratchPath(),
                  std::filesystem::absolute("tools/doppio").string(), arguments, log);
  const int status = std::system(command.c_str());
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == expected_status) << ReadFile(log);
  return ReadFile(log);
}

std::map<std::string, Datum> RecordsIn(const std::string& path) {
  const std::unique_ptr<db::DB> database(db::GetDB(db::BackendOf(path)));
  database->Open(path, db::READ);
  std::map<std::string, Datum> records;
  for (std::unique_ptr<db::Cursor> cursor(database->NewCursor()); cursor->valid(); cursor->Next()) {
    EXPECT_TRUE(records[cursor->key()].ParseFromString(cursor->value()));
  }
  return records;
}

// Three images of 1 x 2, with the labels 7, 8 and 7.
void WriteIdxFiles() {
  using std::string_literals::operator""s;
  ScratchFile("images", "\0\0\x08\x03\0\0\0\x03\0\0\0\x01\0\0\0\x02"s + "aabbcc");
  ScratchFile("labels", "\0\0\x08\x01\0\0\0\x03\x07\x08\x07"s);
}

TEST(ConvertImageset, WritesTheRecordsThatCaffeWrote) {
  const std::pair<std::string, std::string> cases[] = {
      {"raw_lmdb", "--check_size"},
      {"raw_leveldb", "--backend leveldb"},
      {"encoded_lmdb", "--encoded"},
      {"gray_resized_lmdb", "--gray --resize_height=7 --resize_width=9"},
  };
  for (const auto& [name, flags] : cases) {
    Convert(fmt::format("convert_imageset {} $DATA/images/ $DATA/images.txt {}", flags, name));
    EXPECT_EQ(db::BackendOf(ScratchPath(name)), db::BackendOf(kReferenceData + name));
    auto records = RecordsIn(ScratchPath(name));
    EXPECT_EQ(records.size(), 7);
    for (const auto& [key, datum] : RecordsIn(kReferenceData + name)) {
      EXPECT_EQ(records[key].SerializeAsString(), datum.SerializeAsString()) << name << key;
    }
  }
}

TEST(ConvertImageset, ShufflesAndEncodes) {
  Convert("convert_imageset --shuffle --encode_type=png $DATA/images $DATA/images.txt db");
  std::string order;
  for (const auto& [key, datum] : RecordsIn(ScratchPath("db"))) {
    EXPECT_EQ(datum.data().substr(1, 3), "PNG");
    EXPECT_EQ(ImageOf(datum).pixels, ReadImage(kReferenceData + "images/" + key.substr(9)).pixels);
    order += key[9];
  }
  EXPECT_THAT(order, testing::UnorderedElementsAreArray(std::string("0123456")));
  EXPECT_NE(order, "0123456");
}

TEST(ConvertImageset, NamesAndCountsWhatItCannotRead) {
  ScratchFile("list.txt", "0.png 0\nmissing.png 1\n../parts.txt 2\n1.jpg 3\n");
  EXPECT_THAT(
      Convert("convert_imageset $DATA/images/ list.txt db"),
      AllOf(HasSubstr("list.txt:2"), HasSubstr("list.txt:3"), HasSubstr("Skipped 2 images")));
  EXPECT_THAT(RecordsIn(ScratchPath("db")),
              ElementsAre(Key("00000000_0.png"), Key("00000003_1.jpg")));
}

TEST(ConvertImageset, DoesNotWarnOfEveryImage) {
  std::string missing;
  for (int i = 0; i < 30; ++i) {
    missing += "missing.png 1\n";
  }
  ScratchFile("list.txt", missing + "0.png 0\n");
  EXPECT_THAT(Convert("convert_imageset wrong/ list.txt db", 1),
              AllOf(HasSubstr("Is \"wrong/\" the folder"), testing::Not(HasSubstr("list.txt:2"))));
  EXPECT_THAT(Convert("convert_imageset $DATA/images/ list.txt db"),
              AllOf(HasSubstr("list.txt:10"), testing::Not(HasSubstr("list.txt:11")),
                    HasSubstr("Skipped 30 images")));
}

TEST(ConvertImageset, AFailureLeavesNothing) {
  WriteImage(ScratchPath("a.png"), Image(2, 2, 3));
  WriteImage(ScratchPath("b.png"), Image(2, 3, 3));
  const std::string cases[][3] = {
      {"a.png 0\nb.png 1", "--check_size", "list.txt:2: b.png is 2 x 3"},
      {"c.png 0", "", "no image could be read"},
      {"a.png 0.5", "", "list.txt:1: a record holds one whole number"},
      {"a.png 0", "--resize_width=4", "Give both"},
      {"a.png 0", "--encode_type=gif", "Use png, jpg or bmp"},
      {"a.png 0", "--backend=mysql", "Use lmdb or leveldb"},
  };
  for (const auto& [list, flags, message] : cases) {
    ScratchFile("list.txt", list);
    EXPECT_THAT(Convert("convert_imageset ./ list.txt db " + flags, 1), HasSubstr(message));
    EXPECT_THAT(NamesIn(ScratchPath()), ElementsAre("a.png", "b.png", "list.txt"));
  }
}

TEST(ComputeImageMean, GivesCaffesMean) {
  BlobProto want;
  ReadBinaryProto(kReferenceData + "mean.binaryproto", &want);
  for (const std::string name : {"raw_lmdb", "raw_leveldb", "encoded_lmdb"}) {
    EXPECT_THAT(Convert("compute_image_mean $DATA/" + name + " mean"), HasSubstr("channel [2]: "));
    BlobProto got;
    ReadBinaryProto(ScratchPath("mean"), &got);
    EXPECT_TRUE(HasLegacyShape(got));
    EXPECT_TRUE(Agree(DataOf(got), DataOf(want), 1e-6)) << name;
  }
  ScratchDatabase("mixed", {CountingDatum(0, 1, 2, 2), CountingDatum(0, 1, 2, 3)});
  EXPECT_THAT(Convert("compute_image_mean mixed", 1), HasSubstr("\"key001\": it is 1 x 2 x 3"));
}

TEST(ConvertMnistData, WritesNumberedRecordsAndRefusesToOverwrite) {
  WriteIdxFiles();
  EXPECT_THAT(Convert("convert_mnist_data labels images db", 1), HasSubstr("images first"));
  Convert("convert_mnist_data images labels db/");
  EXPECT_THAT(Convert("convert_mnist_data images labels db --backend=leveldb", 1),
              HasSubstr("already exists"));
  auto records = RecordsIn(ScratchPath("db"));
  EXPECT_THAT(records, ElementsAre(Key("00000000"), Key("00000001"), Key("00000002")));
  EXPECT_EQ(records["00000001"].ShortDebugString(),
            "channels: 1 height: 1 width: 2 data: \"bb\" label: 8");
}

TEST(ConvertMnistSiameseData, LabelsPairsByWhetherTheyMatch) {
  WriteIdxFiles();
  Convert("convert_mnist_siamese_data images labels db");
  EXPECT_EQ(db::BackendOf(ScratchPath("db")), DataParameter::LEVELDB);
  const auto records = RecordsIn(ScratchPath("db"));
  EXPECT_EQ(records.size(), 3);
  for (const auto& [key, pair] : records) {
    EXPECT_EQ(ImageTensorOf(pair, ColorMode::kUnchanged).shape(), (Shape{2, 1, 2}));
    EXPECT_EQ(pair.label() == 1, (pair.data()[0] == 'b') == (pair.data()[2] == 'b'));
  }
}

TEST(ConvertCifarData, WritesBothSets) {
  for (char part = 1; part <= 5; ++part) {
    ScratchFile(fmt::format("data_batch_{:d}.bin", part), part + std::string(3072, 'a' + part));
  }
  ScratchFile("test_batch.bin", "short");
  EXPECT_THAT(Convert("convert_cifar_data . out lmdb", 1), HasSubstr("not whole records"));
  ScratchFile("test_batch.bin", std::string(2 * 3073, 9));
  Convert("convert_cifar_data . out lmdb");
  auto train = RecordsIn(ScratchPath("out/cifar10_train_lmdb"));
  EXPECT_EQ(train.size(), 5);
  EXPECT_EQ(train["00003"].label(), 4);
  EXPECT_EQ(train["00003"].data(), std::string(3072, 'e'));
  EXPECT_THAT(RecordsIn(ScratchPath("out/cifar10_test_lmdb")),
              ElementsAre(Key("00000"), Key("00001")));
}

}  // namespace
}  // namespace caffe
