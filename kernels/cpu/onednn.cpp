#include "kernels/cpu/onednn.hpp"

#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <oneapi/dnnl/dnnl.hpp>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "kernels/blas.hpp"

namespace caffe::kernels::cpu {
namespace {

using Description = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
using Problem = OneDnnConvolution::Problem;

constexpr auto kFloat = dnnl::memory::data_type::f32;

const dnnl::engine& Engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

Dims DimsOf(const Shape& shape) { return {shape.begin(), shape.end()}; }

Description ImagesOf(const Shape& shape) {
  using Tag = dnnl::memory::format_tag;
  const Tag tags[] = {Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return {DimsOf(shape), kFloat, tags[shape.rank() - 3]};
}

Shape WeightShape(const Problem& problem) {
  return Shape{problem.y[1], problem.x[1] / problem.geometry.groups}.Append(
      problem.geometry.kernel);
}

// oneDNN gives groups an axis of their own.
Shape GroupedWeightShape(const Problem& problem) {
  const int64_t groups = problem.geometry.groups;
  const Shape shape = WeightShape(problem);
  return groups == 1 ? shape : Shape{groups}.Append(shape.With(0, shape[0] / groups));
}

Description PlainWeights(const Problem& problem) {
  const Shape shape = GroupedWeightShape(problem);
  const Shape strides = Tensor::Borrow(nullptr, shape, ElementType::kFloat32).strides();
  return {DimsOf(shape), kFloat, DimsOf(strides)};
}

// Version 3 dropped the operation descriptor that stood between the arguments and the primitive's.
template <typename Pass, typename... Arguments, typename... Hint>
typename Pass::primitive_desc Describe(const std::tuple<Arguments...>& arguments,
                                       const dnnl::primitive_attr& attributes,
                                       const Hint&... hint) {
#if DNNL_VERSION_MAJOR >= 3
  return std::apply(
      [&](const auto&... each) {
        return typename Pass::primitive_desc(Engine(), each..., hint..., attributes);
      },
      arguments);
#else
  return {std::make_from_tuple<typename Pass::desc>(arguments), attributes, Engine(), hint...};
#endif
}

dnnl::primitive_attr AttributesOf(const Problem& problem) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (problem.negative_slope != 1) {
    dnnl::post_ops relu;
#if DNNL_VERSION_MAJOR >= 3
    relu.append_eltwise(dnnl::algorithm::eltwise_relu, problem.negative_slope, 0);
#else
    relu.append_eltwise(1, dnnl::algorithm::eltwise_relu, problem.negative_slope, 0);
#endif
    attributes.set_post_ops(relu);
  }
  return attributes;
}

dnnl::primitive_desc DescriptionOf(const Problem& problem) {
  const ConvolutionGeometry& geometry = problem.geometry;
  Dims gaps;
  Dims pad_after;
  for (int axis = 0; axis < geometry.kernel.rank(); ++axis) {
    const int64_t reach = (problem.y[axis + 2] - 1) * geometry.stride[axis] + geometry.Span(axis);
    gaps.push_back(geometry.dilation[axis] - 1);
    pad_after.push_back(
        std::max(geometry.pad[axis], reach - problem.x[axis + 2] - geometry.pad[axis]));
  }
  const auto direct = dnnl::algorithm::convolution_direct;
  const Description x = ImagesOf(problem.x);
  const Description y = ImagesOf(problem.y);
  const Description weights(DimsOf(GroupedWeightShape(problem)), kFloat,
                            dnnl::memory::format_tag::any);
  const Description bias =
      problem.has_bias ? Description({problem.y[1]}, kFloat, Dims{1}) : Description();
  const auto window = std::tuple(DimsOf(geometry.stride), gaps, DimsOf(geometry.pad), pad_after);
  const dnnl::primitive_attr attributes = AttributesOf(problem);
  const auto forward = Describe<dnnl::convolution_forward>(
      std::tuple_cat(std::tuple(dnnl::prop_kind::forward_training, direct, x, weights, bias, y),
                     window),
      attributes);
  const auto backward = std::tuple_cat(std::tuple(direct, x, weights, y), window);
  switch (problem.pass) {
    case OneDnnConvolution::kInputGradient:
      return Describe<dnnl::convolution_backward_data>(backward, attributes, forward);
    case OneDnnConvolution::kWeightGradient:
      return Describe<dnnl::convolution_backward_weights>(backward, attributes, forward);
    default:
      return forward;
  }
}

Tensor MemoryFor(const Context& context, const Description& description) {
  return context.Empty({static_cast<int64_t>(description.get_size())}, ElementType::kUint8);
}

// A primitive, and the tensors that it is run on.
class Runnable {
 public:
  struct Argument {
    int role;
    const Tensor& tensor;
  };

  Runnable() = default;
  explicit Runnable(const dnnl::primitive_desc_base& description)
      : description_(description), primitive_(description.get()) {}

