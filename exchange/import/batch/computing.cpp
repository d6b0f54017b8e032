// The rules for operators that compute.
#include "exchange/axes.hpp"
#include "exchange/import/batch/site.hpp"
#include "graph/ops/algebra/equation.hpp"

namespace caffe::from_onnx {
namespace {

BatchAxis ByElementOfFirst(const Site& site) {
  return site.OnlyFirst(OpOf(site.node) == "CastLike" ? 2 : 1);
}

BatchAxis ByFirstAxis(const Site& site) {
  RequireIndependentItems(site.OnlyFirst().axis == 0 && !site.attributes().Flag("training_mode") &&
                          (OpOf(site.node) != "MaxPool" || site.node.output_size() == 1));
  return site.OnlyFirst();
}

BatchAxis AlongOneAxis(const Site& site) {
  const int fallback = IsOneOf(OpOf(site.node), {"Split"}) ? 0 : -1;
  return site.Beside({site.Axis("axis", fallback)});
}

BatchAxis AlongLastAxes(const Site& site) {
  return site.Beside(
      AxesBetween(site.Axis("axis", OpOf(site.node) == "Trilu" ? -2 : -1), site.shape(0).rank()));
}

BatchAxis Reducing(const Site& site) {
  const bool finds = OpOf(site.node).rfind("Arg", 0) == 0;
  const Shape axes =
      finds ? Shape{site.Axis("axis", 0)} : AxesOf(site.Ints(1), site.shape(0).rank());
  RequireIndependentItems(axes.rank() > 0);
  return Without(site.attributes().Flag("keepdims", true) ? Shape() : axes, site.Beside(axes));
}

BatchAxis Accumulating(const Site& site) {
  return site.Beside(AxesOf(site.Ints(1), site.shape(0).rank()));
}

// The items lie along the leading axes, or along the rows of the left matrix.
BatchAxis Multiplying(const Site& site) {
  const int rank = site.shape(0).rank();
  const bool transposes = site.attributes().Flag("transA");
  RequireIndependentItems(rank >= 2 && site.shape(1).rank() >= 2 && !transposes);
  if (site.PlaceOf(0) && site.PlaceOf(0)->axis == rank - 2) {
    RequireIndependentItems(!site.IsShared(2) || site.shape(2).Trimmed().rank() <= 1 ||
                            OpOf(site.node) != "Gemm");
    return {site.result().rank() - 2, site.OnlyFirst().inner};
  }
  const BatchAxis place = Broadcasting(site, 2);
  RequireIndependentItems(place.axis < site.result().rank() - 2);
  return place;
}

// The items have one letter, which the result keeps.
BatchAxis ByLetter(const Site& site) {
  std::vector<int> ranks;
  for (int input = 0; input < site.node.input_size(); ++input) {
    ranks.push_back(site.shape(input).rank());
  }
  const graph::Equation equation(site.attributes().String("equation"), ranks);
  std::optional<BatchAxis> place;
  for (int input = 0; input < site.node.input_size(); ++input) {
    if (std::optional<BatchAxis> own = site.PlaceOf(input)) {
      const auto& labels = equation.result;
      const auto kept =
          std::find(labels.begin(), labels.end(), equation.operands[input][own->axis]);
      own->axis = static_cast<int>(kept - labels.begin());
      RequireIndependentItems(kept != labels.end() && place.value_or(*own) == *own);
      place = own;
    }
  }
  return *place;
}

// Its tables are for each item, unless it picks their rows by positions that are.
BatchAxis Rotating(const Site& site) {
  RequireIndependentItems(site.PlaceOf(0) == BatchAxis{0});
  for (const int input : InputOf(site.node, 3).empty() ? std::vector{1, 2} : std::vector{3}) {
    site.MakeBatched(input, {0});
  }
  return {0};
}

BatchAxis Attending(const Site& site) {
  const BatchAxis place = *FirstPlace(site);
  RequireIndependentItems(place.axis == 0 && site.node.input_size() <= 4 &&
                          site.shape(0).rank() == 4);
  for (const int input : {0, 1, 2}) {
    site.MakeBatched(input, place);
  }
  return Broadcasting(site);
}

}  // namespace

RuleRows ComputingRules() {
  return {
      {ByElement,
       "Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less "
       "LessOrEqual Max Mean Min Mod Mul Or PRelu Pow Sub Sum Where Xor"},
      {ByElementOfFirst,
       "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Cast CastLike Ceil Celu Clip Cos Cosh "
       "DequantizeLinear Dropout Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity IsInf "
       "IsNaN "
       "LeakyRelu Log Mish Neg Not QuantizeLinear Reciprocal Relu Round Selu Shrink Sigmoid Sign "
       "Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu"},
      {ByFirstAxis,
       "AveragePool BatchNormalization Col2Im Conv ConvInteger ConvTranspose DepthToSpace "
       "GlobalAveragePool GlobalLpPool GlobalMaxPool GroupNormalization InstanceNormalization "
       "LRN "
       "LpPool MaxPool QLinearConv SpaceToDepth"},
      {AlongOneAxis, "Hardmax LogSoftmax LpNormalization Softmax Split TopK"},
      {AlongLastAxes, "LayerNormalization RMSNormalization Trilu"},
      {Reducing,
       "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
       "ReduceMin ReduceProd ReduceSum ReduceSumSquare"},
      {Accumulating, "CumProd CumSum"},
      {Multiplying, "Gemm MatMul MatMulInteger"},
      {ByLetter, "Einsum"},
      {Rotating, "RotaryEmbedding"},
      {Attending, "Attention"},
  };
}

}  // namespace caffe::from_onnx
