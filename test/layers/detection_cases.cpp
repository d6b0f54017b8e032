#include "test/layers/cases.hpp"

namespace caffe {
namespace {

// Regions in two images of about 20 x 24: large, tiny, partly outside, outside, and inside out.
const Bottom kRegions = Given({5, 5}, {0, 1,    2,   21,   17,    //
                                       1, 6.3,  7.1, 6.9,  8.2,   //
                                       1, -5.5, 9.4, 11.2, 30.1,  //
                                       0, 40,   40,  50,   50,    //
                                       0, 12,   12,  4,    4});

// Four priors, of which the last crosses the edge; then their variances.
const Bottom kFourPriors = Given({1, 2, 16}, {0,   0,   0.5, 0.5, 0.1, 0,   0.6, 0.6,  //
                                              0.5, 0.5, 0.9, 1,   0.6, 0.5, 1.1, 1,    //
                                              0.1, 0.1, 0.2, 0.2, 0.1, 0.1, 0.2, 0.2,  //
                                              0.1, 0.1, 0.2, 0.2, 0.1, 0.1, 0.2, 0.2});
const Bottom kTwoObjects = Given({1, 1, 2, 8}, {0, 1, 0, 0.05, 0, 0.5, 0.55, 0,  //
                                                1, 2, 0, 0.65, 0.55, 1, 1, 0});

LayerCase MultiBoxCase(const std::string& options, int64_t offsets = 16) {
  return {"MultiBoxLoss",
          "multibox_loss_param { num_classes: 3 " + options + " }",
          {Real({2, offsets}), Real({2, 12}), kFourPriors, kTwoObjects}};
}

// In the first image, two that overlap, and a crowd. In the second, one that is too small to have
// the centre of a prior.
const Bottom kAwkwardObjects = Given({1, 1, 4, 8}, {0, 0, 0, 0.05, 0,    0.5,  0.55, 0,  //
                                                    0, 1, 0, 0.3,  0.1,  0.95, 0.9,  0,  //
                                                    0, 2, 0, 0.6,  0.6,  1,    1,    1,  //
                                                    1, 2, 0, 0.02, 0.95, 0.06, 0.98, 0});

LayerCase DenseBoxCase(const std::string& options, const Bottom& objects) {
  return {"DenseBoxLoss",
          "dense_box_loss_param { num_classes: 3 " + options + " }",
          {Real({2, 16}, -3, 3), Real({2, 12}, -3, 3), kFourPriors, objects}};
}

const bool kDetectionCases = AddLayerCases({
    MultiBoxCase("code_type: CENTER_SIZE loc_weight: 2 neg_pos_ratio: 1"),
    MultiBoxCase("conf_loss_type: LOGISTIC loc_loss_type: L2 bp_inside: true"),
    MultiBoxCase("mining_type: HARD_EXAMPLE sample_size: 3 encode_variance_in_target: true"),
    MultiBoxCase("mining_type: NONE share_location: false use_prior_for_matching: false", 48),
    DenseBoxCase("", kTwoObjects),
    DenseBoxCase("focal_gamma: 1.5 box_weight: 5", kAwkwardObjects),
    DenseBoxCase("focal_gamma: 0 top_k: 1", kAwkwardObjects),
    DenseBoxCase("", Given({1, 1, 1, 8}, std::vector<float>(8, -1))),
    {"DetectionOutput",
     "detection_output_param { num_classes: 3 keep_top_k: 9 }",
     {Real({2, 40}), Real({2, 30}), Real({1, 2, 40}, 0, 1)}},
    {"PSROIPooling",
     "psroi_pooling_param { spatial_scale: 0.25 output_dim: 2 group_size: 3 }",
     {Real({2, 18, 5, 6}), kRegions}},
    {"PriorBox", "prior_box_param { min_size: 4 }", {Real({2, 1, 2, 3}), Real({2, 3, 8, 9})}},
    {"Proposal",
     "proposal_param { ratio: 1 scale: [1, 2] min_size: 2 }",
     {Real({2, 4, 3, 4}), Real({2, 8, 3, 4}), Given({1, 3}, {48, 64, 1})},
     2},
    {"ROIAlign",
     "roi_align_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.25 }",
     {Real({2, 3, 5, 6}), kRegions}},
    {"ROIPooling",
     "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.25 }",
     {Real({2, 3, 5, 6}), kRegions}},
    {"SmoothL1Loss", "", {Real({3, 8}, -2, 2), Real({3, 8})}},
    {"SmoothL1Loss", "", {Real({3, 8, 1, 1}, -2, 2), Real({3, 8}), Real({3, 8})}},
    {"SmoothL1Loss",
     "smooth_l1_loss_param { sigma: 3 }",
     {Real({2, 4, 2, 3}), Real({2, 4, 2, 3}), Real({2, 4, 2, 3}), Real({2, 4, 2, 3})}},
});

const bool kDetectionRefusals = AddRefusedCases({
    {"DenseBoxLoss", "", {{1, 8}, {1, 6}, {1, 2, 8}, {1, 1, 1, 8}}, "it needs num_classes"},
    {"DenseBoxLoss",
     "dense_box_loss_param { num_classes: 3 top_k: 0 }",
     {{1, 8}, {1, 6}, {1, 2, 8}, {1, 1, 1, 8}},
     "top_k is 0"},
    {"DetectionEvaluate",
     "detection_evaluate_param { num_classes: 3 }",
     {{1, 1, 2, 7}, {4}},
     "--anno_type=detection"},
    {"MultiBoxLoss", "", {{1, 8}, {1, 6}, {1, 2, 8}, {1, 1, 1, 8}}, "num_classes is 0"},
    {"MultiBoxLoss",
     "multibox_loss_param { num_classes: 3 share_location: false }",
     {{1, 24}, {1, 6}, {1, 2, 8}, {1, 1, 1, 8}},
     "mining needs share_location"},
    {"DetectionOutput", "", {{1, 8}, {1, 6}, {1, 2, 8}}, "it needs num_classes"},
    {"DetectionOutput",
     "detection_output_param { num_classes: 2 }",
     {{1, 8}, {1, 6}, {1, 2, 8}},
     "2 priors and 2 classes need 4 scores"},
    {"DetectionOutput",
     "detection_output_param { num_classes: 3 share_location: false }",
     {{1, 8}, {1, 6}, {1, 2, 8}},
     "2 priors need 24 offsets"},
    {"DetectionOutput",
     "detection_output_param { num_classes: 3 }",
     {{1, 8}, {1, 6}, {1, 4, 4}},
     "along axis 2"},
    {"DetectionOutput",
     "detection_output_param { num_classes: 3 nms_param { eta: 2 } }",
     {{1, 8}, {1, 6}, {1, 2, 8}},
     "eta is 2"},
    {"PSROIPooling",
     "psroi_pooling_param { spatial_scale: 1 output_dim: 2 group_size: 3 }",
     {{1, 19, 4, 4}, {2, 5}},
     "need 18 channels"},
    {"PriorBox", "prior_box_param { min_size: 0.2 }", {{1, 1, 2, 2}, {1, 3, 8, 8}}, "in pixels"},
    {"PriorBox", "", {{1, 1, 2, 2}, {1, 3, 8, 8}}, "it needs a min_size"},
    {"PriorBox",
     "prior_box_param { min_size: 4 max_size: 3 }",
     {{1, 1, 2, 2}, {1, 3, 8, 8}},
     "max_size is 3"},
    {"PriorBox",
     "prior_box_param { min_size: 4 variance: [1, 2] }",
     {{1, 1, 2, 2}, {1, 3, 8, 8}},
     "it has 2 variances"},
    {"PriorBox", "prior_box_param { width: 4 }", {{1, 1, 2, 2}, {1, 3, 8, 8}}, "go in pairs"},
    {"Proposal", "", {{1, 24, 2, 2}, {1, 48, 2, 2}, {1, 3}}, "give 9 anchors"},
    {"Proposal", "", {{1, 18, 2, 2}, {1, 36, 2, 2}, {1, 4}}, "height, width and scale"},
    {"ROIAlign", "", {{1, 2, 4, 4}, {2, 5}}, "pooled_h and pooled_w are 0 and 0"},
    {"ROIPooling",
     "roi_pooling_param { pooled_h: 2 pooled_w: 2 }",
     {{1, 2, 4, 4}, {5, 4}},
     "5 numbers for each region"},
    {"SmoothL1Loss", "", {{2, 4}, {2, 4}, {2, 1}}, "2 x 4 and 2 x 1"},
});

}  // namespace
}  // namespace caffe
