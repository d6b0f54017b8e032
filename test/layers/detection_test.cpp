// What the detection layers compute, on cases small enough to work out by hand.
#include <cmath>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "test/io/scratch.hpp"
#include "test/layers/lone_layer.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Rows of corners, all with variances of 0.1, 0.1, 0.2 and 0.2.
Tensor PriorsOf(std::vector<float> corners) {
  const auto length = static_cast<int64_t>(corners.size());
  for (int64_t i = 0; i < length; ++i) {
    corners.push_back(i % 4 < 2 ? 0.1F : 0.2F);
  }
  return Floats({1, 2, length}, corners);
}

Tensor TableOf(int64_t width, const std::vector<float>& values) {
  return Floats({1, 1, static_cast<int64_t>(values.size()) / width, width}, values);
}

Tensor ZerosOf(const Shape& shape) { return Tensor::Full(shape, ElementType::kFloat32, 0); }

TEST(DetectionOutput, GivesARowForEachImageWhenItFindsNothing) {
  LoneLayer layer(
      "type: 'DetectionOutput' detection_output_param { num_classes: 2 confidence_threshold: 0 }",
      {ZerosOf({2, 4}), ZerosOf({2, 2}), PriorsOf({0, 0, 1, 1})});
  EXPECT_TRUE(
      Agree(layer.Forward(), TableOf(7, {0, -1, -1, -1, -1, -1, -1, 1, -1, -1, -1, -1, -1, -1})));
  EXPECT_TRUE(Agree(layer.Forward({ZerosOf({2, 4}), Floats({2, 2}, {1, NAN, 0, 0.5})}),
                    TableOf(7, {1, 1, 0.5, 0, 0, 1, 1})));
}

TEST(DetectionOutput, DecodesCornersInUnitsOfThePrior) {
  LoneLayer layer(
      "type: 'DetectionOutput' detection_output_param { num_classes: 1 background_label_id: -1 "
      "code_type: CORNER_SIZE }",
      {Floats({1, 4}, {1, 2, 3, -1}), Floats({1, 1}, {-3}), PriorsOf({0, 0, 0.5, 2})});
  EXPECT_TRUE(Agree(layer.Forward(), TableOf(7, {0, 0, -3, 0.05, 0.4, 0.8, 1.6})));
}

TEST(DetectionOutput, EtaTightensTheThreshold) {
  const std::pair<double, int64_t> kept_by_eta[] = {{1, 2}, {0.8, 1}};
  for (const auto& [eta, kept] : kept_by_eta) {
    LoneLayer layer(
        fmt::format("type: 'DetectionOutput' detection_output_param {{ num_classes: 2 "
                    "nms_param {{ nms_threshold: 0.7 eta: {} }} }}",
                    eta),
        {ZerosOf({1, 8}), Floats({1, 4}, {0, 0.9, 0, 0.8}), PriorsOf({0, 0, 1, 1, 0, 0, 1, 0.6})});
    EXPECT_EQ(layer.Forward().size(2), kept);
  }
}

// Bilinear samples of a plane lie on it, so a bin's mean is the value at its middle.
TEST(ROIAlign, AveragesBilinearSamples) {
  std::vector<float> plane(20);
  for (int i = 0; i < 20; ++i) {
    const int row = i / 5;
    plane[i] = static_cast<float>(10 * row + i % 5);
  }
  const std::tuple<std::string, std::vector<float>, std::vector<float>> cases[] = {
      {"", {0, 1, 1, 7, 4}, {13.75, 15.25}},
      {"aligned: true", {0, 1, 1, 7, 4}, {8.25, 9.75}},
      {"", {0, 2, 2, 2, 2}, {16.25, 16.75}},               // At least one cell.
      {"sampling_ratio: 2", {0, 6, 0, 14, 2}, {8.75, 0}},  // Samples at 3.5, 4.5, 5.5 and 6.5.
  };
  for (const auto& [options, region, means] : cases) {
    LoneLayer layer(
        "type: 'ROIAlign' roi_align_param { pooled_h: 1 pooled_w: 2 spatial_scale: 0.5 " + options +
            " }",
        {Floats({1, 1, 4, 5}, plane), Floats({1, 5}, region)});
    EXPECT_TRUE(Agree(layer.Forward(), Floats({1, 1, 1, 2}, means), 1e-6)) << options;
  }
}

