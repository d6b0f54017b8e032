#include "layers/forks/ssd/prior_box_layer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/priors.hpp"

namespace caffe {
namespace {

using FloatField = google::protobuf::RepeatedField<float>;
// Along x, then along y.
using FloatPairs = vector<std::pair<float, float>>;

void RequirePositive(const char* name, const FloatField& values) {
  for (const float value : values) {
    DOPPIO_REQUIRE(value > 0, "{} is {}, but must be above 0.", name, value);
  }
}

FloatPairs Paired(const char* names, const FloatField& xs, const FloatField& ys) {
  DOPPIO_REQUIRE(xs.size() == ys.size(), "{} go in pairs, but there are {} and {}.", names,
                 xs.size(), ys.size());
  FloatPairs pairs;
  for (int i = 0; i < xs.size(); ++i) {
    pairs.emplace_back(xs[i], ys[i]);
  }
  return pairs;
}

// Each once, without 1, and with its inverse after it under `flip`.
vector<float> OblongRatios(const PriorBoxParameter& param) {
  RequirePositive("aspect_ratio", param.aspect_ratio());
  vector<float> ratios;
  for (const float ratio : param.aspect_ratio()) {
    const auto same = [&](float other) { return std::abs(ratio - other) < 1e-6; };
    if (same(1) || std::any_of(ratios.begin(), ratios.end(), same)) {
      continue;
    }
    ratios.push_back(ratio);
    if (param.flip()) {
      ratios.push_back(1 / ratio);
    }
  }
  return ratios;
}

// A box that each cell has, in pixels.
struct PriorShape {
  float width;
  float height;
  float shift_x = 0;  // Of its centre, from where the options put that.
  float shift_y = 0;
};

PriorBoxParameter::Rule RuleOf(const PriorBoxParameter& param) {
  if (!param.has_denser_prior_boxes()) {
    return param.rule();
  }
  DOPPIO_REQUIRE(!param.has_rule(), "it has both rule and denser_prior_boxes. Keep one.");
  return param.denser_prior_boxes() ? PriorBoxParameter::TEXTBOXES : PriorBoxParameter::SSD;
}

// FaceBoxes tiles a cell with its two smallest sizes, a quarter of a side apart.
void AddFaceBoxesSquares(float size, vector<PriorShape>* shapes) {
  const int per_side = size == 32 ? 4 : size == 64 ? 2 : 1;
  const int first = -(per_side / 2);
  for (int row = first; row < first + per_side; ++row) {
    for (int column = first; column < first + per_side; ++column) {
      shapes->push_back({size - 1, size - 1, column * size / 4, row * size / 4});
    }
  }
}

// SSD's fork cuts min_size and max_size to whole pixels, and its weights were trained so.
vector<PriorShape> ShapesByRatio(const PriorBoxParameter& param) {
  DOPPIO_REQUIRE(!param.min_size().empty(), "it needs a min_size, or a width and a height.");
  DOPPIO_REQUIRE(param.max_size().empty() || param.max_size_size() == param.min_size_size(),
                 "it has {} min_size and {} max_size. Give one max_size for each, or none.",
                 param.min_size_size(), param.max_size_size());
  const vector<float> ratios = OblongRatios(param);
  vector<PriorShape> shapes;
  for (int i = 0; i < param.min_size_size(); ++i) {
    const float size = std::floor(param.min_size(i));
    DOPPIO_REQUIRE(size >= 1, "min_size is {}, but must be at least 1. It is in pixels.",
                   param.min_size(i));
    if (RuleOf(param) == PriorBoxParameter::FACEBOXES) {
      AddFaceBoxesSquares(size, &shapes);
    } else {
      shapes.push_back({size, size});
    }
    if (!param.max_size().empty()) {
      DOPPIO_REQUIRE(param.max_size(i) > param.min_size(i),
                     "max_size is {}, but must be above min_size, {}.", param.max_size(i),
                     param.min_size(i));
      const float between = std::sqrt(size * std::floor(param.max_size(i)));
      shapes.push_back({between, between});
    }
    for (const float ratio : ratios) {
      shapes.push_back({size * std::sqrt(ratio), size / std::sqrt(ratio)});
    }
  }
  return shapes;
}

vector<PriorShape> PriorShapes(const PriorBoxParameter& param) {
  if (param.width().empty() && param.height().empty()) {
    return ShapesByRatio(param);
  }
  DOPPIO_REQUIRE(
      param.min_size().empty() && param.max_size().empty() && param.aspect_ratio().empty(),
      "width and height take the place of min_size, max_size and aspect_ratio. Keep one kind.");
  DOPPIO_REQUIRE(RuleOf(param) != PriorBoxParameter::FACEBOXES,
                 "the rule FACEBOXES needs min_size, in place of width and height.");
  RequirePositive("width", param.width());
  RequirePositive("height", param.height());
  vector<PriorShape> shapes;
  for (const auto& [width, height] : Paired("width and height", param.width(), param.height())) {
    shapes.push_back({width, height});
  }
  return shapes;
}

// The steps are the sides of a cell, in pixels.
vector<kernels::CellPrior> PriorsOfACell(const PriorBoxParameter& param, float step_x,
                                         float step_y) {
  FloatPairs offsets = Paired("offset_w and offset_h", param.offset_w(), param.offset_h());
  DOPPIO_REQUIRE(offsets.empty() || !param.has_offset(),
                 "it has both offset and offset_h with offset_w. Keep one.");
  if (offsets.empty()) {
    offsets.emplace_back(param.offset(), param.offset());
  }
  vector<kernels::CellPrior> priors;
  for (const auto& [width, height, shift_x, shift_y] : PriorShapes(param)) {
    for (const auto& [x, y] : offsets) {
      priors.push_back({width, height, x + shift_x / step_x, y + shift_y / step_y});
      if (RuleOf(param) == PriorBoxParameter::TEXTBOXES) {
        priors.push_back({width, height, x, 1});
      }
    }
  }
  return priors;
}

std::array<float, 4> VariancesOf(const FloatField& given) {
  RequirePositive("variance", given);
  if (given.size() == 4) {
    return {given[0], given[1], given[2], given[3]};
  }
  DOPPIO_REQUIRE(given.size() <= 1, "it has {} variances. Give one, or four.", given.size());
  const float variance = given.empty() ? 0.1F : given[0];
  return {variance, variance, variance, variance};
}

// The first of the two options that is above 0, or else `fallback`.
float FirstGiven(double specific, double general, double fallback) {
  return static_cast<float>(specific > 0 ? specific : general > 0 ? general : fallback);
}

}  // namespace

template <typename Dtype>
void PriorBoxLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const PriorBoxParameter& param = this->layer_param_.prior_box_param();
  DOPPIO_REQUIRE(!param.has_img_size() || !(param.has_img_h() || param.has_img_w()),
                 "it has both img_size and img_h or img_w. Keep one.");
  DOPPIO_REQUIRE(!param.has_step() || !(param.has_step_h() || param.has_step_w()),
                 "it has both step and step_h or step_w. Keep one.");
  const float least_step = std::min({param.step(), param.step_h(), param.step_w()});
  DOPPIO_REQUIRE(least_step >= 0, "a step is {}, but must be above 0.", least_step);
}

