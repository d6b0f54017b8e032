// Chooses the form of attention, and gives it tensors of its type.
#include "kernels/cuda/attention/head_matrices.hpp"
#include "kernels/cuda/attention/tiled.hpp"
#include "kernels/cuda/held.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

// Whether the tiled kernels take these. The reference takes double, and empty tensors.
bool HasAttentionTiles(const Shape& queries, const Shape& values, ElementType type) {
  const auto fits = [](int64_t size) { return size > 0 && size < 1 << 30; };
  return type != ElementType::kFloat64 && std::all_of(queries.begin(), queries.end(), fits) &&
         std::all_of(values.begin(), values.end(), fits);
}

// Runs attention, or its gradient, in the type that suits its inputs.
class AttentionRun {
 public:
  AttentionRun(const Context& context, const AttentionInputs& x)
      : context_(context),
        x_(x),
        tiled_(HasAttentionTiles(x.queries.shape(), x.values.shape(), x.queries.type())),
        type_(tiled_ && SuitsTensorCores() ? ElementType::kBFloat16 : ValueTypeOf(x.queries)) {
    for (Tensor* const heads : {&x_.queries, &x_.keys, &x_.values}) {
      *heads = Readable(*heads);
    }
  }

  Tensor Forward() const {
    if (!tiled_) {
      return kernels::Attend.Reference(context_, x_);
    }
    const Tensor y = EmptyResult();
    (narrow() ? AttendInBfloat16 : AttendInFloat32)(context_, x_, y);
    return AsRequested(y);
  }

  AttentionGradients Backward(const Tensor& any_dy, bool of_scores) {
    const Tensor dy = Readable(any_dy);
    if (!tiled_) {
      return kernels::AttendGradient.Reference(context_, x_, dy, of_scores);
    }
    AttentionGradients gradients = EmptyAttentionGradients(context_, x_, type_);
    if (of_scores) {
      gradients.scores =
          context_.Zeros(x_.queries.shape().With(3, x_.keys.size(2)), ElementType::kFloat32);
    }
    if (narrow()) {
      RecallForwardPass();
    }
    (narrow() ? AttendGradientInBfloat16 : AttendGradientInFloat32)(context_, x_, dy, gradients);
    return {AsRequested(gradients.queries), AsRequested(gradients.keys),
            AsRequested(gradients.values), gradients.scores};
  }

 private:
  bool SuitsTensorCores() const {
    const auto suits = [](const Tensor& heads) {
      return heads.size(3) % kNarrowWidth == 0 && heads.size(3) <= kWidestNarrowHead;
    };
    return context_.bfloat16 && GpuOf(context_).multiplies_bfloat16() && suits(x_.queries) &&
           suits(x_.values);
  }

  bool narrow() const { return type_ == ElementType::kBFloat16; }

  Tensor EmptyResult() const {
    return EmptyByPosition(context_, x_.queries.shape().With(3, x_.values.size(3)), type_);
  }

  Tensor CopiedAs(const Tensor& heads, ElementType type) const {
    Tensor copy = EmptyByPosition(context_, heads.shape(), type);
    copy.SwapAxes(1, 2).CopyFrom(heads.SwapAxes(1, 2));
    return copy;
  }

  Tensor Readable(const Tensor& heads) const {
    const bool fits = heads.type() == type_ && (!narrow() || HeadsFillPacks(heads));
    return fits ? heads : CopiedAs(heads, type_);
  }

  Tensor AsRequested(const Tensor& heads) const {
    const ElementType type = x_.narrows ? ElementType::kBFloat16 : ElementType::kFloat32;
    return heads.type() == type ? heads : CopiedAs(heads, type);
  }

  void RecallForwardPass() {
    if (x_.result.defined() && x_.statistics.defined()) {
      x_.result = Readable(x_.result);
      return;
    }
    x_.statistics = context_.Empty(x_.queries.shape().With(3, 2), ElementType::kFloat32);
    x_.result = EmptyResult();
    AttendInBfloat16(context_, x_, x_.result);
  }

  const Context& context_;
  AttentionInputs x_;
  bool tiled_;
  ElementType type_;
};

Tensor Attend(const Context& context, const AttentionInputs& x) {
  return AttentionRun(context, x).Forward();
}

AttentionGradients AttendGradient(const Context& context, const AttentionInputs& x,
                                  const Tensor& dy, bool of_scores) {
  return AttentionRun(context, x).Backward(dy, of_scores);
}

size_t AttendScratchBytes(const Context& context, const Shape& queries, const Shape& values,
                          ElementType type, bool gradient) {
  if (!HasAttentionTiles(queries, values, type)) {
    return kernels::AttendScratchBytes.Reference(context, queries, values, type, gradient);
  }
  return gradient ? queries.count(0, 3) * kBytesOfAQuery : 0;
}

}  // namespace

DOPPIO_TUNED_KERNEL(kCuda, Attend);
DOPPIO_TUNED_KERNEL(kCuda, AttendGradient);
DOPPIO_TUNED_KERNEL(kCuda, AttendScratchBytes);

}  // namespace caffe::kernels::cuda
