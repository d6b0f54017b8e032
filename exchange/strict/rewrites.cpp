#include "exchange/strict/rewrites.hpp"

#include <algorithm>
#include <map>

#include "base/check.hpp"
#include "exchange/axes.hpp"
#include "exchange/batch_norm_terms.hpp"
#include "exchange/strict/caffe_1_0.hpp"
#include "exchange/strict/compose/activations.hpp"
#include "exchange/strict/compose/arithmetic.hpp"
#include "exchange/strict/compose/images.hpp"
#include "exchange/strict/compose/rearranging.hpp"
#include "exchange/strict/moving.hpp"
#include "exchange/strict/transformer.hpp"
#include "io/weights/blob_proto.hpp"
#include "layers/forks/ssd/normalize_layer.hpp"

namespace caffe::strict {
namespace {

using compose::Constants;
using compose::NetBuilder;
using compose::Operand;

Operand RewriteClip(Original& old, NetBuilder& net) {
  return Clipped(net, old.x(), old.param.clip_param().min(), old.param.clip_param().max());
}

Operand RewriteRelu6(Original& old, NetBuilder& net) { return Clipped(net, old.x(), 0, 6); }

Operand RewriteHardSwish(Original& old, NetBuilder& net) { return HardSwish(net, old.x()); }

Operand RewriteSwish(Original& old, NetBuilder& net) {
  return Swish(net, old.x(), old.param.swish_param().beta());
}

Operand RewriteGelu(Original& old, NetBuilder& net) {
  return Gelu(net, old.x(), old.param.gelu_param().approximate());
}

// Caffe reads `transpose` and negative axes, but most toolchains do not.
Operand RewriteInnerProduct(Original& old, NetBuilder& net) {
  InnerProductParameter& param = *old.param.mutable_inner_product_param();
  if (param.axis() < 0) {
    param.set_axis(old.x().shape.Axis(param.axis()));
  }
  if (param.transpose()) {
    const Tensor weights = old.layer.blobs()[0]->data_tensor().Transposed();
    ToBlobProto(weights.To(ElementType::kFloat32), Tensor(), old.param.mutable_blobs(0));
    // It can share them only with layers that were turned round too.
    if (!old.param.param().empty() && !old.param.param(0).name().empty()) {
      old.param.mutable_param(0)->mutable_name()->append("_transposed");
    }
  }
  param.clear_transpose();
  return {};
}

Operand RewriteConcat(Original& old, NetBuilder& net) {
  if (const int axis = old.param.concat_param().axis(); axis < 0) {
    old.param.mutable_concat_param()->set_axis(old.x().shape.Axis(axis));
  }
  const auto is_empty = [](const Operand& part) { return part.shape.count() == 0; };
  return std::any_of(old.bottoms.begin(), old.bottoms.end(), is_empty)
             ? Joined(net, old.bottoms, old.param.concat_param().axis())
             : Operand();
}

Operand RewriteSoftmax(Original& old, NetBuilder& net) {
  if (const int axis = old.param.softmax_param().axis(); axis < 0) {
    old.param.mutable_softmax_param()->set_axis(old.x().shape.Axis(axis));
  }
  return {};
}

Operand RewriteDropout(Original& old, NetBuilder& net) {
  const DropoutParameter& param = old.param.dropout_param();
  if (param.scale_train() || param.sample_weights_test()) {
    return {};
  }
  const float ratio = param.dropout_ratio();
  return Powered(net, net.Add("Dropout", {old.x()}, fmt::format("dropout_ratio: {}", ratio)),
                 1 - ratio, 0);
}

Operand RewriteAxpy(Original& old, NetBuilder& net) {
  const Operand& x = old.bottoms[1];
  const Shape factors = Shape(old.x().shape).Append(Shape::Filled(x.rank() - old.x().rank(), 1));
  return Sum(net, Product(net, x, Reshaped(net, old.x(), factors)), old.bottoms[2]);
}

// Caffe's Eltwise does not broadcast, but Scale and Bias do.
Operand RewriteEltwise(Original& old, NetBuilder& net) {
  const EltwiseParameter& param = old.param.eltwise_param();
  const Operand& a = old.x();
  const Operand& b = old.bottoms.back();
  if (old.bottoms.size() == 2 && (a.shape != b.shape || a.is_constant() || b.is_constant())) {
    if (param.operation() == EltwiseParameter::PROD) {
      return Product(net, a, b);
    }
    if (param.operation() == EltwiseParameter::SUM) {
      const Operand first = Powered(net, a, param.coeff().empty() ? 1 : param.coeff(0), 0);
      return Sum(net, first, Powered(net, b, param.coeff().empty() ? 1 : param.coeff(1), 0));
    }
  }
  for (Operand& bottom : old.bottoms) {
    bottom = Expanded(net, bottom, old.tops[0]);
  }
  if (old.param.has_eltwise_param()) {
    old.param.mutable_eltwise_param()->clear_broadcast();
  }
  return {};
}

// With the offsets that the net worked out, if it has `fcn_crop`.
Operand RewriteCrop(Original& old, NetBuilder& net) {
  if (old.layer.layer_param().has_crop_param()) {
    *old.param.mutable_crop_param() = old.layer.layer_param().crop_param();
  }
  return {};
}

Operand RewriteDepthwise(Original& old, NetBuilder& net) {
  old.param.set_type("Convolution");
  *old.param.mutable_convolution_param() = old.layer.layer_param().convolution_param();
  return {};
}

// The forks' BatchNorm and BN learn a factor and a bias too.
Operand RewriteBatchNorm(Original& old, NetBuilder& net) {
  const BatchNormTerms terms = BatchNormTermsOf(old.layer);
  if (!terms.learns) {
    // Beside a total of 0, Caffe ignores the averages that NVCaffe stored.
    if (old.param.blobs(2).data(0) == 0 && !IsAllZeros(Operand(terms.variance))) {
      old.param.mutable_blobs(2)->set_data(0, 1);
    }
    return {};
  }
  const bool by_phase = terms.uses_batch_statistics == (old.layer.layer_param().phase() == TRAIN);
  const std::string statistics =
      by_phase ? "" : fmt::format("use_global_stats: {}", !terms.uses_batch_statistics);
  const Operand y =
      BatchNormalized(net, old.x(), terms.mean, terms.variance, terms.eps, statistics);
  return net.Add("Scale", {y}, "bias_term: true", {terms.factor, terms.bias});
}

Operand RewriteNormalize(Original& old, NetBuilder& net) {
  const auto [across_spatial, l1, eps] = dynamic_cast<NormalizeLayer<float>&>(old.layer).norm();
  DOPPIO_REQUIRE(!l1 && old.tops.size() == 1, "only its L2 norm, with one top, can be rewritten.");
  const Operand x = Reshaped(net, old.x(), old.tops[0]);
  const Shape axes = AxesBetween(1, across_spatial ? x.rank() : 2);
  const Operand squares = Reduced(net, compose::Reduction::kSum, Powered(net, x, 1, 0, 2), axes);
  const Operand unit = Product(net, x, Powered(net, squares, 1, eps, -0.5));
  if (old.layer.blobs().empty()) {
    return unit;
  }
  const Tensor factors = old.layer.blobs()[0]->data_tensor();
  const Shape by_channel = Shape::Filled(x.rank() - 1, 1).With(0, factors.count());
  return Product(net, unit, Operand(factors.Reshape(by_channel)), Constants::kLearned);
}

Operand RewritePooling(Original& old, NetBuilder& net) {
  PoolingParameter& param = *old.param.mutable_pooling_param();
  DOPPIO_REQUIRE(old.x().rank() == 4, "Caffe 1.0 pools only images, N x C x H x W.");
  param.clear_round_mode();
  param.clear_ceil_mode();
  DropLaterFields(&old.param);
  if (TopsOf(old.param, old.bottoms, old.tops.size())[0].shape == old.tops[0]) {
    return {};
  }
  DOPPIO_REQUIRE(old.tops.size() == 1, "Caffe 1.0 cannot round down with a mask.");
  return PooledInto(net, old.x(), param.ShortDebugString(), old.tops[0].Sub(2));
}

}  // namespace

Rewrite RewriteFor(const std::string& type, const compose::Target& target) {
  static const std::map<std::string, Rewrite> kRewrites = {
      {"Attention", RewriteAttention},
      {"Axpy", RewriteAxpy},
      {"BatchNorm", RewriteBatchNorm},
      {"BN", RewriteBatchNorm},
      {"Clip", RewriteClip},
      {"Concat", RewriteConcat},
      {"ConvolutionDepthwise", RewriteDepthwise},
      {"Crop", RewriteCrop},
      {"CropCenter", RewriteCropCenter},
      {"DepthwiseConvolution", RewriteDepthwise},
      {"Dropout", RewriteDropout},
      {"Eltwise", RewriteEltwise},
      {"Expand", RewriteExpand},
      {"GELU", RewriteGelu},
      {"GroupNorm", RewriteGroupNorm},
      {"HardSwish", RewriteHardSwish},
      {"InnerProduct", RewriteInnerProduct},
      {"Interp", RewriteInterp},
      {"LayerNorm", RewriteLayerNorm},
      {"MatMul", RewriteMatMul},
      {"Normalize", RewriteNormalize},
      {"Permute", RewritePermute},
      {"Pooling", RewritePooling},
      {"ReLU6", RewriteRelu6},
      {"Reshape", RewriteReshape},
      {"ShuffleChannel", RewriteShuffleChannel},
      {"Softmax", RewriteSoftmax},
      {"Swish", RewriteSwish},
      {"Upsample", RewriteUpsample},
  };
  // These two have a better form for some targets that have them.
  const bool stays =
      target.Has(type) && !IsCaffeLayerType(type) && type != "Clip" && type != "Permute";
  const auto found = kRewrites.find(type);
  return stays || found == kRewrites.end() ? nullptr : found->second;
}

}  // namespace caffe::strict
