#include <numeric>

#include "data/hdf5_source.hpp"
#include "io/hdf5.hpp"
#include "io/input_guard.hpp"
#include "layers/data/hdf5_data_layer.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// Row i has the label `first` + i, the data (label, label + 0.5), and "more" = -label.
void WriteRows(const std::string& name, int first, int64_t rows) {
  Values labels(rows);
  std::iota(labels.begin(), labels.end(), first);
  Values data;
  Values more;
  for (const float label : labels) {
    data.insert(data.end(), {label, label + 0.5F});
    more.push_back(-label);
  }
  Hdf5Writer writer(ScratchPath(name));
  writer.Write("data", Tensor::FromVector({rows, 2}, data));
  writer.Write("label", Tensor::FromVector({rows}, labels).To(ElementType::kInt64));
  writer.Write("more", Tensor::FromVector({rows, 1}, more));
  writer.Write("short", Tensor::Full({1}, ElementType::kFloat32, 0));
  writer.Commit();
}

void WriteParts() {
  WriteRows("a.h5", 0, 7);
  WriteRows("none.h5", 0, 0);
  WriteRows("b.h5", 7, 5);
  ScratchFile("parts.txt", "a.h5\nnone.h5\nb.h5\n");
}

TEST(Hdf5DataLayer, FillsEveryTopAndTransformsTheFirst) {
  WriteParts();
  const auto net = DataNet("HDF5Data",
                           "top: 'more' hdf5_data_param { source: 'parts.txt' batch_size: 2 }"
                           "transform_param { mean_value: 1 mean_value: 0 scale: 2 }");
  EXPECT_THAT(NextBatches(*net, "data"), ElementsAre(-2, 1, 0, 3));
  EXPECT_THAT(NextBatches(*net, "more", 6),
              ElementsAre(-2, -3, -4, -5, -6, -7, -8, -9, -10, -11, 0, -1));
  EXPECT_EQ(net->blob("label").dims(), Shape{2});
  EXPECT_EQ(net->blob("more").dims(), (Shape{2, 1}));
}

TEST(Hdf5DataLayer, OnItsOwnLeavesTopsWithNoNameAlone) {
  WriteParts();
  LayerParameter param;
  param.add_top("label");
  param.mutable_hdf5_data_param()->set_source(ScratchPath("parts.txt"));
  param.mutable_hdf5_data_param()->set_batch_size(2);
  HDF5DataLayer<float> layer(param);
  Blob<float> labels;
  Blob<float> spare;
  layer.SetUp({}, {&labels, &spare});
  layer.Forward({}, {&labels, &spare});
  EXPECT_THAT(ValuesIn(labels), ElementsAre(0, 1));
  EXPECT_EQ(spare.count(), 0);
}