  void Run(const Context& context, std::initializer_list<Argument> arguments) {
    const Tensor scratch = MemoryFor(context, description_.scratchpad_desc());
    Bind({DNNL_ARG_SCRATCHPAD, scratch});
    for (const Argument& argument : arguments) {
      Bind(argument);
    }
    JoinThreadPool();
    primitive_.execute(stream_, memories_);
    stream_.wait();
  }

 private:
  void Bind(const Argument& argument) {
    if (!argument.tensor.defined()) {
      return;
    }
    dnnl::memory& memory = memories_[argument.role];
    if (!memory) {
      memory = {description_.query_md(dnnl::query::exec_arg_md, argument.role), Engine(), nullptr};
    }
    memory.set_data_handle(argument.tensor.raw_data());
  }

  dnnl::primitive_desc_base description_;
  dnnl::primitive primitive_;
  dnnl::stream stream_{Engine()};
  std::unordered_map<int, dnnl::memory> memories_;
};

}  // namespace

void OneDnnMatMul(const Context& context, const Tensor& a, const Tensor& b, const Tensor& y) {
  const BlasMatrix left(context, a);
  const BlasMatrix right(context, b);
  JoinThreadPool();
  const dnnl_status_t status =
      dnnl_sgemm(left.transposed ? 'T' : 'N', right.transposed ? 'T' : 'N', y.size(0), y.size(1),
                 a.size(1), 1, left.tensor.data<float>(), left.leading, right.tensor.data<float>(),
                 right.leading, 0, y.data<float>(), y.size(1));
  DOPPIO_REQUIRE(status == dnnl_success, "oneDNN cannot multiply {} by {} (status {}).", a.shape(),
                 b.shape(), static_cast<int>(status));
}

bool Problem::operator==(const Problem& other) const {
  const auto fields = [](const Problem& p) {
    return std::tie(p.pass, p.x, p.y, p.threads, p.has_bias, p.negative_slope, p.geometry.kernel,
                    p.geometry.stride, p.geometry.pad, p.geometry.dilation, p.geometry.groups);
  };
  return fields(*this) == fields(other);
}

struct OneDnnConvolution::Primitive {
  Description packed;
  Runnable convolve;
  Runnable reorder;  // To the packed order; for the weight gradient, from it.
};

OneDnnConvolution::OneDnnConvolution(const Problem& problem) : problem_(problem) {
  if (problem.x.rank() < 3 || problem.x.rank() > 5 || problem.x.count() == 0) {
    return;
  }
  JoinThreadPool();
  try {
    const dnnl::primitive_desc description = DescriptionOf(problem);
    if (std::string_view(description.impl_info_str()).substr(0, 3) == "ref") {
      return;
    }
    const bool unpacks = problem.pass == kWeightGradient;
    const Description packed =
        unpacks ? description.diff_weights_desc(0) : description.weights_desc(0);
    const Description plain = PlainWeights(problem);
    const dnnl::reorder::primitive_desc reorder(Engine(), unpacks ? packed : plain, Engine(),
                                                unpacks ? plain : packed);
    primitive_ =
        std::make_unique<Primitive>(Primitive{packed, Runnable(description), Runnable(reorder)});
  } catch (const dnnl::error&) {
    // It has no code for these sizes.
  }
}

OneDnnConvolution::~OneDnnConvolution() = default;

Tensor OneDnnConvolution::Pack(const Context& context, const Tensor& weights) const {
  Tensor packed = MemoryFor(context, primitive_->packed);
  primitive_->reorder.Run(context, {{DNNL_ARG_FROM, weights}, {DNNL_ARG_TO, packed}});
  return packed;
}

Tensor OneDnnConvolution::Forward(const Context& context, const Tensor& x, const Tensor& packed,
                                  const Tensor& bias) const {
  Tensor y = context.Empty(problem_.y, x.type(), Layout::kChannelsLast);
  primitive_->convolve.Run(
      context,
      {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, y}});
  return y;
}

Tensor OneDnnConvolution::InputGradient(const Context& context, const Tensor& dy,
                                        const Tensor& packed) const {
  Tensor dx = context.Empty(problem_.x, dy.type(), Layout::kChannelsLast);
  primitive_->convolve.Run(
      context, {{DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DIFF_SRC, dx}});
  return dx;
}

Tensor OneDnnConvolution::WeightGradient(const Context& context, const Tensor& x,
                                         const Tensor& dy) const {
  Tensor dw = context.Empty(WeightShape(problem_), x.type());
  const Tensor packed = MemoryFor(context, primitive_->packed);
  primitive_->convolve.Run(
      context, {{DNNL_ARG_SRC, x}, {DNNL_ARG_DIFF_DST, dy}, {DNNL_ARG_DIFF_WEIGHTS, packed}});
  primitive_->reorder.Run(context, {{DNNL_ARG_FROM, packed}, {DNNL_ARG_TO, dw}});
  return dw;
}

}  // namespace caffe::kernels::cpu