TEST(ROIPooling, RefusesRegionsThatAreNotInTheBatch) {
  LoneLayer layer("type: 'ROIPooling' roi_pooling_param { pooled_h: 1 pooled_w: 1 }",
                  {ZerosOf({2, 1, 3, 3}), Floats({1, 5}, {2, 0, 0, 1, 1})});
  EXPECT_THAT([&] { layer.Forward(); }, FailsWith("region 0 starts with 2", "from 0 to 1"));
  EXPECT_THAT(
      [&] {
        layer.Forward({ZerosOf({2, 1, 3, 3}), Floats({1, 5}, {0, NAN, 0, 1, 1})});
      },
      FailsWith("from nan to 1"));
  EXPECT_EQ(layer.Forward({ZerosOf({2, 1, 3, 3}), ZerosOf({0, 5})}).shape(), Shape({0, 1, 1, 1}));
}

TEST(RegionLayers, GiveTheSameBitsOnAnyNumberOfThreads) {
  Random random(2);
  const Tensor regions = RandomTensor({300, 5}, &random, 0, 20).To(ElementType::kFloat32);
  regions.Slice(1, 0, 1).Fill(0);
  const Tensor map = RandomTensor({1, 196, 20, 20}, &random).To(ElementType::kFloat32);
  const int threads = ThreadCount();
  for (const char* definition : {"type: 'ROIPooling' roi_pooling_param { pooled_h: 3 pooled_w: 3 }",
                                 "type: 'ROIAlign' roi_align_param { pooled_h: 3 pooled_w: 3 }",
                                 "type: 'PSROIPooling' psroi_pooling_param { spatial_scale: 1 "
                                 "output_dim: 4 group_size: 7 }"}) {
    const auto gradient = [&](int count) {
      SetThreadCount(count);
      LoneLayer layer(definition, {map, regions});
      layer.top[0]->set_diff(layer.Forward());
      return layer.Backward().ToVector<float>();
    };
    EXPECT_TRUE(gradient(1) == gradient(3)) << definition;
  }
  SetThreadCount(threads);
}

TEST(SmoothL1Loss, WeighsDifferencesAndThenTerms) {
  const std::vector<Tensor> all = {Floats({2, 1}, {0.2, -2}), ZerosOf({2, 1}),
                                   Floats({2, 1}, {0.5, 2}), Floats({2, 1}, {10, 0.5})};
  const std::pair<int, double> losses[] = {{2, 0.08 + 1.875}, {3, 0.02 + 3.875}, {4, 0.2 + 1.9375}};
  for (const auto& [bottoms, sum] : losses) {
    LoneLayer layer("type: 'SmoothL1Loss' smooth_l1_loss_param { sigma: 2 }",
                    {all.begin(), all.begin() + bottoms});
    EXPECT_NEAR(layer.Forward().Item(), sum / 2, 1e-6) << bottoms;
  }
}

TEST(Proposal, DropsBoxesThatAreSmallAtTheImagesScale) {
  LoneLayer layer(
      "type: 'Proposal' proposal_param { ratio: 1 scale: [1, 2] min_size: 10 }",
      {Floats({1, 4, 1, 1}, {0, 0, 0.9, 0.8}), ZerosOf({1, 8, 1, 1}), Floats({1, 3}, {100, 22, 2})},
      2);
  EXPECT_TRUE(Agree(layer.Forward(), Floats({1, 5}, {0, 0, 0, 21, 24})));
  EXPECT_TRUE(Agree(layer.top[1]->data_tensor(), Floats({1, 1}, {0.8})));
}

