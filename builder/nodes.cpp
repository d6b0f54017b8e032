#include "builder/nodes.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "io/prototxt.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe::builder {
namespace {

AnyLayer Flowing(Node::Flow flow, AnyLayer node) {
  node.flow = flow;
  return node;
}

AnyLayer InPlace(const std::string& type, const std::string& options = "") {
  return Flowing(Node::Flow::kInPlace, AnyLayer(type, options));
}

AnyLayer Comparison(const std::string& type, const std::string& other) {
  return Flowing(Node::Flow::kAside, AnyLayer(type).With(other));
}

void SetDims(const Shape& shape, BlobShape* stored) {
  stored->mutable_dim()->Assign(shape.begin(), shape.end());
}

// The schema's sizes have no sign, and would turn a negative one into a huge one.
uint32_t Unsigned(const char* option, int value) {
  DOPPIO_REQUIRE(value >= 0, "{} is {}, but cannot be negative.", option, value);
  return value;
}

void SetSizes(const char* option, Size2d size, google::protobuf::RepeatedField<uint32_t>* field) {
  field->Clear();
  field->Add(Unsigned(option, size.height));
  if (size.width != size.height) {
    field->Add(Unsigned(option, size.width));
  }
}

// Pooling spells a square one way, and any other size another.
std::string PoolingOption(const char* square, const char* name, Size2d size) {
  const uint32_t height = Unsigned(name, size.height);
  const uint32_t width = Unsigned(name, size.width);
  return height == width
             ? fmt::format("pooling_param {{ {}: {} }}", square, height)
             : fmt::format("pooling_param {{ {0}_h: {1} {0}_w: {2} }}", name, height, width);
}

}  // namespace

void MergeOptions(const std::string& prototxt, LayerParameter* param) {
  LayerParameter options;
  ParsePrototxt(prototxt, &options, fmt::format("the options of a {} layer", param->type()));
  param->MergeFrom(options);
}

AnyLayer::AnyLayer(const std::string& type, const std::string& options) {
  param.set_type(type);
  if (!options.empty()) {
    MergeOptions(options, &param);
  }
}

AnyLayer AnyLayer::Of(const std::vector<Graph>& sources) const {
  AnyLayer node = *this;
  node.branches = sources;
  return node;
}

Convolution::Convolution(int outputs, Size2d kernel) {
  param.set_type("Convolution");
  ConvolutionParameter& options = *param.mutable_convolution_param();
  options.set_num_output(Unsigned("the number of outputs", outputs));
  SetSizes("the kernel's size", kernel, options.mutable_kernel_size());
  *options.mutable_weight_filler() = Xavier().filler;
}

Convolution Convolution::Stride(Size2d stride) const {
  Convolution node = *this;
  SetSizes("the stride", stride, node.param.mutable_convolution_param()->mutable_stride());
  return node;
}

Convolution Convolution::Pad(Size2d pad) const {
  Convolution node = *this;
  SetSizes("the padding", pad, node.param.mutable_convolution_param()->mutable_pad());
  return node;
}

Convolution Convolution::Dilation(Size2d dilation) const {
  Convolution node = *this;
  SetSizes("the dilation", dilation, node.param.mutable_convolution_param()->mutable_dilation());
  return node;
}

Convolution Convolution::Groups(int groups) const {
  Convolution node = *this;
  node.param.mutable_convolution_param()->set_group(Unsigned("the number of groups", groups));
  return node;
}

Convolution Convolution::NoBias() const {
  return Options("convolution_param { bias_term: false }");
}

Convolution Deconvolution(int outputs, Size2d kernel) {
  Convolution node(outputs, kernel);
  node.param.set_type("Deconvolution");
  return node;
}

InnerProduct::InnerProduct(int outputs) {
  param.set_type("InnerProduct");
  InnerProductParameter& options = *param.mutable_inner_product_param();
  options.set_num_output(Unsigned("the number of outputs", outputs));
  *options.mutable_weight_filler() = Xavier().filler;
}

InnerProduct InnerProduct::NoBias() const {
  return Options("inner_product_param { bias_term: false }");
}

Pooling::Pooling(PoolingParameter::PoolMethod method, Size2d kernel, Size2d stride) {
  param.set_type("Pooling");
  param.mutable_pooling_param()->set_pool(method);
  MergeOptions(PoolingOption("kernel_size", "kernel", kernel), &param);
  MergeOptions(PoolingOption("stride", "stride", stride), &param);
}

Pooling Pooling::Pad(Size2d pad) const { return Options(PoolingOption("pad", "pad", pad)); }

