// Convolution by the GPU's library where that takes it, and else as a product of patches.
#include "kernels/convolution.hpp"
#include "kernels/cuda/finish.hpp"
#include "kernels/cuda/patches.hpp"
#include "kernels/cuda/product/products.hpp"
#include "kernels/gemm.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

// A channels-last tensor as one matrix for each group: a row for each pixel.
Tensor PixelsByGroup(const Tensor& y, int64_t groups) {
  const int64_t depth = y.size(1) / groups;
  return y.Strided({groups, y.count() / y.size(1), depth}, {depth, y.size(1), 1});
}

// The same for patches, with a row for each output position.
Tensor PatchesByGroup(const Tensor& patches) {
  const Shape& shape = patches.shape();
  return patches.Reshape({shape.count(0, 2), shape[2], shape.count(3)}).SwapAxes(0, 1);
}

// The same for channels-last weights, with a row for each filter.
Tensor FiltersByGroup(const Tensor& weights, int64_t groups) {
  const int64_t filters = weights.size(0) / groups;
  const int64_t length = weights.shape().count(1);
  return weights.Strided({groups, filters, length}, {filters * length, length, 1});
}

// Takes as many images at a time as keeps their patches within a bound.
void ConvolveByPatches(const Context& context, const ConvolutionPass& pass) {
  constexpr int64_t kMostPatchElements = int64_t{1} << 26;
  const ConvolutionGeometry& geometry = pass.geometry;
  const Tensor filters = FiltersByGroup(pass.weights, geometry.groups);
  const int64_t each = PatchesShape(geometry, pass.x.shape()).count(1);
  const int64_t most = std::max<int64_t>(kMostPatchElements / each, 1);
  for (int64_t first = 0; first < pass.x.batch(); first += most) {
    const int64_t count = std::min(most, pass.x.batch() - first);
    const Tensor x = pass.x.Slice(0, first, count);
    const Tensor y = PixelsByGroup(pass.y.Slice(0, first, count), geometry.groups);
    if (pass.result == ConvolutionPass::kInputGradient) {
      const Tensor patches = context.Empty(PatchesShape(geometry, x.shape()), ValueTypeOf(x));
      MultiplyInto(context, y, filters, PatchesByGroup(patches));
      AddUpPatches(context, geometry, patches, x);
    } else if (const Tensor patches = PatchesByGroup(PatchesOf(context, geometry, x));
               pass.result == ConvolutionPass::kOutput) {
      MultiplyInto(context, patches, filters.Transposed(), y);
    } else {
      MultiplyInto(context, y.Transposed(), patches, filters, /*accumulate=*/first > 0);
    }
  }
}

// Whether each patch is one pixel, and each pixel one patch.
bool IsPointwise(const ConvolutionGeometry& geometry) {
  return geometry.kernel.count() == 1 && geometry.stride.count() == 1 && !geometry.IsPadded();
}

void ConvolvePointwise(const Context& context, const ConvolutionPass& pass) {
  const Tensor x = PixelsByGroup(pass.x, pass.geometry.groups);
  const Tensor filters = FiltersByGroup(pass.weights, pass.geometry.groups);
  const Tensor y = PixelsByGroup(pass.y, pass.geometry.groups);
  if (pass.result == ConvolutionPass::kOutput) {
    MultiplyInto(context, x, filters.Transposed(), y);
  } else if (pass.result == ConvolutionPass::kInputGradient) {
    MultiplyInto(context, y, filters, x);
  } else {
    MultiplyInto(context, y.Transposed(), x, filters);
  }
}

Tensor& ResultOf(ConvolutionPass& pass) {
  if (pass.result == ConvolutionPass::kOutput) {
    return pass.y;
  }
  return pass.result == ConvolutionPass::kInputGradient ? pass.x : pass.weights;
}

// The pass with its operands channels-last and of `type`, and with room for a result of `shape`.
ConvolutionPass PassIn(const Context& context, ConvolutionPass pass, ElementType type,
                       const Shape& shape) {
  for (Tensor* tensor : {&pass.x, &pass.weights, &pass.y}) {
    const Tensor given = *tensor;
    if (!given.defined()) {
      *tensor = context.Empty(shape, type, Layout::kChannelsLast);
    } else if (given.type() != type || !given.Is(Layout::kChannelsLast)) {
      *tensor = context.Empty(given.shape(), type, Layout::kChannelsLast);
      tensor->CopyFrom(given);
    }
  }
  return pass;
}

// Has the library apply `epilogue` too, if that is a bias and a ReLU, and takes those out of it.
// False if nothing was done. A result with a destination needs a pass anyway, to get there.
bool ConvolveWithRelu(const Context& context, ConvolutionPass pass, Epilogue* epilogue) {
  const Elementwise& f = epilogue->activation;
  if (f.kind != Elementwise::kRelu || f.a != 0 || !epilogue->affine.shift.defined() ||
      epilogue->affine.scale.defined() || epilogue->addend.defined() ||
      epilogue->destination.defined()) {
    return false;
  }
  pass.bias_before_relu = kernels::StoredAs(context, epilogue->affine.shift, pass.y.type());
  if (!GpuOf(context).Convolve(pass)) {
    return false;
  }
  epilogue->affine = {};
  epilogue->activation = Elementwise();
  return true;
}

