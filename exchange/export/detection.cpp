#include <algorithm>
#include <cfloat>

#include "base/check.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

// Priors depend on the sizes of the images alone, so they are a constant.
Names ExportPriorBox(const LayerView& layer, GraphWriter& graph) {
  std::vector<Blob<float>> blobs(layer.bottoms.size());
  Blobs<float> bottoms;
  for (size_t i = 0; i < blobs.size(); ++i) {
    blobs[i].Resize({1, 1, layer.bottoms[i].Fixed(2), layer.bottoms[i].Fixed(3)});
    bottoms.push_back(&blobs[i]);
  }
  Blob<float> priors;
  layer.layer.Forward(bottoms, {&priors});
  return {graph.Constant(priors.data_tensor(), "priors")};
}

// offsets: (N, P, 4), priors and their variances: (2, P, 4) -> corners: (N, P, 4).
Name DecodedBoxes(const DetectionOutputParameter& param, Name offsets, const Name& priors,
                  GraphWriter& graph) {
  const Name corners = graph.Slice(priors, 0, 0, 1);
  if (!param.variance_encoded_in_target()) {
    offsets = graph.Op("Mul", {offsets, graph.Slice(priors, 0, 1, 2)});
  }
  if (param.code_type() == PriorBoxParameter::CORNER) {
    return graph.Op("Add", {corners, offsets});
  }
  const Names ends = graph.SplitEvenly(corners, 2, 2);
  const Name size = graph.Op("Sub", {ends[1], ends[0]});
  if (param.code_type() == PriorBoxParameter::CORNER_SIZE) {
    return graph.Op("Add", {corners, graph.Op("Mul", {offsets, graph.Concat({size, size}, 2)})});
  }
  const Names moves = graph.SplitEvenly(offsets, 2, 2);
  const Name centre =
      graph.Op("Add", {ends[0], graph.Op("Mul", {graph.Affine(moves[0], 1, 0.5), size})});
  const Name half = graph.Op("Mul", {graph.Op("Exp", {moves[1]}), graph.Affine(size, 0.5, 0)});
  return graph.Concat({graph.Op("Sub", {centre, half}), graph.Op("Add", {centre, half})}, 2);
}

// Of the shape of x, and all the lowest score, which no threshold lets through.
Name NoScores(const Name& x, GraphWriter& graph) {
  return graph.Op("Expand", {graph.Scalar(-FLT_MAX), graph.Op("Shape", {x})});
}

// With only the best `count` along the last axis. A count below 0 keeps all.
Name BestScores(const Value& scores, int64_t count, GraphWriter& graph) {
  if (count < 0 || count >= scores.shape[scores.rank() - 1]) {
    return scores.name;
  }
  const Names best = graph.Ops("TopK", {scores.name, graph.Integers(Shape{count})}, 2);
  return graph.Op("ScatterElements", {NoScores(scores.name, graph), best[1], best[0]},
                  {{"axis", -1}});
}

// (N, classes, P), with only those that enter the suppression.
Value CandidateScores(const LayerView& layer, int64_t priors, GraphWriter& graph) {
  const DetectionOutputParameter& param = layer.param.detection_output_param();
  const int64_t batch = layer.x().shape[0];
  const int64_t classes = param.num_classes();
  const Name by_prior = graph.Reshape(layer.bottoms[1], {batch, priors, classes}).name;
  const Tensor ceilings = Tensor::Full({classes, 1}, ElementType::kFloat32, FLT_MAX);
  if (param.background_label_id() >= 0 && param.background_label_id() < classes) {
    ceilings.Slice(0, param.background_label_id(), 1).Fill(-FLT_MAX);
  }
  const Name by_class = graph.Op("Transpose", {by_prior}, {{"perm", Shape{0, 2, 1}}});
  const Value scores = {graph.Op("Min", {by_class, graph.Constant(ceilings)}),
                        {batch, classes, priors}};
  const int64_t top_k = param.nms_param().has_top_k() ? param.nms_param().top_k() : -1;
  return {BestScores(scores, top_k, graph), scores.shape};
}

// Rows of image, class and prior, with each image's best first.
Name Survivors(const DetectionOutputParameter& param, const Name& boxes, const Value& scores,
               GraphWriter& graph) {
  const float least = param.has_confidence_threshold() ? param.confidence_threshold() : -FLT_MAX;
  const Name priors = graph.Integer(scores.shape[2]);
  const Name rows = graph.Op(
      "NonMaxSuppression", {boxes, scores.name, priors,
                            graph.Scalar(param.nms_param().nms_threshold()), graph.Scalar(least)});
  const Name survived = graph.Op(
      "ScatterND", {NoScores(scores.name, graph), rows, graph.Op("GatherND", {scores.name, rows})});
  const int64_t all = scores.Merged(1);
  const int64_t kept = param.keep_top_k() < 0 ? all : std::min<int64_t>(param.keep_top_k(), all);
  const Names best =
      graph.Ops("TopK", {graph.Op("Flatten", {survived}), graph.Integers(Shape{kept})}, 2);
  const Name is_found = graph.Op("Greater", {best[0], graph.Scalar(-FLT_MAX)});
  const Name image_and_rank = graph.Op("Transpose", {graph.Op("NonZero", {is_found})});
  const Name places = graph.Unsqueeze(graph.Op("GatherND", {best[1], image_and_rank}), {1});
  return graph.Concat({graph.Slice(image_and_rank, 1, 0, 1), graph.Op("Div", {places, priors}),
                       graph.Op("Mod", {places, priors})},
                      1);
}

