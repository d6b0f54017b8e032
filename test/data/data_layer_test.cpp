#include <set>

#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

class EachBackend : public testing::TestWithParam<std::string> {};

TEST_P(EachBackend, TwoLayersReadOneDatabaseRoundAndRound) {
  ScratchDatabase("db", CountingDatums(3), GetParam());
  const auto first = DataNet("Data", "data_param { source: 'db' batch_size: 2 rand_skip: 2 }");
  const auto second = DataNet("Data", "data_param { source: 'db' batch_size: 7 }");
  EXPECT_THAT(NextBatches(*first, "label", 2), ElementsAre(0, 1, 2, 0));
  EXPECT_THAT(NextBatches(*second, "label"), ElementsAre(0, 1, 2, 0, 1, 2, 0));
  EXPECT_THAT(NextBatches(*first, "label"), ElementsAre(1, 2));
}

TEST_P(EachBackend, ShufflingReadsEachRecordOnceInANewOrderEachEpoch) {
  ScratchDatabase("db", CountingDatums(12), GetParam());
  Caffe::set_random_seed(1);
  const auto net = DataNet("Data", "data_param { source: 'db' batch_size: 4 shuffle: true }");
  const Values first = NextBatches(*net, "label", 3);
  const Values second = NextBatches(*net, "label", 3);
  EXPECT_THAT(Sorted(first), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(Sorted(second), Sorted(first));
  EXPECT_NE(first, Sorted(first));
  EXPECT_NE(first, second);
}

INSTANTIATE_TEST_SUITE_P(DataLayer, EachBackend, testing::Values("lmdb", "leveldb"));

TEST(DataLayer, GivesEachLabelOfARecordThatRepeatsTheField) {
  const auto labelled = [](int first, const std::vector<int>& others) {
    Datum datum = CountingDatum(first, 1, 2, 2);
    for (const int label : others) {
      datum.mutable_unknown_fields()->AddVarint(Datum::kLabelFieldNumber, label);
    }
    return datum;
  };
  ScratchDatabase("db", {labelled(1, {5989, -1}), labelled(2, {0, 7}), labelled(3, {4})});
  const auto net = DataNet("Data", "data_param { source: 'db' batch_size: 2 }");
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(1, 5989, -1, 2, 0, 7));
  EXPECT_EQ(net->blob("label").dims(), (Shape{2, 3, 1, 1}));
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("key000", "3 values", "Pad the records"));
}

TEST(DataLayer, RecordsMayDifferInSizeWithABatchOfOneOrACrop) {
  ScratchDatabase("db", {CountingDatum(0, 1, 2, 2), CountingDatum(1, 1, 4, 6)});
  const auto single = DataNet("Data", "data_param { source: 'db' batch_size: 1 }");
  EXPECT_THAT(NextBatches(*single, "data"), ElementsAre(0, 1, 2, 3));
  single->Forward();
  EXPECT_EQ(single->blob("data").dims(), (Shape{1, 1, 4, 6}));

  const std::string pairs = "data_param { source: 'db' batch_size: 2 }";
  const auto cropped = DataNet("Data", pairs + "transform_param { crop_size: 2 }");
  EXPECT_THAT(NextBatches(*cropped, "data"), ElementsAre(0, 1, 2, 3, 8, 9, 14, 15));
  EXPECT_THAT([&] { DataNet("Data", pairs)->Forward(); },
              FailsWith("record \"key001\"", "1 x 4 x 6", "1 x 2 x 2", "crop_size"));
}

TEST(DataLayer, EncodedRecordsKeepTheirChannelsUnlessForced) {
  Datum gray;
  gray.set_encoded(true);
  gray.set_data(EncodeImage(Image(2, 5, 1), "png"));
  ScratchDatabase("gray", {gray});
  const auto channels = [](const std::string& source, const std::string& transform) {
    const auto net = DataNet("Data", "data_param { batch_size: 2 source: " + source +
                                         "} transform_param {" + transform + "}");
    return net->Forward()[0]->channels();
  };
  EXPECT_EQ(channels("'gray'", ""), 1);
  EXPECT_EQ(channels("'gray'", "force_color: true"), 3);
  EXPECT_EQ(channels(QuotedReference("encoded_lmdb"), "force_gray: true"), 1);
}

TEST(DataLayer, AdvisesForceColorForAGrayImageAmongColourOnes) {
  std::vector<Datum> datums(2);
  for (const int i : {0, 1}) {
    datums[i].set_encoded(true);
    datums[i].set_data(EncodeImage(Image(2, 5, i == 0 ? 3 : 1), "png"));
  }
  ScratchDatabase("mixed", datums);
  for (const std::string mean : {"", "mean_value: [1, 2, 3]"}) {
    const std::string options = "data_param { batch_size: 2 source: 'mixed' } transform_param { ";
    EXPECT_THAT([&] { DataNet("Data", options + mean + " }")->Forward(); },
                FailsWith("record \"key001\"", "1 channel", "force_color"));
    EXPECT_EQ(DataNet("Data", options + mean + " force_color: true }")->Forward()[0]->channels(),
              3);
  }
}

TEST(DataLayer, ACorruptRecordFailsTheForwardThatNeedsIt) {
  std::vector<Datum> datums = CountingDatums(6);
  datums[3].mutable_data()->resize(5);
  ScratchDatabase("db", datums);
  const auto net = DataNet("Data", "data_param { source: 'db' batch_size: 2 }");
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(0, 1));
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("\"in\"", "record \"key003\"", "holds 5 values"));
  EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(4, 5));
}

TEST(DataLayer, BatchesReuseTheirMemory) {
  ScratchDatabase("db", CountingDatums(3));
  const auto net = DataNet("Data", "data_param { source: 'db' batch_size: 2 prefetch: 2 }");
  std::set<void*> addresses;
  for (int i = 0; i < 200; ++i) {
    addresses.insert(net->Forward()[0]->data_tensor().raw_data());
  }
  EXPECT_LT(addresses.size(), 20);
}

TEST(DataLayer, WrongOptionsFailWhenTheNetIsBuilt) {
  ScratchDatabase("db", CountingDatums(1));
  ScratchDatabase("empty", {});
  const std::string good = "data_param { source: 'db' batch_size: 1 } transform_param ";
  const std::string mean = "mean_file: " + QuotedReference("mean.binaryproto");
  const std::pair<std::string, std::string> cases[] = {
      {"data_param { source: 'none' batch_size: 1 }", "cannot find \"none\""},
      {"data_param { source: 'empty' batch_size: 1 }", "the database is empty"},
      {"data_param { source: 'db' }", "batch_size is 0"},
      {"data_param { source: 'db' batch_size: 1 backend: LEVELDB }", "Set the backend to LMDB"},
      {good + "{ crop_size: 5 }", "crop_size is 5, but the image is only 4 x 4"},
      {good + "{ mean_value: 1 mean_value: 2 }", "2 mean_value for 1 channel"},
      {good + "{" + mean + "}", "but the image is 1 x 4 x 4"},
      {good + "{" + mean + " mean_value: 1 }", "both mean_file and mean_value"},
      {good + "{ force_color: true force_gray: true }", "both force_color and force_gray"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { DataNet("Data", row.first); }, FailsWith("net.prototxt:1", row.second));
  }
}

}  // namespace
}  // namespace caffe
