#include "kernels/cpu/convolution/onednn.hpp"

#include <algorithm>
#include <climits>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <oneapi/dnnl/dnnl.hpp>

#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::kernels::cpu {
namespace {

using Description = dnnl::memory::desc;
using Dims = dnnl::memory::dims;

using Pass = ConvolutionCall::Pass;

// All that a primitive is made for.
struct Problem {
  Pass pass;
  ConvolutionGeometry geometry;
  Shape x;
  Shape y;
  int threads = ThreadCount();

  auto Fields() const {
    return std::tie(pass, x, y, threads, geometry.kernel, geometry.stride, geometry.pad,
                    geometry.dilation, geometry.groups);
  }
  bool operator==(const Problem& other) const { return Fields() == other.Fields(); }
};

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
template <typename Primitive, typename... Arguments, typename... Hint>
typename Primitive::primitive_desc Describe(const std::tuple<Arguments...>& arguments,
                                            const dnnl::primitive_attr& attributes,
                                            const Hint&... hint) {
#if DNNL_VERSION_MAJOR >= 3
  return std::apply(
      [&](const auto&... each) {
        return typename Primitive::primitive_desc(Engine(), each..., hint..., attributes);
      },
      arguments);
#else
  return {std::make_from_tuple<typename Primitive::desc>(arguments), attributes, Engine(), hint...};
#endif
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
  const auto window = std::tuple(DimsOf(geometry.stride), gaps, DimsOf(geometry.pad), pad_after);
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  const auto forward = Describe<dnnl::convolution_forward>(
      std::tuple_cat(
          std::tuple(dnnl::prop_kind::forward_training, direct, x, weights, Description(), y),
          window),
      attributes);
  const auto backward = std::tuple_cat(std::tuple(direct, x, weights, y), window);
  switch (problem.pass) {
    case Pass::kInputGradient:
      return Describe<dnnl::convolution_backward_data>(backward, attributes, forward);
    case Pass::kWeightGradient:
      return Describe<dnnl::convolution_backward_weights>(backward, attributes, forward);
    default:
      return forward;
  }
}

// Nothing where oneDNN has no tuned code for the sizes.
std::optional<dnnl::primitive_desc> TunedDescriptionOf(const Problem& problem) {
  if (problem.x.rank() < 3 || problem.x.rank() > 5) {
    return std::nullopt;
  }
  const FixedTeamScope team;
  try {
    const dnnl::primitive_desc description = DescriptionOf(problem);
    const bool tuned = std::string_view(description.impl_info_str()).substr(0, 3) != "ref";
    return tuned ? std::optional(description) : std::nullopt;
  } catch (const dnnl::error&) {
    return std::nullopt;
  }
}

Description PackedWeights(const dnnl::primitive_desc& description, Pass pass) {
  return pass == Pass::kWeightGradient ? description.diff_weights_desc(0)
                                       : description.weights_desc(0);
}

// For the weights' gradient oneDNN sums over all pixels in one float, so it is given a few images
// at a time. 0 if one is too large.
int64_t ImagesAtOnce(const Shape& dy) {
  constexpr int64_t kMostPixels = 1 << 15;
  int64_t images = std::min(dy[0], kMostPixels / dy.count(2));
  while (images > 0 && dy[0] % images != 0) {
    --images;
  }
  return images;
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
    const FixedTeamScope team;
    primitive_.execute(stream_, memories_);
    stream_.wait();
  }