std::unique_ptr<Net<float>> NetWithPythonProposals(const std::string& text, const char* phase) {
  return MakeNet(fmt::format(
      "state {{ phase: {} }} input: ['p', 'd', 'i'] input_shape {{ dim: [1, 4, 2, 2] }} "
      "input_shape {{ dim: [1, 8, 2, 2] }} input_shape {{ dim: [1, 3] }} layer {{ name: 'it' "
      "type: 'Python' bottom: ['p', 'd', 'i'] top: 'rois' python_param {{ "
      "module: 'rpn.proposal_layer' layer: 'ProposalLayer' param_str: {:?} }} }}",
      phase, text));
}

TEST(Proposal, StandsInForThePythonLayer) {
  const std::string spellings[] = {
      R"({"feat_stride": 8, "scales": [4, 6.5], "ratios": [1]})",
      "'feat_stride': 8 \n'scales': !!python/tuple [4, 6.5]\n'ratios': (1,)",
      "feat_stride: 8  # Of conv4.\nscales:\n- 4\n- 6.5\nratios:\n- 1.0",
  };
  for (const std::string& text : spellings) {
    const auto net = NetWithPythonProposals(text, "TEST");
    EXPECT_EQ(net->layers().back()->layer_param().proposal_param().ShortDebugString(),
              "feat_stride: 8 ratio: 1 scale: 4 scale: 6.5 pre_nms_topn: 6000 post_nms_topn: 300");
  }
  const auto training = NetWithPythonProposals(spellings[0], "TRAIN");
  EXPECT_EQ(training->layers().back()->layer_param().proposal_param().post_nms_topn(), 2000);
  EXPECT_THAT([] { NetWithPythonProposals("'pyramid': 3", "TEST"); }, FailsWith("(Python)"));
}

// The object is prior 0, and overlaps prior 1 by 0.8 and prior 2 by 0.4. Prior p's score for the
// object's class is p, and for the background 0.
LoneLayer MultiBoxRig(const std::string& options, const std::string& loss_options = "",
                      const std::vector<float>& object = {0, 1, 0, 0, 0, 0.5, 0.5, 1}) {
  return {
      fmt::format("type: 'MultiBoxLoss' multibox_loss_param {{ num_classes: 2 {} }} "
                  "loss_param {{ {} }}",
                  options, loss_options),
      {ZerosOf({1, 20}), Floats({1, 10}, {0, 0, 0, 1, 0, 2, 0, 3, 0, 4}),
       PriorsOf({0, 0, 0.5, 0.5, 0, 0, 0.5, 0.4, 0, 0, 0.5, 0.2, 0.6, 0.6, 1, 1, 0.6, 0.6, 1.1, 1}),
       TableOf(8, object)}};
}

TEST(MultiBoxLoss, MatchesMinesAndNormalises) {
  const auto as_object = [](double p) { return std::log1p(std::exp(-p)); };
  const auto as_background = [](double p) { return std::log1p(std::exp(p)); };
  // Prior 1 has to move ymax by 0.1, which is 0.5 variances. Prior 2 would have to by 1.5.
  const double matched = as_object(0) + as_object(1) + 0.125;
  const double negatives = as_background(2) + as_background(3) + as_background(4);
  const std::tuple<std::string, std::string, double> cases[] = {
      {"", "", (matched + negatives) / 2},
      {"", "normalization: FULL", (matched + negatives) / 5},
      {"loc_weight: 3", "normalize: false", matched + 0.25 + negatives},
      {"neg_pos_ratio: 0.9", "", (matched + as_background(4)) / 2},
      {"neg_overlap: 0.3", "", (matched + negatives - as_background(2)) / 2},
      {"ignore_cross_boundary_bbox: true", "", (matched + negatives - as_background(4)) / 2},
      {"nms_param { nms_threshold: 0.5 }", "", (matched + negatives - as_background(3)) / 2},
      {"match_type: BIPARTITE", "", as_object(0) + negatives},
      {"match_type: BIPARTITE mining_type: NONE", "", as_object(0) + as_background(1) + negatives},
      {"overlap_threshold: 0.3 neg_pos_ratio: 0", "", (matched + as_object(2) + 1) / 3},
      {"overlap_threshold: 0.3 neg_pos_ratio: 0 loc_loss_type: L2", "",
       (matched + as_object(2) + 1.125) / 3},
      {"mining_type: HARD_EXAMPLE sample_size: 4", "", as_object(0) + negatives},
      {"conf_loss_type: LOGISTIC", "", (matched + negatives + 5 * std::log(2)) / 2},
      {"use_difficult_gt: false", "", 0},
      {"code_type: CENTER_SIZE neg_pos_ratio: 0", "",
       (as_object(0) + as_object(1) + (1.25 - 0.5) + (std::log(1.25) / 0.2 - 0.5)) / 2},
  };
  for (const auto& [options, loss_options, loss] : cases) {
    EXPECT_NEAR(MultiBoxRig(options, loss_options).Forward().Item(), loss, 1e-5) << options;
  }
}