template <typename Dtype>
void PriorBoxLayer<Dtype>::Lower(Lowering& g) {
  const Shape map = g.bottom(0).shape();
  const Shape image = g.bottom(1).shape();
  DOPPIO_REQUIRE(
      map.rank() == 4 && image.rank() == 4,
      "its bottoms must be a feature map and an image, of 4 axes each, but are {} and {}.", map,
      image);
  const PriorBoxParameter& param = this->layer_param_.prior_box_param();
  kernels::PriorGrid grid = {};
  grid.rows = map[2];
  grid.columns = map[3];
  grid.image_height = FirstGiven(param.img_h(), param.img_size(), image[2]);
  grid.image_width = FirstGiven(param.img_w(), param.img_size(), image[3]);
  grid.step_y = FirstGiven(param.step_h(), param.step(), grid.image_height / map[2]);
  grid.step_x = FirstGiven(param.step_w(), param.step(), grid.image_width / map[3]);
  grid.cell = PriorsOfACell(param, grid.step_x, grid.step_y);
  grid.variances = VariancesOf(param.variance());
  grid.clip = param.clip();
  g.set_top(0, graph::PriorBoxes(g.bottom(0), grid));
}

DOPPIO_LAYER(PriorBox, kNoGradient | kOnHost);

}  // namespace caffe
