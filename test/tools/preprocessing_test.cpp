// A model keeps the way that its images are prepared, and `predict` follows it.
#include <fmt/format.h>

#include "base/random.hpp"
#include "io/arrays/npy.hpp"
#include "io/atomic_file.hpp"
#include "io/image.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

// 0.png and 1.png are noise of 9 x 14 and 12 x 10, and list.txt names them.
class PreprocessingTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    Random random(1);
    int number = 0;
    for (Image image : {Image(9, 14, 3), Image(12, 10, 3)}) {
      std::generate(image.pixels.begin(), image.pixels.end(), [&] { return random.Below(256); });
      WriteImage(fmt::format("{}.png", number++), image);
    }
    WriteFileAtomically("list.txt", "0.png 0\n1.png 1\n");
    WriteDeployNet("");
  }

  static void WriteDeployNet(const std::string& options) {
    WriteFileAtomically("deploy.prototxt",
                        "layer { type: 'Input' top: 'data' input_param { shape { dim: [1, 3, 4, 4] "
                        "} } " +
                            options + "}" + kClassifier);
  }

  // Leaves run_iter_0.caffemodel, and in tested.npy the first batch of the test data.
  void Train(const std::string& test_data, const std::string& settings = kTesting) const {
    WriteFileAtomically("net.prototxt", fmt::format(R"(
        layer {{ type: 'ImageData' top: 'data' top: 'label' include {{ phase: TRAIN }}
                 image_data_param {{ source: 'list.txt' }}
                 transform_param {{ scale: 3 mirror: true random_resized_crop {{}} crop_size: 4 }} }}
        layer {{ top: 'data' top: 'label' include {{ phase: TEST }} {} }} {}
        layer {{ type: 'SoftmaxWithLoss' bottom: 'fc' bottom: 'label' top: 'loss' }})",
                                                    test_data, kClassifier));
    WriteFileAtomically("solver.prototxt",
                        "net: 'net.prototxt' snapshot_prefix: 'run' " + settings);
    Output(
        "rm -f run*; doppio train --solver=solver.prototxt &&\n"
        "doppio predict --model=net.prototxt --blobs=data --output=tested.npy");
  }

  std::vector<float> Prepared(const std::string& flags) const {
    Output("doppio predict --blobs=data --output=prepared.npy 0.png 1.png " + flags);
    return ReadNpy("prepared.npy").ToVector<float>();
  }

  static std::vector<float> Tested() { return ReadNpy("tested.npy").ToVector<float>(); }

  static constexpr char kClassifier[] = R"(
      layer { name: 'fc' type: 'InnerProduct' bottom: 'data' top: 'fc'
              inner_product_param { num_output: 2 weight_filler { type: 'xavier' } } })";
  static constexpr char kTesting[] = "test_iter: 1 test_interval: 1";
  static constexpr char kResizedAndCropped[] = R"(type: 'ImageData'
      image_data_param { source: 'list.txt' batch_size: 2 new_height: 6 new_width: 7 }
      transform_param { crop_size: 4 mean_value: 100 scale: 0.3 })";
  const std::string deployed_ = " --model=deploy.prototxt --weights=run_iter_0.caffemodel";
};

TEST_F(PreprocessingTest, AnImageIsPreparedExactlyAsInTheTestNet) {
  Output(R"(doppio convert_imageset --resize_height=6 --resize_width=7 ./ list.txt sized
      doppio convert_imageset --encoded --backend=leveldb ./ list.txt varied)");
  const std::string files =
      "type: 'ImageData' image_data_param { source: 'list.txt' batch_size: 2 }";
  for (const std::string& data : std::vector<std::string>{
           kResizedAndCropped, files + "transform_param { crop_size: 4 }",
           files + "transform_param { resize_shorter: 5 crop_size: 4 rgb: true scale: 2 "
                   "mean_value: [1, 2, 3] std_value: [7, 8, 9] }",
           "type: 'Data' data_param { source: 'sized' batch_size: 2 } "
           "transform_param { crop_size: 4 }",
           "type: 'Data' data_param { source: 'varied' batch_size: 2 } "
           "transform_param { crop_size: 4 }"}) {
    Train(data);
    EXPECT_EQ(Prepared(deployed_), Tested()) << data;
    EXPECT_EQ(Prepared("--model=net.prototxt"), Tested()) << data;
  }
}