 private:
  void Bind(const Argument& argument) {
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

// One pass of a convolution, and the reordering of its weights.
struct Primitives {
  explicit Primitives(const Problem& problem) {
    const std::optional<dnnl::primitive_desc> description = TunedDescriptionOf(problem);
    if (!description) {
      return;
    }
    const FixedTeamScope team;
    try {
      const bool unpacks = problem.pass == Pass::kWeightGradient;
      const Description plain = PlainWeights(problem);
      packed = PackedWeights(*description, problem.pass);
      convolve = Runnable(*description);
      reorder = Runnable(dnnl::reorder::primitive_desc(Engine(), unpacks ? packed : plain, Engine(),
                                                       unpacks ? plain : packed));
      tuned = true;
    } catch (const dnnl::error&) {
      // It has no code for these sizes.
    }
  }

  bool tuned = false;
  Description packed;
  Runnable convolve;
  Runnable reorder;  // To the packed order; for the weight gradient, from it.
};

Primitives& PrimitivesFor(const Problem& problem, KernelCache* cache) {
  struct Passes {
    explicit Passes(bool /*key*/) {}
    KernelCache each[3];
  };
  return cache->Get<Passes>(true).each[problem.pass].Get<Primitives>(problem);
}

// The two passes that take images and weights to images.
Tensor ApplyWeights(const Context& context, const Problem& problem, const Tensor& images,
                    const Tensor& weights, KernelCache* cache) {
  Primitives& primitives = PrimitivesFor(problem, cache);
  if (!primitives.tuned) {
    return {};
  }
  const bool forward = problem.pass == Pass::kForward;
  const Tensor packed = MemoryFor(context, primitives.packed);
  Tensor result =
      context.Empty(forward ? problem.y : problem.x, images.type(), Layout::kChannelsLast);
  primitives.reorder.Run(context, {{DNNL_ARG_FROM, weights}, {DNNL_ARG_TO, packed}});
  primitives.convolve.Run(context, {{forward ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST, images},
                                    {DNNL_ARG_WEIGHTS, packed},
                                    {forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC, result}});
  return result;
}

}  // namespace

Tensor OneDnnConvolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                      const Tensor& weights, const Shape& y_shape, KernelCache* cache) {
  return ApplyWeights(context, {Pass::kForward, geometry, x.shape(), y_shape}, x, weights, cache);
}

Tensor OneDnnInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                           const Tensor& dy, const Tensor& weights, const Shape& x_shape,
                           KernelCache* cache) {
  return ApplyWeights(context, {Pass::kInputGradient, geometry, x_shape, dy.shape()}, dy, weights,
                      cache);
}

Tensor OneDnnWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy, KernelCache* cache) {
  const int64_t images = ImagesAtOnce(dy.shape());
  if (images == 0) {
    return {};
  }
  const Problem problem = {Pass::kWeightGradient, geometry, x.shape().With(0, images),
                           dy.shape().With(0, images)};
  Primitives& primitives = PrimitivesFor(problem, cache);
  if (!primitives.tuned) {
    return {};
  }
  const Tensor packed = MemoryFor(context, primitives.packed);
  Tensor dw;
  for (int64_t first = 0; first < x.size(0); first += images) {
    const Tensor term = context.Empty(WeightShape(problem), x.type());
    primitives.convolve.Run(context, {{DNNL_ARG_SRC, x.Slice(0, first, images)},
                                      {DNNL_ARG_DIFF_DST, dy.Slice(0, first, images)},
                                      {DNNL_ARG_DIFF_WEIGHTS, packed}});
    primitives.reorder.Run(context, {{DNNL_ARG_FROM, packed}, {DNNL_ARG_TO, term}});
    dw = first == 0 ? term : Add(context, dw, term);
  }
  return dw;
}

std::optional<size_t> OneDnnScratchBytes(const ConvolutionCall& call) {
  // These sizes need not fit in memory, and oneDNN plans its loops in int.
  if (std::max({call.x.count(), call.y.count(), call.WeightShape().count()}) > INT_MAX) {
    return std::nullopt;
  }
  const int64_t images = call.pass == Pass::kWeightGradient ? ImagesAtOnce(call.y) : call.y[0];
  const std::optional<dnnl::primitive_desc> description =
      images == 0 ? std::nullopt
                  : TunedDescriptionOf(
                        {call.pass, call.geometry, call.x.With(0, images), call.y.With(0, images)});
  if (!description) {
    return std::nullopt;
  }
  const size_t packed = PackedWeights(*description, call.pass).get_size();
  const size_t scratchpad = description->scratchpad_desc().get_size();
  // From the second few images on there is their term, and then its sum with the earlier ones.
  const size_t term = images < call.y[0] ? call.WeightShape().count() * sizeof(float) : 0;
  return packed + term + std::max(scratchpad, term);
}

}  // namespace caffe::kernels::cpu
