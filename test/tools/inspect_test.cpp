// What `inspect` makes of a fork's definition that needs more than Doppio has, or than is there.
#include <string>

#include <nlohmann/json.hpp>

#include "io/atomic_file.hpp"
#include "test/tools/program.hpp"

namespace caffe {
namespace {

class InspectTest : public ProgramTest {
 protected:
  Outcome Inspect(const std::string& net, const std::string& flags = "") const {
    WriteFileAtomically("net.prototxt", net);
    return Shell("doppio inspect --model=net.prototxt --json " + flags);
  }

  static nlohmann::json BlobsOf(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.status == 0 ? nlohmann::json::parse(outcome.out)["blobs"] : nlohmann::json();
  }
};

TEST_F(InspectTest, GoesOnAfterUnknownValuesAndRepeatedFields) {
  EXPECT_THAT(Inspect(R"(input: 'x' input_dim: [1, 1, 4, 4]
      layer { type: 'Pooling' pooling_param { pool: MEDIAN } }
      layer { type: 'LRN' lrn_param { local_size: 3 local_size: 5 } }
      layer { type: 'Convolution' convolution_param { hole: 2 } }
      layer { type: 'Power' power_param { hole: 2 } }
      layer { type: 'StridedSlice' strided_slice_param { begin: [1, 2] } })")
                  .err,
              HasAll("for 6 reasons", ":2: pool cannot be MEDIAN. Its values are MAX, AVE,",
                     ":3: local_size is given twice",
                     ":4: ConvolutionParameter has no field \"hole\". It is from DeepLab's",
                     ":5: PowerParameter has no field \"hole\".\n",
                     "\"strided_slice_param\". It is from Synopsys's",
                     "\"StridedSlice\". It is from Synopsys's"));
}

TEST_F(InspectTest, ListsTheTypesOfAnOldNet) {
  EXPECT_THAT(
      Inspect(R"(input: 'x' input_dim: [1, 1, 4, 4]
      layers { type: MULTI_STAGE_MEANFIELD multi_stage_meanfield_param { steps: 3 } }
      layers { name: 'b' type: HOMOGRAPHY })")
          .err,
      HasAll("for 3 reasons", "\"multi_stage_meanfield_param\". It is from the fork for CRF",
             "\"MULTI_STAGE_MEANFIELD\". It is from the fork for CRF", ":3: layer \"b\"",
             "\"HOMOGRAPHY\". It may belong to a fork"));
}

TEST_F(InspectTest, PutsInputsInThePlaceOfVideoData) {
  const std::string clips = R"(layer { name: 'clips' type: 'VideoData' top: 'data' top: 'label'
      video_data_param { source: 'list' batch_size: 2 new_length: 16 new_height: 12 new_width: 17 }
  })";
  const Outcome outcome = Inspect(clips);
  EXPECT_EQ(BlobsOf(outcome), R"({"data": [2, 3, 16, 12, 17], "label": [2]})"_json);
  EXPECT_THAT(outcome.err, HasAll("C3D's", "put an Input layer in this layer's place"));
  EXPECT_THAT(Shell("doppio time --model=net.prototxt").err, HasAll("error: ", "an Input layer"));
  EXPECT_THAT(Shell("echo \"net: 'net.prototxt' max_iter: 1 base_lr: 1 lr_policy: 'fixed'\" >s;"
                    "doppio train --solver=s")
                  .err,
              HasAll("error: ", "an Input layer"));

  EXPECT_EQ(BlobsOf(Inspect(R"(layers { type: VIDEO_DATA top: 'data' image_data_param {
      use_image: false batch_size: 5 crop_size: 9 new_height: 12 new_length: 8 } })")),
            R"({"data": [5, 3, 8, 9, 9]})"_json);

  const std::string camera = "layer { type: 'VideoData' top: 'data' video_data_param {} }";
  EXPECT_THAT(Inspect(camera).err,
              testing::AllOf(HasAll("--shape=data="), testing::Not(HasAll("reasons"))));
  EXPECT_EQ(BlobsOf(Inspect(camera, "--shape=data=1x3x4x4")), R"({"data": [1, 3, 4, 4]})"_json);
}

TEST_F(InspectTest, ARepeatedListFlagAddsToTheList) {
  const std::string camera = "layer { type: 'VideoData' top: 'a' top: 'b' video_data_param {} }";
  EXPECT_EQ(BlobsOf(Inspect(camera, "--shape=a=2x3 --shape b=4")),
            R"({"a": [2, 3], "b": [4]})"_json);
}

TEST_F(InspectTest, PutsInputsInThePlaceOfYolosTrainingData) {
  const std::string data = R"(layer { type: 'AnnotatedData' top: 'data' top: 'label'
      data_param { source: 'absent' batch_size: 4 }
      transform_param { resize_param { height: 32 width: 32 } resize_param { height: 64 width: 64 } }
      annotated_data_param { yolo_data_type: 1 yolo_data_jitter: 0.3 } })";
  EXPECT_EQ(BlobsOf(Inspect(data)), R"({"data": [4, 3, 32, 32], "label": [4, 1, 300, 5]})"_json);
  EXPECT_THAT(Shell("doppio time --model=net.prototxt").err,
              HasAll("error: ", "yolo_data_type is set", "train YOLO", "an Input layer"));
  // Another layer's fault is still its own.
  EXPECT_THAT(Inspect(data + "\nlayer { type: 'ReLU' botom: 'data' }").err,
              HasAll("error: net.prototxt:5: LayerParameter has no field \"botom\""));
}

TEST_F(InspectTest, DoesWithoutTheFilesOfOtherLayers) {
  const Outcome outcome = Inspect(R"(
      layer { type: 'MemoryData' top: 'x' top: 'label' transform_param { mean_file: 'no_mean' }
              memory_data_param { batch_size: 2 channels: 3 height: 1 width: 1 } }
      layer { type: 'InfogainLoss' bottom: 'x' bottom: 'label' top: 'loss'
              infogain_loss_param { source: 'no_matrix' } }
      layer { type: 'Input' top: 'found' top: 'truth'
              input_param { shape { dim: [1, 1, 1, 7] } shape { dim: [1, 1, 1, 8] } } }
      layer { type: 'DetectionEvaluate' bottom: 'found' bottom: 'truth' top: 'score'
              detection_evaluate_param { num_classes: 2 name_size_file: 'no_sizes' } })");
  EXPECT_EQ(BlobsOf(outcome)["loss"], nlohmann::json::array());
  EXPECT_THAT(outcome.err, HasAll("no_mean", "no_matrix", "no_sizes"));
  EXPECT_THAT(Shell("doppio time --model=net.prototxt").err, HasAll("error: ", "no_mean"));
}

}  // namespace
}  // namespace caffe
