#include "exchange/import/folding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/check.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe::from_onnx {
namespace {

constexpr ElementType kBoolean = ElementType::kUint8;

// A function of up to three numbers. Whole numbers lose their fraction afterwards.
struct Formula {
  double (*function)(double a, double b, double c);
  bool compares = false;
};

const std::map<std::string, Formula>& Formulas() {
  using D = double;
  static const std::map<std::string, Formula> kFormulas = {
      {"Abs", {[](D a, D, D) { return std::abs(a); }}},
      {"Add", {[](D a, D b, D) { return a + b; }}},
      {"And", {[](D a, D b, D) { return a * b; }}},
      {"Ceil", {[](D a, D, D) { return std::ceil(a); }}},
      {"Div", {[](D a, D b, D) { return a / b; }}},
      {"Equal", {[](D a, D b, D) -> D { return a == b; }, true}},
      {"Floor", {[](D a, D, D) { return std::floor(a); }}},
      {"Greater", {[](D a, D b, D) -> D { return a > b; }, true}},
      {"GreaterOrEqual", {[](D a, D b, D) -> D { return a >= b; }, true}},
      {"Less", {[](D a, D b, D) -> D { return a < b; }, true}},
      {"LessOrEqual", {[](D a, D b, D) -> D { return a <= b; }, true}},
      {"Max", {[](D a, D b, D c) {
         return std::max({a, b, c});
       }}},
      {"Min", {[](D a, D b, D c) {
         return std::min({a, b, c});
       }}},
      {"Mod", {[](D a, D b, D) { return a - b * std::floor(a / b); }}},
      {"Mul", {[](D a, D b, D) { return a * b; }}},
      {"Neg", {[](D a, D, D) { return -a; }}},
      {"Not", {[](D a, D, D) { return 1 - a; }}},
      {"Or", {[](D a, D b, D) { return std::max(a, b); }}},
      {"Pow", {[](D a, D b, D) { return std::pow(a, b); }}},
      {"Reciprocal", {[](D a, D, D) { return 1 / a; }}},
      {"Sqrt", {[](D a, D, D) { return std::sqrt(a); }}},
      {"Sub", {[](D a, D b, D) { return a - b; }}},
      {"Where", {[](D a, D b, D c) { return a != 0 ? b : c; }}},
  };
  return kFormulas;
}

Tensor FoldFormula(const Node& node) {
  Formula formula = Formulas().at(node.type());
  if (node.Int("fmod", 0) != 0) {
    formula.function = [](double a, double b, double) { return std::fmod(a, b); };
  }
  Shape shape;
  for (const Operand& input : node.inputs()) {
    shape = BroadcastShapes(shape, input.shape);
  }
  compose::RequireStorable(shape);
  const auto argument = [&](int index) {
    return node.constant(node.has_input(index) ? index : 0).Broadcast(shape).ToVector<double>();
  };
  std::vector<double> values = argument(0);
  const std::vector<double> second = argument(1);
  const std::vector<double> third = argument(2);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = formula.function(values[i], second[i], third[i]);
  }
  const ElementType type = node.constant(node.type() == "Where" ? 1 : 0).type();
  return Tensor::FromVector(shape, values).To(formula.compares ? kBoolean : type);
}

Tensor FoldCast(const Node& node) {
  const Tensor& x = node.constant(0);
  if (node.Int("to", 0) != onnx::TensorProto::BOOL) {
    return x.To(FromOnnxType(node.Int("to", 0)));
  }
  std::vector<double> flags = x.ToVector<double>();
  std::replace_if(
      flags.begin(), flags.end(), [](double flag) { return flag != 0; }, 1);
  return Tensor::FromVector(x.shape(), flags).To(kBoolean);
}

Tensor FoldCastLike(const Node& node) {
  const Operand& model = node.input(1);
  return node.constant(0).To(model.is_constant() ? model.constant.type() : ElementType::kFloat32);
}

Tensor FoldConstant(const Node& node) {
  for (const char* form : {"value_float", "value_floats", "value_int", "value_ints"}) {
    if (node.has(form)) {
      return node.Value(form);
    }
  }
  return node.Value("value");
}

Tensor FoldConstantOfShape(const Node& node) {
  const Integers sizes = node.constant(0).ToVector<int64_t>();
  const Shape shape(sizes.begin(), sizes.end());
  compose::RequireStorable(shape);
  const Tensor value =
      node.has("value") ? node.Value("value") : Tensor::Full({}, ElementType::kFloat32, 0);
  return value.Reshape({}).Broadcast(shape);
}

Tensor FoldRange(const Node& node) {
  const double start = node.constant(0).Item();
  const double step = node.constant(2).Item();
  const double count = std::max(std::ceil((node.constant(1).Item() - start) / step), 0.0);
  DOPPIO_REQUIRE(count <= 1 << 26, "a range of {} numbers is too long.", count);
  std::vector<double> values(static_cast<size_t>(count));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = start + i * step;
  }
  return Tensor::FromVector({static_cast<int64_t>(count)}, values).To(node.constant(0).type());
}

Tensor FoldReduceProd(const Node& node) {
  const Tensor& x = node.constant(0);
  DOPPIO_REQUIRE(x.rank() == 1, "it is supported only on a list, not on {}.", x.shape());
  const std::vector<double> values = x.ToVector<double>();
  const double product = std::accumulate(values.begin(), values.end(), 1.0, std::multiplies<>());
  return Tensor::Full(node.Int("keepdims", 1) != 0 ? Shape{1} : Shape(), x.type(), product);
}

Tensor FoldShape(const Node& node) {
  const int64_t rank = node.x().rank();
  const auto bound = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int first = bound(node.Int("start", 0));
  const Shape sizes = node.x().shape.Sub(first, std::max<int>(first, bound(node.Int("end", rank))));
  return Tensor::FromVector({sizes.rank()}, Integers(sizes.begin(), sizes.end()));
}

Tensor FoldSize(const Node& node) {
  return Tensor::FromVector({}, Integers{node.x().shape.count()});
}

struct Folder {
  Tensor (*fold)(const Node&);
  int inputs_read;  // Of the rest it needs only the shape or the type.
};

const Folder* FolderOf(const std::string& type) {
  static const Folder kByFormula = {FoldFormula, 3};
  static const std::map<std::string, Folder> kFolders = {
      {"Cast", {FoldCast, 1}},         {"CastLike", {FoldCastLike, 1}},
      {"Constant", {FoldConstant, 0}}, {"ConstantOfShape", {FoldConstantOfShape, 1}},
      {"Range", {FoldRange, 3}},       {"ReduceProd", {FoldReduceProd, 1}},
      {"Shape", {FoldShape, 0}},       {"Size", {FoldSize, 0}},
  };
  if (Formulas().count(type) > 0) {
    return &kByFormula;
  }
  return kFolders.count(type) > 0 ? &kFolders.at(type) : nullptr;
}

}  // namespace

bool IsFoldable(const std::string& type) { return FolderOf(type) != nullptr; }

Tensor Folded(const Node& node) {
  const Folder* const folder = FolderOf(node.type());
  if (folder == nullptr || node.input_count() > 3) {
    return {};
  }
  for (int i = 0; i < std::min(folder->inputs_read, node.input_count()); ++i) {
    if (!node.input(i).is_constant()) {
      return {};
    }
  }
  return folder->fold(node);
}

}  // namespace caffe::from_onnx