TEST_F(PreprocessingTest, AShorterSideThatRecordsShareStandsForTheirResize) {
  WriteImage("wide.png", Resize(ReadImage("0.png"), 5, 8));
  WriteImage("tall.png", Resize(ReadImage("1.png"), 6, 5));
  Output(R"(printf 'wide.png 0\ntall.png 1\n' >small.txt
      doppio convert_imageset ./ small.txt small)");
  Train(
      "type: 'Data' data_param { source: 'small' batch_size: 2 } transform_param { crop_size: 4 }");
  EXPECT_EQ(Prepared(deployed_), Tested());
}

TEST_F(PreprocessingTest, ServesSeveralInputsThatHaveOtherNames) {
  Train(kResizedAndCropped);
  WriteFileAtomically("pair.prototxt", std::string(R"(
      layer { type: 'Input' top: 'left' top: 'right' input_param { shape { dim: [1, 3, 4, 4] } } }
      layer { type: 'Eltwise' bottom: 'left' bottom: 'right' top: 'data'
              eltwise_param { operation: MAX } })") +
                                           kClassifier);
  Output(
      "doppio predict --model=pair.prototxt --weights=run_iter_0.caffemodel --blobs=data "
      "--output=pair.npy 'left=?.png' 'right=?.png'");
  EXPECT_EQ(ReadNpy("pair.npy").ToVector<float>(), Tested());
}

TEST_F(PreprocessingTest, ADetectorsPaddingIsKept) {
  WriteFileAtomically("boxes.txt", "1 1 1 5 5\n");
  Output(R"(printf '0.png boxes.txt\n1.png boxes.txt\n' >pairs.txt
      doppio convert_annoset --anno_type=detection --label_type=txt ./ pairs.txt boxes)");
  WriteFileAtomically("net.prototxt", R"(
      layer { type: 'AnnotatedData' top: 'data' data_param { source: 'boxes' batch_size: 2 }
              transform_param { mean_value: 5 resize_param {
                resize_mode: FIT_LARGE_SIZE_AND_PAD height: 4 width: 4 pad_value: 9 } } })");
  Output("doppio predict --model=net.prototxt --output=tested.npy");
  EXPECT_EQ(Prepared("--model=net.prototxt"), Tested());
}

TEST_F(PreprocessingTest, WithNoTestNetItIsTheTrainingNetsWithoutChance) {
  Train(R"(type: 'ImageData' image_data_param { source: 'list.txt' batch_size: 2 }
           transform_param { scale: 3 resize_shorter: 4 crop_size: 4 })",
        "");
  EXPECT_EQ(Prepared(deployed_), Tested());
}

TEST_F(PreprocessingTest, TheMeanImageMayBeANumpyFile) {
  Output(R"(doppio convert_imageset --resize_height=6 --resize_width=7 ./ list.txt sized
      doppio compute_image_mean sized mean.binaryproto; doppio compute_image_mean sized mean.npy)");
  EXPECT_EQ(ReadNpy("mean.npy").shape(), (Shape{3, 6, 7}));
  const std::string data =
      "type: 'Data' data_param { source: 'sized' batch_size: 2 } transform_param { crop_size: 4 ";
  Train(data + "mean_file: 'mean.binaryproto' }");
  const std::vector<float> want = Tested();
  Train(data + "mean_file: 'mean.npy' }");
  EXPECT_EQ(Tested(), want);
}

