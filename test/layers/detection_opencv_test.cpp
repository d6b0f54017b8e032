// The detection layers, held to OpenCV's importer.
#include <cstdlib>
#include <map>

#include <fmt/format.h>

#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/atomic_file.hpp"
#include "test/io/scratch.hpp"
#include "test/layers/cases.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// Layers that take the inputs x0, x1... The last is named "y", as is its first top.
struct PeerCase {
  std::string layers;
  std::vector<Bottom> inputs;
};

std::string LastLayer(const std::string& type, const std::string& rest) {
  return fmt::format("layer {{ name: 'y' type: '{}' bottom: 'x0' bottom: 'x1' top: 'y' {} }}\n",
                     type, rest);
}

PeerCase PriorCase(const std::string& options) {
  return {LastLayer("PriorBox", "prior_box_param { " + options + " }"),
          {Real({1, 1, 3, 4}), Real({1, 3, 30, 50})}};
}

// With 3 classes, and 60 priors. OpenCV refuses variances that it would not use.
PeerCase OutputCase(const std::string& options, int boxes_per_prior = 1) {
  const bool needs_variances = options.find("variance_encoded") == std::string::npos;
  return {
      "layer { name: 'p' type: 'PriorBox' bottom: 'x2' bottom: 'x2' top: 'p' prior_box_param { "
      "min_size: 2 aspect_ratio: 2 clip: false variance: [0.1, 0.15, 0.2, 0.25] } }\n"
      "layer { name: 's' type: 'Slice' bottom: 'p' top: 'corners' top: 'variances' slice_param { "
      "slice_point: 1 } }\n" +
          LastLayer("DetectionOutput",
                    fmt::format("bottom: '{}' detection_output_param {{ num_classes: 3 "
                                "share_location: {} {} }}",
                                needs_variances ? "p" : "corners", boxes_per_prior == 1, options)),
      {Real({2, 60L * 4 * boxes_per_prior}), Real({2, 180}, 0, 1), Real({1, 1, 4, 5})}};
}

PeerCase RegionCase(const std::string& type, const std::string& options, int channels) {
  return {LastLayer(type, options),
          {Real({2, channels, 9, 11}), Given({4, 5}, {0, 1,    2,    41,   33,   //
                                                      1, 6.3,  7.1,  6.9,  8.2,  //
                                                      1, -5.5, 9.4,  21.2, 50,   //
                                                      0, 10,   10.5, 29.5, 22})}};
}

std::vector<PeerCase> PeerCases() {
  const std::string usual =
      " background_label_id: 0 confidence_threshold: 0.3 keep_top_k: 25 nms_param { "
      "nms_threshold: 0.4 top_k: 30 }";
  return {
      PriorCase("min_size: [8, 16] max_size: [12, 30] aspect_ratio: [2, 3, 0.5] clip: false "
                "variance: [0.1, 0.1, 0.2, 0.2]"),
      PriorCase("min_size: 20 aspect_ratio: 2 flip: false clip: true variance: 0.3 step: 9 "
                "offset: 0.25"),
      PriorCase("width: [4, 9] height: [6, 3] clip: false variance: [1, 2, 3, 4] step_h: 8 "
                "step_w: 11 offset_h: [0.5, 1] offset_w: [0.25, 0.75]"),
      OutputCase("code_type: CENTER_SIZE" + usual),
      OutputCase("code_type: CENTER_SIZE variance_encoded_in_target: true clip: true" + usual),
      OutputCase("code_type: CENTER_SIZE normalized_bbox: false" + usual),
      OutputCase("code_type: CORNER" + usual, 3),
      OutputCase("code_type: CORNER background_label_id: 2 confidence_threshold: 0.6 "
                 "keep_top_k: 200 nms_param { nms_threshold: 0.2 }"),
      RegionCase("ROIPooling", "roi_pooling_param { pooled_h: 3 pooled_w: 2 spatial_scale: 0.25 }",
                 3),
      RegionCase("PSROIPooling",
                 "psroi_pooling_param { output_dim: 2 group_size: 3 spatial_scale: 0.25 }", 18),
      {LastLayer("Proposal",
                 "bottom: 'x2' top: 'scores' proposal_param { feat_stride: 8 min_size: 0 "
                 "ratio: [0.5, 1, 2] scale: [1, 2] pre_nms_topn: 150 post_nms_topn: 40 "
                 "nms_thresh: 0.6 }"),
       {Real({1, 12, 6, 7}, 0, 1), Real({1, 24, 6, 7}, -0.4, 0.4), Given({1, 3}, {48, 56, 1})}},
  };
}

// Writes STEM.prototxt and STEM.npz. Returns Doppio's result.
Tensor RunAndWrite(const PeerCase& row, const std::string& stem, Random* random) {
  std::string text;
  std::map<std::string, Tensor> inputs;
  for (const Bottom& input : row.inputs) {
    const std::string name = fmt::format("x{}", inputs.size());
    text += fmt::format("input: '{}' input_shape {{ dim: [{}] }}\n", name,
                        fmt::join(input.shape, ", "));
    inputs[name] =
        input.given.empty()
            ? RandomTensor(input.shape, random, input.low, input.high).To(ElementType::kFloat32)
            : Tensor::FromVector(input.shape, input.given);
  }
  WriteFileAtomically(stem + ".prototxt", text + row.layers);
  WriteNpz(stem + ".npz", inputs);
  const auto net = MakeNet(text + row.layers);
  for (const auto& [name, values] : inputs) {
    net->blob(name).set_data(values);
  }
  net->Forward();
  return net->blob("y").data_tensor();
}

// OpenCV pads detections with rows of zeros.
Tensor WithoutPadding(const Tensor& rows) {
  if (rows.rank() != 4 || rows.size(3) != 7) {
    return rows;
  }
  int64_t count = rows.size(2);
  while (count > 0 && rows.Slice(2, count - 1, 1).Slice(3, 2, 1).Item() == 0) {
    --count;
  }
  return rows.Slice(2, 0, count);
}

TEST(DetectionLayers, AgreeWithOpenCv) {
  const std::vector<PeerCase> rows = PeerCases();
  Random random(7);
  std::vector<Tensor> results;
  std::string command = "/usr/bin/python3 test/layers/run_nets_in_opencv.py";
  for (const PeerCase& row : rows) {
    const std::string stem = ScratchPath(std::to_string(results.size()));
    results.push_back(RunAndWrite(row, stem, &random));
    command += fmt::format(" '{}'", stem);
  }
  ASSERT_EQ(std::system(command.c_str()), 0) << command;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Tensor want = WithoutPadding(ReadNpy(ScratchPath(fmt::format("{}.npy", i))));
    EXPECT_TRUE(Agree(results[i], want, 1e-5)) << rows[i].layers;
  }
}

}  // namespace
}  // namespace caffe