TEST(Hdf5Source, ARowDependsOnItsPositionAndNotOnTheSizeOfBlocks) {
  WriteParts();
  HDF5DataParameter param;
  param.set_source(ScratchPath("parts.txt"));
  param.set_shuffle(true);
  Hdf5Source whole(param, "", {"data", "label"}, ElementType::kFloat32, Random(3));
  Hdf5Source streamed(param, "", {"data", "label"}, ElementType::kFloat32, Random(3), 64);
  Values labels(24);
  for (int position = 0; position < 24; ++position) {
    labels[position] = whole.Fetch(position).decode()[1].Item();
  }
  for (int position = 23; position >= 0; --position) {
    EXPECT_THAT(streamed.Fetch(position).decode()[0].ToVector<float>(),
                ElementsAre(labels[position], labels[position] + 0.5));
  }
  const Values first(labels.begin(), labels.begin() + 12);
  const Values second(labels.begin() + 12, labels.end());
  EXPECT_THAT(Sorted(first), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_EQ(Sorted(second), Sorted(first));
  EXPECT_NE(second, first);
}

TEST(Hdf5DataLayer, WrongFilesFailWhenTheNetIsBuilt) {
  WriteParts();
  const std::string cases[][3] = {
      {"a.h5\nmissing.h5", "", "cannot find \"missing.h5\""},
      {"none.h5", "", "the files have no rows"},
      {"a.h5", "top: 'mor'", "Did you mean \"more\"?"},
      {"a.h5", "top: 'short'", "it has 1 rows, but \"data\" has 7"},
      {"a.h5", "transform_param { mirror: true }", "are for images"},
      {"a.h5\n" + std::filesystem::absolute(kReferenceData + "part1.h5").string(), "",
       "but those in"},
  };
  for (const auto& row : cases) {
    ScratchFile("list.txt", row[0]);
    const std::string options = row[1] + " hdf5_data_param { source: 'list.txt' batch_size: 1 }";
    EXPECT_THAT([&] { DataNet("HDF5Data", options); }, FailsWith(row[2]));
  }
}

TEST(Hdf5OutputLayer, AppendsEveryBatch) {
  WriteParts();
  const std::string path = ScratchPath("out.h5");
  const std::string layers =
      "hdf5_data_param { source: 'parts.txt' batch_size: 2 } } layer { type: 'HDF5Output' "
      "bottom: 'data' bottom: 'label' hdf5_output_param { file_name: '" +
      path + "' }";
  NextBatches(*DataNet("HDF5Data", layers), "data", 2);
  DataNet("HDF5Data", layers);  // A net that never runs leaves the file alone.
  const Hdf5Reader reader(path);
  EXPECT_EQ(reader.Dataset("data").shape(), (Shape{4, 2, 1, 1}));
  EXPECT_THAT(reader.Dataset("data").Read().ToVector<float>(),
              ElementsAre(0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5));
  EXPECT_EQ(reader.Dataset("label").shape(), (Shape{4, 1, 1, 1}));
  EXPECT_THAT(reader.Dataset("label").Read().ToVector<float>(), ElementsAre(0, 1, 2, 3));
}

std::unique_ptr<Net<float>> NetThatWrites(const std::string& path) {
  return MakeNet(R"(
    layer { type: 'Input' top: ['x', 'y'] input_param { shape { dim: [1, 20000] } } }
    layer { type: 'HDF5Output' bottom: ['x', 'y'] hdf5_output_param { file_name: ')" +
                 path + "' } }");
}

TEST(Hdf5OutputLayer, HasEachBatchInTheFileWhileTheNetLives) {
  const auto net = NetThatWrites(ScratchPath("out.h5"));
  for (const int64_t batches : {1, 2}) {
    net->Forward();
    const Hdf5Reader copy(ScratchFile("copy.h5", ReadFile(ScratchPath("out.h5"))));
    EXPECT_EQ(copy.Dataset("label").Read().shape(), (Shape{batches, 20000, 1, 1}));
  }
}

TEST(Hdf5OutputLayer, KeepsTheFileThatHadItsName) {
  WriteRows("a.h5", 0, 7);
  const std::string path = ScratchPath("a.h5");
  const std::string before = ReadFile(path);
  {
    const InputGuard as_in_the_command;
    const Hdf5Reader source(path);
    EXPECT_THAT([&] { NetThatWrites(path); }, FailsWith("a file that this command reads"));
  }
  NetThatWrites(path)->Forward();
  EXPECT_EQ(Hdf5Reader(path).Dataset("data").shape()[0], 1);
  EXPECT_EQ(ReadFile(path + ".~1~"), before);
}

TEST(Hdf5DataLayer, RefusesAFileThatHasShrunk) {
  WriteParts();
  const auto net = DataNet("HDF5Data", "hdf5_data_param { source: 'parts.txt' batch_size: 2 }");
  WriteRows("a.h5", 0, 3);
  EXPECT_THAT([&] { net->Forward(); }, FailsWith("a.h5: ", "had 7 rows"));
}

TEST(Hdf5OutputLayer, FailsInForwardWhenTheDiskFills) {
  const auto net = NetThatWrites(ScratchPath("out.h5"));
  net->Forward();
  EXPECT_THAT([&] { WithRoomFor(200000, [&] { net->Forward(); }); }, FailsWith("out.h5: cannot"));
}

}  // namespace
}  // namespace caffe
