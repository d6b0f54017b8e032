#include "exchange/import/whole_numbers.hpp"

#include "base/check.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe::from_onnx {

void WholeNumbers::Follow(const onnx::NodeProto& proto, const Node& node) {
  static const std::set<std::string> kRounding = {"Div", "Pow", "ReduceMean"};
  static const std::set<std::string> kAlwaysWhole = {"ArgMax",         "Equal", "Greater",
                                                     "GreaterOrEqual", "Less",  "LessOrEqual"};
  const int typical = node.type() == "Where" ? 1 : 0;
  const Operand& x = node.input(typical);
  const bool takes_whole =
      x.is_constant() ? IsInteger(x.constant.type()) : Has(proto.input(typical));
  DOPPIO_REQUIRE(!takes_whole || kRounding.count(node.type()) == 0,
                 "no layer rounds as it does on whole numbers.");
  bool gives_whole = takes_whole || kAlwaysWhole.count(node.type()) > 0;
  if (node.type() == "Cast") {
    const int64_t to = node.Int("to", 0);
    gives_whole = IsInteger(FromOnnxType(to));
    DOPPIO_REQUIRE(takes_whole || !gives_whole || to == onnx::TensorProto::BOOL,
                   "no layer rounds to whole numbers.");
  }
  if (gives_whole) {
    values_.insert(proto.output().begin(), proto.output().end());
  }
}

}  // namespace caffe::from_onnx