TEST(MultiBoxLoss, IsZeroForABatchWithNoObjects) {
  LoneLayer layer = MultiBoxRig("", "", std::vector<float>(8, -1));
  EXPECT_EQ(layer.Forward().Item(), 0);
  EXPECT_TRUE(Agree(layer.Backward(), ZerosOf({1, 20})));
  EXPECT_TRUE(Agree(layer.bottom[1]->diff_tensor(), ZerosOf({1, 10})));
}

TEST(MultiBoxLoss, RefusesObjectsOutOfRange) {
  const std::pair<std::vector<float>, std::string> cases[] = {
      {{0, 2, 0, 0, 0, 1, 1, 0}, "the label of an object is 2"},
      {{0, 0, 0, 0, 0, 1, 1, 0}, "the background's"},
      {{1, 1, 0, 0, 0, 1, 1, 0}, "the image of an object is 1"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { MultiBoxRig("", "", row.first).Forward(); }, FailsWith(row.second));
  }
}

TEST(DetectionEvaluate, CountsObjectsHitsAndFalseAlarms) {
  const Tensor found = TableOf(7, {0, 1, 0.5, 0,   0,   0.5, 0.5,  // The object is taken.
                                   0, 1, 0.9, 0,   0,   0.5, 0.4,  //
                                   0, 2, 0.7, 0,   0,   0.5, 0.5,  // Of another class.
                                   1, 2, 0.6, 0.5, 0.5, 1,   1});  // The difficult one.
  const Tensor objects = TableOf(8, {0, 1, 0, 0, 0, 0.5, 0.5, 0, 1, 2, 0, 0.5, 0.5, 1, 1, 1});
  for (const float difficult : {0, 1}) {
    LoneLayer layer(fmt::format("type: 'DetectionEvaluate' detection_evaluate_param {{ "
                                "num_classes: 3 evaluate_difficult_gt: {} }}",
                                difficult),
                    {found, objects});
    EXPECT_TRUE(Agree(layer.Forward(), TableOf(5, {-1, 1, 1,         -1,        -1,  //
                                                   -1, 2, difficult, -1,        -1,  //
                                                   0,  1, 0.9,       1,         0,   //
                                                   0,  1, 0.5,       0,         1,   //
                                                   0,  2, 0.7,       0,         1,   //
                                                   1,  2, 0.6,       difficult, 0})));
  }
}

// The overlap is 0.4 in fractions; but (4 + 1) / (10 + 1) in an image 10 high, and 3 / 6 in one 5.
TEST(DetectionEvaluate, MeasuresInThePixelsOfEachImageInTurn) {
  LoneLayer layer(
      fmt::format("type: 'DetectionEvaluate' detection_evaluate_param {{ num_classes: 2 "
                  "overlap_threshold: 0.48 name_size_file: '{}' }}",
                  ScratchFile("sizes.txt", "000001 10 20\n000002 5 20\n")),
      {TableOf(7, {0, 1, 0.9, 0, 0, 1, 0.4}), TableOf(8, {0, 1, 0, 0, 0, 1, 1, 0})});
  for (const float hit : {0, 1, 0}) {
    EXPECT_TRUE(Agree(layer.Forward(), TableOf(5, {-1, 1, 1, -1, -1, 0, 1, 0.9, hit, 1 - hit})));
  }
}

}  // namespace
}  // namespace caffe