Pooling Pooling::RoundDown() const { return Options("pooling_param { round_mode: FLOOR }"); }

Pooling MaxPool(Size2d kernel, Size2d stride) { return {PoolingParameter::MAX, kernel, stride}; }

Pooling AveragePool(Size2d kernel, Size2d stride) {
  return {PoolingParameter::AVE, kernel, stride};
}

AnyLayer GlobalMaxPool() {
  return AnyLayer("Pooling", "pooling_param { pool: MAX global_pooling: true }");
}

AnyLayer GlobalAveragePool() {
  return AnyLayer("Pooling", "pooling_param { pool: AVE global_pooling: true }");
}

AnyLayer Input(const Shape& shape) { return Input("data", shape); }

AnyLayer Input(const std::string& name, const Shape& shape) {
  AnyLayer node = AnyLayer("Input").Named(name);
  SetDims(shape, node.param.mutable_input_param()->add_shape());
  return node;
}

AnyLayer Input(const std::string& name, const Shape& shape, ElementType type) {
  AnyLayer node = Input(name, shape);
  node.param.mutable_input_param()->add_dtype(ToTypeProto(type));
  return node;
}

Node From(const std::string& blob) { return Flowing(Node::Flow::kJump, AnyLayer("").With(blob)); }

AnyLayer Relu(float negative_slope) {
  AnyLayer node = InPlace("ReLU");
  if (negative_slope != 0) {
    node.param.mutable_relu_param()->set_negative_slope(negative_slope);
  }
  return node;
}

AnyLayer PRelu() { return InPlace("PReLU", "prelu_param {}"); }

AnyLayer Elu(float alpha) {
  return InPlace("ELU", fmt::format("elu_param {{ alpha: {} }}", alpha));
}

AnyLayer Sigmoid() { return InPlace("Sigmoid"); }

AnyLayer Tanh() { return InPlace("TanH"); }

AnyLayer Dropout(float ratio) {
  return InPlace("Dropout", fmt::format("dropout_param {{ dropout_ratio: {} }}", ratio));
}

AnyLayer BatchNorm(float epsilon) {
  return InPlace("BatchNorm", fmt::format("batch_norm_param {{ eps: {} }}", epsilon));
}

AnyLayer Scale() { return InPlace("Scale", "scale_param { bias_term: true }"); }

AnyLayer Lrn(int size, float alpha, float beta) {
  return AnyLayer("LRN", fmt::format("lrn_param {{ local_size: {} alpha: {} beta: {} }}",
                                     Unsigned("the size", size), alpha, beta));
}

AnyLayer Softmax(int axis) {
  return AnyLayer("Softmax", fmt::format("softmax_param {{ axis: {} }}", axis));
}

AnyLayer Embed(int vocabulary, int outputs) {
  AnyLayer node("Embed");
  EmbedParameter& options = *node.param.mutable_embed_param();
  options.set_input_dim(Unsigned("the vocabulary's size", vocabulary));
  options.set_num_output(Unsigned("the number of outputs", outputs));
  options.set_bias_term(false);
  *options.mutable_weight_filler() = Gaussian(1).filler;
  return node;
}

AnyLayer Flatten(int axis) {
  return AnyLayer("Flatten", fmt::format("flatten_param {{ axis: {} }}", axis));
}

AnyLayer Reshape(const Shape& shape) {
  AnyLayer node("Reshape");
  SetDims(shape, node.param.mutable_reshape_param()->mutable_shape());
  return node;
}

AnyLayer Expand(const Shape& shape) {
  AnyLayer node("Expand");
  SetDims(shape, node.param.mutable_expand_param()->mutable_shape());
  return node;
}

AnyLayer Concat(const std::vector<Graph>& branches, int axis) {
  return AnyLayer("Concat", fmt::format("concat_param {{ axis: {} }}", axis)).Of(branches);
}

AnyLayer Eltwise(EltwiseParameter::EltwiseOp operation, const std::vector<Graph>& branches) {
  AnyLayer node = AnyLayer("Eltwise").Of(branches);
  node.param.mutable_eltwise_param()->set_operation(operation);
  return node;
}

AnyLayer SoftmaxLoss(const std::string& labels) { return Comparison("SoftmaxWithLoss", labels); }

AnyLayer EuclideanLoss(const std::string& targets) { return Comparison("EuclideanLoss", targets); }

AnyLayer Accuracy(const std::string& labels, int top_k) {
  AnyLayer node = Comparison("Accuracy", labels);
  node.param.mutable_accuracy_param()->set_top_k(Unsigned("top_k", top_k));
  return node;
}

}  // namespace caffe::builder