// `rows`, or if there are none, a row for each image: its index, then -1s.
Name RowsOrPlaceholders(const Name& rows, const Value& batch, GraphWriter& graph) {
  const Name none = graph.Cast(graph.Op("Equal", {graph.Op("Size", {rows}), graph.Integer(0)}));
  const Name count = graph.Op("Mul", {none, graph.Count(batch, 0, 1)});
  const Name images = graph.Op("Range", {graph.Scalar(0), count, graph.Scalar(1)});
  const Name first = graph.Constant(Tensor::FromVector<float>({7}, {1, 0, 0, 0, 0, 0, 0}));
  const Name numbered = graph.Op("Mul", {graph.Unsqueeze(graph.Affine(images, 1, 1), {1}), first});
  return graph.Concat({rows, graph.Affine(numbered, 1, -1)}, 0);
}

Names ExportDetectionOutput(const LayerView& layer, GraphWriter& graph) {
  const DetectionOutputParameter& param = layer.param.detection_output_param();
  DOPPIO_REQUIRE(param.share_location() && param.normalized_bbox() && param.nms_param().eta() == 1,
                 "NonMaxSuppression needs share_location, normalized_bbox, and an eta of 1.");
  const Value& priors = layer.bottoms[2];
  const int64_t count = Value{"", {priors.Merged(2)}}.Fixed(0) / 4;
  Name boxes = DecodedBoxes(param, graph.Reshape(layer.x(), {layer.x().shape[0], count, 4}).name,
                            graph.Reshape(priors, {priors.shape[1], count, 4}).name, graph);
  if (param.clip()) {
    boxes = graph.Op("Clip", {boxes, graph.Scalar(0), graph.Scalar(1)});
  }
  const Value scores = CandidateScores(layer, count, graph);
  const Name found = Survivors(param, boxes, scores, graph);
  const Name image_and_prior =
      graph.Op("Gather", {found, graph.Integers(Shape{0, 2})}, {{"axis", 1}});
  const Name rows = graph.Concat({graph.Cast(graph.Slice(found, 1, 0, 2)),
                                  graph.Unsqueeze(graph.Op("GatherND", {scores.name, found}), {1}),
                                  graph.Op("GatherND", {boxes, image_and_prior})},
                                 1);
  return {graph.Unsqueeze(RowsOrPlaceholders(rows, layer.x(), graph), {0, 1})};
}

Name Regions(const LayerView& layer, GraphWriter& graph) {
  return graph.Reshape(layer.bottoms[1], {layer.tops[0][0], 5}).name;
}

Names ExportRoiPooling(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("MaxRoiPool", {layer.x().name, Regions(layer, graph)},
                   {{"pooled_shape", layer.tops[0].Sub(2)},
                    {"spatial_scale", layer.param.roi_pooling_param().spatial_scale()}})};
}

Names ExportRoiAlign(const LayerView& layer, GraphWriter& graph) {
  const ROIAlignParameter& param = layer.param.roi_align_param();
  if (param.aligned()) {
    graph.RequireOpset(16, "`aligned`");
  }
  Attributes attributes = {{"output_height", layer.tops[0][2]},
                           {"output_width", layer.tops[0][3]},
                           {"sampling_ratio", std::max(param.sampling_ratio(), 0)},
                           {"spatial_scale", param.spatial_scale()}};
  if (graph.opset() >= 16) {
    attributes.emplace_back("coordinate_transformation_mode",
                            param.aligned() ? "half_pixel" : "output_half_pixel");
  }
  const Name regions = Regions(layer, graph);
  const Name images = graph.Op("Gather", {regions, graph.Integer(0)}, {{"axis", 1}});
  return {graph.Op(
      "RoiAlign",
      {layer.x().name, graph.Slice(regions, 1, 1, 5), graph.Cast(images, onnx::TensorProto::INT64)},
      attributes)};
}

Names ExportReorg(const LayerView& layer, GraphWriter& graph) {
  const int64_t stride = layer.param.reorg_param().stride();
  const Value& x = layer.exact[0];
  if (layer.param.reorg_param().reverse()) {
    return {graph.Op("DepthToSpace", {x.name}, {{"blocksize", stride}})};
  }
  const int64_t channels = x.Fixed(1);
  const int64_t area = stride * stride;
  const int64_t height = x.Fixed(2);
  const int64_t width = x.Fixed(3);
  const Value spread =
      graph.ReplaceAxes(x, 1, 4, {channels / area, height * stride, width * stride});
  const Value moved = {graph.Op("SpaceToDepth", {spread.name}, {{"blocksize", stride}}), x.shape};
  return {graph.ReplaceAxes(moved, 1, 4, {channels * area, height / stride, width / stride}).name};
}

const ExporterRegistration kDetectionExporters({
    {"DetectionOutput", ExportDetectionOutput},
    {"PriorBox", ExportPriorBox},
    {"Reorg", ExportReorg},
    {"ROIAlign", ExportRoiAlign},
    {"ROIPooling", ExportRoiPooling},
});

}  // namespace
}  // namespace caffe::to_onnx
