// Comparisons, and choices by them. A boolean blob holds 0 and 1.
#include <algorithm>

#include "exchange/strict/compose/rearranging.hpp"
#include "exchange/strict/operators/node.hpp"

namespace caffe::strict {
namespace {

Operand Opposite(NetBuilder& net, const Operand& flags) { return Powered(net, flags, -1, 1); }

// Equal infinities differ by NaN, which is not above 0.
Operand Exceeds(NetBuilder& net, const Operand& a, const Operand& b) {
  if (b.is_constant() && b.shape.count() == 1) {
    const std::string options = fmt::format("threshold: {}", static_cast<float>(b.constant.Item()));
    return Expanded(net, net.Add("Threshold", {a}, options), b.shape);
  }
  return net.Add("Threshold", {Difference(net, a, b)});
}

Operand HasMagnitudeAbove(NetBuilder& net, const Operand& x, float bound) {
  return net.Add("Threshold", {net.Add("AbsVal", {x})}, fmt::format("threshold: {}", bound));
}

// The opposite of `flags`, but 0 where one of the compared values is NaN.
Operand OppositeUnlessNan(NetBuilder& net, const Operand& flags, const Values& compared) {
  Operand y = Opposite(net, flags);
  for (const Value& x : compared) {
    y = IsInteger(x.type) ? y : Product(net, y, HasMagnitudeAbove(net, x, -1));
  }
  return y;
}

// Any number but 0 is true, NaN too.
Operand AsFlags(NetBuilder& net, const Value& x) {
  if (IsInteger(x.type)) {
    return x.type == ElementType::kBool ? Operand(x) : HasMagnitudeAbove(net, x, 0);
  }
  return Opposite(net, OppositeUnlessNan(net, HasMagnitudeAbove(net, x, 0), {x}));
}

OperandList ConvertGreater(const Node& node, NetBuilder& net) {
  return {Exceeds(net, node.x(), node.input(1))};
}

OperandList ConvertLess(const Node& node, NetBuilder& net) {
  return {Exceeds(net, node.input(1), node.x())};
}

OperandList ConvertGreaterOrEqual(const Node& node, NetBuilder& net) {
  return {OppositeUnlessNan(net, Exceeds(net, node.input(1), node.x()), node.inputs())};
}

OperandList ConvertLessOrEqual(const Node& node, NetBuilder& net) {
  return {OppositeUnlessNan(net, Exceeds(net, node.x(), node.input(1)), node.inputs())};
}

OperandList ConvertEqual(const Node& node, NetBuilder& net) {
  const Operand differs = HasMagnitudeAbove(net, Difference(net, node.x(), node.input(1)), 0);
  return {OppositeUnlessNan(net, differs, node.inputs())};
}

OperandList ConvertNot(const Node& node, NetBuilder& net) {
  return {Opposite(net, AsFlags(net, node.x()))};
}

OperandList ConvertAndOr(const Node& node, NetBuilder& net) {
  const Operand a = AsFlags(net, node.x());
  const Operand b = AsFlags(net, node.input(1));
  return {node.op() == "And" ? Product(net, a, b) : Larger(net, a, b)};
}

OperandList ConvertSign(const Node& node, NetBuilder& net) {
  const Operand positive = net.Add("Threshold", {node.x()});
  return {Difference(net, positive, net.Add("Threshold", {Negated(net, node.x())}))};
}

// All blobs hold floats, and RangeOfResults refuses a cast that would round or wrap round.
OperandList ConvertCast(const Node& node, NetBuilder& net) {
  return {node.output().type == ElementType::kBool ? AsFlags(net, node.x()) : Operand(node.x())};
}

// A product with the flags would be NaN where the value that is not chosen is infinite. So a
// maximum raises that one to infinity, and the result is the smaller of the two.
OperandList ConvertWhere(const Node& node, NetBuilder& net) {
  const auto is_blob = [](const Value& x) { return !x.is_constant(); };
  const Operand model = Expanded(
      net, *std::find_if(node.inputs().begin(), node.inputs().end(), is_blob), node.output().shape);
  const Operand signs = Powered(net, AsFlags(net, node.x()), 2, -1);
  const Operand spread = BroadcastLike(net, signs, model);
  OperandList negated;
  for (const int branch : {1, 2}) {
    const Operand floor = net.Add("Power", {spread}, branch == 1 ? "scale: -inf" : "scale: inf");
    const Operand value = BroadcastLike(net, node.input(branch), model);
    negated.push_back(Negated(net, Larger(net, value, floor)));
  }
  return {Negated(net, Larger(net, negated[0], negated[1]))};
}

const ConverterRegistration kLogic({
    {"And", {ConvertAndOr}},
    {"Cast", {ConvertCast, {"round_mode", "saturate", "to"}}},
    {"CastLike", {ConvertCast, {"round_mode", "saturate"}}},
    {"Equal", {ConvertEqual}},
    {"Greater", {ConvertGreater}},
    {"GreaterOrEqual", {ConvertGreaterOrEqual}},
    {"Less", {ConvertLess}},
    {"LessOrEqual", {ConvertLessOrEqual}},
    {"Not", {ConvertNot}},
    {"Or", {ConvertAndOr}},
    {"Sign", {ConvertSign}},
    {"Where", {ConvertWhere}},
});

}  // namespace
}  // namespace caffe::strict