// Works out the one of x, weights and y that is undefined, which has `shape`. It comes in bfloat16
// if the factors are rounded to that, and the caller `narrows` it anyway or the library gives no
// other. What it does of an output's `epilogue`, it takes out of that.
Tensor RunPass(const Context& context, ConvolutionPass::Result which,
               const ConvolutionGeometry& geometry, const Tensor& x, const Tensor& weights,
               const Tensor& y, const Shape& shape, bool narrows, Epilogue* epilogue = nullptr) {
  const ElementType wide = ValueTypeOf(x.defined() ? x : y);
  if (shape.count() == 0 || (x.defined() && x.count() == 0) || (y.defined() && y.count() == 0)) {
    return context.Zeros(shape, wide, Layout::kChannelsLast);
  }
  const Rounding rounding = RoundingOf(context, wide);
  ConvolutionPass pass =
      PassIn(context, {which, geometry, rounding, x, weights, y},
             rounding == Rounding::kBfloat16 ? ElementType::kBFloat16 : wide, shape);
  Tensor& result = ResultOf(pass);
  if (!pass.PrefersBlas() && epilogue != nullptr && ConvolveWithRelu(context, pass, epilogue)) {
    KernelLog::NoteAlgorithm("cuDNN, with bias and ReLU");
    return result;
  }
  if (!pass.PrefersBlas() && GpuOf(context).Convolve(pass)) {
    KernelLog::NoteAlgorithm("cuDNN");
    return result;
  }
  if (IsHeldNarrow(result) && !narrows) {
    result = context.Empty(shape, wide, Layout::kChannelsLast);
  }
  if (IsPointwise(geometry)) {
    KernelLog::NoteAlgorithm("pointwise");
    ConvolvePointwise(context, pass);
  } else {
    KernelLog::NoteAlgorithm("patches");
    ConvolveByPatches(context, pass);
  }
  return result;
}

// Whether cuBLAS should take a pointwise convolution as a fully connected layer. It adds a residual
// as it stores the result, which after cuDNN takes a pass.
bool SuitsGemm(const ConvolutionGeometry& geometry, const Tensor& x, const Epilogue& epilogue) {
  return IsPointwise(geometry) && geometry.groups == 1 && x.count() > 0 &&
         epilogue.addend.defined() && !epilogue.destination.defined() &&
         epilogue.activation.kind == Elementwise::kIdentity;
}

// filters: (outputs, inputs).
Tensor ConvolveAsGemm(const Context& context, const Tensor& x, const Tensor& filters,
                      Epilogue epilogue) {
  const auto pixels = [&](const Tensor& images) {
    return context.ChannelsLast(images).Strided({images.count() / images.size(1), images.size(1)},
                                                {images.size(1), 1});
  };
  epilogue.addend = epilogue.addend.defined() ? pixels(epilogue.addend) : Tensor();
  KernelLog::NoteAlgorithm("pointwise");
  const Tensor y = context.Plain(kernels::Gemm(context, pixels(x), {filters, Tensor()}, epilogue));
  const Shape shape = x.shape().With(1, y.size(1));
  return y.Strided(shape,
                   Tensor::Borrow(nullptr, shape, y.type(), Layout::kChannelsLast).strides());
}

Tensor AsMatrix(const Tensor& pointwise_filters) {
  return pointwise_filters.Strided(pointwise_filters.shape().Sub(0, 2),
                                   pointwise_filters.strides().Sub(0, 2));
}

template <typename T>
Tensor Convolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                const Filters& filters, const Epilogue& epilogue) {
  const Tensor weights =
      filters.prepared != nullptr ? context.Here(filters.prepared->Restore()) : filters.weights;
  Shape shape = {x.size(0), weights.size(0)};
  shape.Append(geometry.OutputSize(x.shape().Sub(2)));
  Epilogue finish = epilogue;
  finish.affine = Compose(context, {Tensor(), filters.bias}, epilogue.affine);
  if (SuitsGemm(geometry, x, finish)) {
    return ConvolveAsGemm(context, x, AsMatrix(weights), finish);
  }
  const Tensor y = RunPass(context, ConvolutionPass::kOutput, geometry, x, weights, Tensor(), shape,
                           epilogue.rounding.narrows(), &finish);
  return FinishedProduct<T>(context, y, finish);
}

template <typename T>
Tensor ConvolveInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                             const Tensor& dy, const Tensor& weights, const Shape& x_shape,
                             const Epilogue& epilogue) {
  if (SuitsGemm(geometry, dy, epilogue)) {
    return ConvolveAsGemm(context, dy, AsMatrix(weights).Transposed(), epilogue);
  }
  return FinishedProduct<T>(context,
                            RunPass(context, ConvolutionPass::kInputGradient, geometry, Tensor(),
                                    weights, dy, x_shape, epilogue.rounding.narrows()),
                            epilogue);
}

Tensor ConvolveWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                              const Tensor& x, const Tensor& dy) {
  const Shape shape = Shape{dy.size(1), x.size(1) / geometry.groups}.Append(geometry.kernel);
  return kernels::StoredAs(context,
                           RunPass(context, ConvolutionPass::kWeightGradient, geometry, x, Tensor(),
                                   dy, shape, /*narrows=*/false),
                           ValueTypeOf(x));
}

// The libraries choose their algorithms, and with them their workspace, only when they run.
size_t ConvolutionScratchBytes(const Context& /*context*/, const ConvolutionCall& /*call*/) {
  return 0;
}

}  // namespace

DOPPIO_CUDA_KERNEL(Convolve);
DOPPIO_CUDA_BY_REFERENCE(PrepareFilters);
DOPPIO_CUDA_BY_REFERENCE(FactorType);
DOPPIO_CUDA_KERNEL(ConvolveInputGradient);
DOPPIO_TUNED_KERNEL(kCuda, ConvolveWeightGradient);
DOPPIO_TUNED_KERNEL(kCuda, ConvolutionScratchBytes);

}  // namespace caffe::kernels::cuda
