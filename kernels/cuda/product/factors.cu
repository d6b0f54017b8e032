#include "kernels/cuda/product/factors.hpp"
#include "kernels/cuda/stored.hpp"

namespace caffe::kernels::cuda {
namespace {

// Rounds several stacks of matrices to bfloat16, whose rows it pads with zeros to the 16 bytes that
// tensor cores read. A thread writes that many.
class FactorRounder {
 public:
  static constexpr int kWidth = 8;

  // Returns the rounded `stack`, which holds nothing until this has been launched.
  Tensor Add(const Context& context, const Tensor& stack) {
    const Shape& strides = stack.strides();
    const int64_t packs = (stack.size(2) + kWidth - 1) / kWidth;
    const Tensor padded =
        context.Empty(stack.shape().With(2, packs * kWidth), ElementType::kBFloat16);
    const bool aligned = strides[2] == 1 && strides[1] % 4 == 0 && strides[0] % 4 == 0 &&
                         FillsPacks<float>(4, {&stack});
    jobs_[job_count_++] = {Elements<float>(context, stack),
                           Packs<BFloat16, kWidth>(context, padded),
                           padded.count() / kWidth,
                           stack.size(1),
                           stack.size(2),
                           packs,
                           {strides[0], strides[1], strides[2]},
                           aligned};
    threads_ += padded.count() / kWidth;
    return padded.Slice(2, 0, stack.size(2));
  }

  int64_t threads() const { return threads_; }

  DOPPIO_PORTABLE void operator()(int64_t i) const {
    int index = 0;
    for (; i >= jobs_[index].threads; ++index) {
      i -= jobs_[index].threads;
    }
    const Job& job = jobs_[index];
    const int64_t row = i / job.packs;
    const int64_t column = (i - row * job.packs) * kWidth;
    const int64_t matrix = row / job.rows;
    const float* const from = job.from + matrix * job.strides[0] +
                              (row - matrix * job.rows) * job.strides[1] + column * job.strides[2];
    Pack<float, kWidth> values;
    if (job.aligned && column + kWidth <= job.columns) {
      const auto* const halves = reinterpret_cast<const Pack<float, 4>*>(from);
      const Pack<float, 4> low = halves[0];
      const Pack<float, 4> high = halves[1];
      for (int lane = 0; lane < 4; ++lane) {
        values[lane] = low[lane];
        values[4 + lane] = high[lane];
      }
    } else {
      for (int lane = 0; lane < kWidth; ++lane) {
        values[lane] = column + lane < job.columns ? from[lane * job.strides[2]] : 0;
      }
    }
    job.to[i] = RoundTo<BFloat16, kWidth>(values);
  }

 private:
  struct Job {
    const float* from;
    Pack<BFloat16, kWidth>* to;
    int64_t threads;
    int64_t rows;
    int64_t columns;
    int64_t packs;  // In a row.
    int64_t strides[3];
    bool aligned;  // Whether each row is adjacent elements, from a multiple of 16 bytes.
  };

  Job jobs_[std::tuple_size_v<BlasFactors>] = {};
  int job_count_ = 0;
  int64_t threads_ = 0;
};

// Stored by rows or by columns as `matrices` are. A matrix that repeats is rounded once.
Tensor RoundedBy(FactorRounder* rounder, const Context& context, const Tensor& matrices) {
  const bool transposed = !IsRowMajor(matrices) && IsRowMajor(matrices.Transposed());
  const Tensor stored = transposed ? matrices.Transposed() : matrices;
  const Tensor distinct = stored.strides()[0] == 0 ? stored.Slice(0, 0, 1) : stored;
  const Tensor all = rounder->Add(context, distinct).Broadcast(stored.shape());
  return transposed ? all.Transposed() : all;
}

}  // namespace

bool IsRowMajor(const Tensor& matrices) {
  const Shape& strides = matrices.strides();
  return strides[0] >= 0 && (matrices.size(2) == 1 || strides[2] == 1) &&
         (matrices.size(1) == 1 || strides[1] >= matrices.size(2));
}

bool RoundsFactors(const Context& context) {
  return context.bfloat16 && GpuOf(context).multiplies_bfloat16();
}

// cuBLAS reaches the rate of bfloat16 only on factors of that type.
BlasFactors AsFactors(const Context& context, BlasFactors factors) {
  const bool narrow = RoundsFactors(context) ||
                      std::any_of(factors.begin(), factors.end(), [](const Tensor& factor) {
                        return factor.type() == ElementType::kBFloat16;
                      });
  const BlasFactors given = factors;  // They outlive the launch.
  FactorRounder rounder;
  for (Tensor& factor : factors) {
    if (!factor.defined()) {
      continue;
    }
    if (narrow && factor.type() == ElementType::kFloat32) {
      factor = RoundedBy(&rounder, context, factor);
    } else if (!IsRowMajor(factor) && !IsRowMajor(factor.Transposed())) {
      factor = context.Plain(factor);
    }
  }
  ForEach(context, rounder.threads(), rounder);
  return factors;
}

}  // namespace caffe::kernels::cuda
