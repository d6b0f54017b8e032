// Included before OpenCV, as programs may.
#include "compat/opencv.hpp"

#include <opencv2/core.hpp>

#include "io/prototxt.hpp"
#include "test/io/scratch.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

TEST(OpenCv, ImagesGoBetweenFilesRecordsAndMats) {
  const string path = kSamples + "images/rgb.png";
  const cv::Mat mat = ReadImageToCVMat(path);
  EXPECT_EQ(mat.type(), CV_8UC3);
  EXPECT_EQ(ReadImageToCVMat(path, 2, 3, false).size(), cv::Size(3, 2));
  EXPECT_TRUE(ReadImageToCVMat("absent.png").empty());

  Datum direct;
  Datum converted;
  ReadImageToDatum(path, 0, &direct);
  CVMatToDatum(mat, &converted);
  EXPECT_EQ(converted.data(), direct.data());
  ReadFileToDatum(path, &direct);
  EXPECT_EQ(cv::norm(DecodeDatumToCVMatNative(direct), mat), 0);
  EXPECT_EQ(DecodeDatumToCVMat(direct, false).type(), CV_8UC1);
  EXPECT_THAT([&] { CVMatToDatum(cv::Mat(1, 1, CV_32F), &direct); }, FailsWith("8-bit"));
}

TEST(OpenCv, ARegionOfAMatReachesABlob) {
  const cv::Mat whole = (cv::Mat_<uint8_t>(2, 3) << 1, 2, 3, 4, 5, 6);
  const cv::Mat region = whole.colRange(1, 3);
  DataTransformer<float> transformer(TransformationParameter(), TEST);
  Blob<float> blob(transformer.InferBlobShape(region));
  transformer.Transform(region, &blob);
  EXPECT_THAT(blob.data_tensor().ToVector<int>(), testing::ElementsAre(2, 3, 5, 6));

  const auto net = MakeNet(
      "layer { type: 'MemoryData' top: ['x', 'y'] "
      "memory_data_param { batch_size: 1 channels: 1 height: 2 width: 2 } }");
  dynamic_cast<MemoryDataLayer<float>&>(*net->layers()[0]).AddMatVector({region}, {9});
  EXPECT_TRUE(Agree(net->Forward()[0]->data_tensor(), blob.data_tensor(), 0));
}

}  // namespace
}  // namespace caffe