TEST_F(PreprocessingTest, TheMeanImageSurvivesEveryConversion) {
  Output(R"(doppio convert_imageset --resize_height=6 --resize_width=7 ./ list.txt sized
      doppio compute_image_mean sized mean.binaryproto)");
  Train(R"(type: 'Data' data_param { source: 'sized' batch_size: 2 }
           transform_param { crop_size: 4 mean_file: 'mean.binaryproto' scale: 0.1 })",
        std::string(kTesting) + " snapshot_format: HDF5");
  const std::string hdf5 = deployed_ + ".h5";
  Output(fmt::format(R"(set -e; rm -r sized mean.binaryproto
      doppio quantize {0} --output=int8.caffemodel 0.png
      doppio export {0} --strict_caffe --output=strict
      doppio export {0} --output=net.onnx
      doppio import --model=net.onnx --output=back)",
                     hdf5));
  for (const std::string& model :
       std::vector<std::string>{hdf5, "--model=deploy.prototxt --weights=int8.caffemodel",
                                "--model=net.prototxt --weights=run_iter_0.caffemodel.h5",
                                "--model=strict.prototxt --weights=strict.caffemodel",
                                "--model=back.prototxt --weights=back.caffemodel"}) {
    EXPECT_EQ(Prepared(model), Tested()) << model;
  }
}

TEST_F(PreprocessingTest, FlagsOverruleAnInputLayerWhichOverrulesTheWeights) {
  Train(kResizedAndCropped);
  const std::string bare = "--model=deploy.prototxt --resize=6x7 --crop ";
  EXPECT_EQ(Prepared(deployed_ + " --mean=7"), Prepared(bare + "--mean=7 --scale=0.3"));
  EXPECT_EQ(Prepared(deployed_ + " --std=4"), Prepared(bare + "--mean=100 --std=4"));
  EXPECT_EQ(Prepared(deployed_ + " --crop=false"),
            Prepared("--model=deploy.prototxt --mean=100 --scale=0.3"));
  const std::vector<float> doubled = Prepared(bare + "--scale=2");
  const std::vector<float> tripled = Prepared(bare + "--scale=3");
  WriteDeployNet("transform_param { scale: 2 }");
  EXPECT_EQ(Prepared(deployed_), doubled);
  EXPECT_EQ(Prepared(deployed_ + " --scale=3"), tripled);
}

TEST_F(PreprocessingTest, AnInt8ModelKeepsTheFlagsThatItWasCalibratedWith) {
  Train(kResizedAndCropped);
  const std::string flags = " --resize=5 --antialias --channel_order=RGB --mean=1,2,3";
  Output("doppio quantize --output=int8.caffemodel 0.png" + deployed_ + flags);
  EXPECT_EQ(Prepared("--model=deploy.prototxt --weights=int8.caffemodel"),
            Prepared(deployed_ + flags));
  EXPECT_THAT(
      Shell("doppio predict --model=deploy.prototxt --weights=int8.caffemodel --scale=0.01 0.png")
          .err,
      HasAll("error: the int8 weights were calibrated on pixels from -0.3 to 76.2"));
}

TEST_F(PreprocessingTest, ANetThatWasTestedOnAnySizeKeepsEachImagesOwn) {
  WriteFileAtomically("net.prototxt",
                      "layer { type: 'ImageData' top: 'data' image_data_param { source: "
                      "'list.txt' } }");
  WriteFileAtomically("deploy.prototxt", "input: 'image' input_shape { dim: [1, 3, 4, 4] }");
  WriteFileAtomically("solver.prototxt", "net: 'net.prototxt' snapshot_prefix: 'run'");
  Output("doppio train --solver=solver.prototxt");
  EXPECT_THAT(Output("doppio predict 0.png 1.png" + deployed_),
              HasAll("1 x 3 x 9 x 14", "1 x 3 x 12 x 10"));
}

}  // namespace
}  // namespace caffe
