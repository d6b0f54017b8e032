// Forks whose layers have Caffe's names and fields, but other meanings.
#include <algorithm>
#include <map>
#include <set>
#include <string>

#include <glog/logging.h>

#include "io/text/upgrade.hpp"

namespace caffe {
namespace {

bool HasAnyType(const NetParameter& net, const std::set<std::string>& types) {
  return std::any_of(net.layer().begin(), net.layer().end(),
                     [&](const LayerParameter& layer) { return types.count(layer.type()) > 0; });
}

// Unlike a Reshape, it moves elements, so its top cannot show its bottom's memory.
void UpgradePixelShuffler(LayerParameter* layer) {
  const int side = layer->reshape_param().pixelshuffler();
  if (layer->type() == "Reshape" && side != 1) {
    layer->set_type("DepthToSpace");
    layer->clear_reshape_param();
    layer->mutable_depth_to_space_param()->set_block_size(side);
    layer->mutable_depth_to_space_param()->set_data_format("CRD");
  }
}

bool RepeatsPixels(const LayerParameter& layer) {
  const UpsampleParameter& param = layer.upsample_param();
  return layer.type() == "Upsample" && layer.bottom_size() == 1 && !param.has_upsample_h() &&
         !param.has_height();
}

bool LeavesScaleOpen(const LayerParameter& layer) {
  const UpsampleParameter& param = layer.upsample_param();
  return RepeatsPixels(layer) && !param.has_scale() && !param.has_scale_h() &&
         !param.has_scale_w() && !param.has_height_scale();
}

// Caffe makes an image one pixel smaller with it, and darknet does not.
bool IsMaxOfNeighbours(const LayerParameter& layer) {
  const PoolingParameter& param = layer.pooling_param();
  return layer.type() == "Pooling" && param.pool() == PoolingParameter::MAX &&
         param.kernel_size() == 2 && param.stride() == 1 && !param.has_stride_h() &&
         param.strides().empty() && param.pad() == 0 && !param.has_pad_h() &&
         param.pads().empty() && !param.has_pad_type() && !param.has_pad_l() &&
         !param.has_pad_r() && !param.has_pad_t() && !param.has_pad_b();
}

// Of the types in darknet's nets. No other layer is known to keep a size or divide it by a stride.
bool IsRegular(const LayerParameter& layer) {
  static const std::set<std::string> kTypes = {
      "BatchNorm", "Concat", "Convolution", "ConvolutionDepthwise",
      "Eltwise",   "Mish",   "Pooling",     "ReLU",
      "Scale",     "Slice",  "Split",       "Upsample"};
  return layer.bottom().empty() || kTypes.count(layer.type()) > 0;
}

bool HasStride(const LayerParameter& layer) {
  const ConvolutionParameter& filters = layer.convolution_param();
  const PoolingParameter& windows = layer.pooling_param();
  return (!filters.stride().empty() && filters.stride(0) > 1) || filters.has_stride_h() ||
         windows.stride() > 1 || windows.has_stride_h() || windows.global_pooling();
}

// Whether sizes change only by strides on the way to that layer, and no convolution or pooling
// anywhere changes them otherwise. Other nets may enlarge an image for the pooling to shrink it.
bool HasDarknetSizes(const NetParameter& net, int pooling) {
  for (int i = 0; i < net.layer_size(); ++i) {
    const LayerParameter& layer = net.layer(i);
    const ConvolutionParameter& filters = layer.convolution_param();
    const uint32_t pad = filters.pad().empty() ? 0 : filters.pad(0);
    const bool is_centred =
        filters.kernel_size_size() == 1 && filters.kernel_size(0) == 2 * pad + 1;
    const PoolingParameter& windows = layer.pooling_param();
    const bool keeps = !HasStride(layer) && windows.kernel_size() == 2 * windows.pad() + 1;
    const bool takes_pairs = windows.kernel_size() == 2 && windows.pad() == 0;
    const bool is_darknets = keeps || takes_pairs || windows.global_pooling();
    if ((layer.has_convolution_param() && !is_centred) ||
        (layer.has_pooling_param() && !is_darknets) || (i < pooling && !IsRegular(layer))) {
      return false;
    }
  }
  return true;
}

// Whether what follows from that layer is enlarged, and then joined with a blob that does not
// follow from it, with nothing on the way that could make up for a lost pixel. The two then fit
// only if the layer kept the size.
bool IsJoinedAfterUpsampling(const NetParameter& net, int pooling) {
  enum Course { kApart, kFollows, kEnlarged };
  std::map<std::string, Course> courses;
  for (int i = pooling; i < net.layer_size(); ++i) {
    const LayerParameter& layer = net.layer(i);
    Course course = i == pooling ? kFollows : kApart;
    bool reads_another = false;
    for (const std::string& bottom : layer.bottom()) {
      course = std::max(course, courses[bottom]);
      reads_another = reads_another || courses[bottom] == kApart;
    }
    if (layer.type() == "Concat" && course == kEnlarged && reads_another) {
      return true;
    }
    course = IsRegular(layer) && !HasStride(layer) ? course : kApart;
    for (const std::string& top : layer.top()) {
      courses[top] = course == kFollows && RepeatsPixels(layer) ? kEnlarged : course;
    }
  }
  return false;
}

bool IsOfAFaceFork(const LayerParameter& layer) {
  static const std::set<std::string> kTypes = {"CenterLoss", "Flip", "LabelSpecificAdd",
                                               "MarginInnerProduct"};
  return kTypes.count(layer.type()) > 0 || layer.has_normalize_param() ||
         layer.inner_product_param().normalize();
}

// It is SSD's, with a factor to learn, unless the rest of the net shows otherwise.
bool IsBareNormalize(const LayerParameter& layer) {
  return layer.type() == "Normalize" && !layer.has_norm_param() && layer.param().empty() &&
         layer.blobs().empty();
}

}  // namespace

void UpgradeForkMeanings(NetParameter* net) {
  const bool has_mish = HasAnyType(*net, {"Mish"});
  const bool has_upsample = HasAnyType(*net, {"Upsample"});
  const bool is_mobilenet_yolo =
      HasAnyType(*net, {"RegionLoss", "YoloDetectionOutput", "Yolov3", "Yolov3DetectionOutput"});
  const bool is_for_faces = std::any_of(net->layer().begin(), net->layer().end(), IsOfAFaceFork);
  for (int i = 0; i < net->layer_size(); ++i) {
    LayerParameter& layer = *net->mutable_layer(i);
    UpgradePixelShuffler(&layer);
    if (is_for_faces && IsBareNormalize(layer)) {
      LOG(INFO) << "The Normalize layer \"" << layer.name()
                << "\" takes each pixel and has no factor, as in the forks for faces. For SSD's, "
                   "give it `norm_param {}`.";
      layer.mutable_normalize_param();
    }
    if (is_mobilenet_yolo && LeavesScaleOpen(layer)) {
      layer.mutable_upsample_param()->set_scale(1);
    }
    if ((has_mish || has_upsample) && IsMaxOfNeighbours(layer) && HasDarknetSizes(*net, i) &&
        (has_mish || IsJoinedAfterUpsampling(*net, i))) {
      LOG(INFO) << "The Pooling layer \"" << layer.name()
                << "\" keeps the size, as in darknet. For Caffe's rule, give it `pad_r: 0`.";
      layer.mutable_pooling_param()->set_pad_r(1);
      layer.mutable_pooling_param()->set_pad_b(1);
    }
  }
}

}  // namespace caffe
