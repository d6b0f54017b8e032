// A 1 x 1 convolution of gated images. Each thread gates the few pixels that it is about to read.
#include <algorithm>

#include "kernels/cpu/convolution/operands.hpp"
#include "kernels/cpu/convolution/patches.hpp"
#include "kernels/cpu/element_runs.hpp"
#include "kernels/cpu/finished_result.hpp"
#include "kernels/cpu/product/narrow_words.hpp"
#include "kernels/cpu/product/product_worker.hpp"
#include "kernels/cpu/storage.hpp"
#include "kernels/cpu/task_queue.hpp"
#include "kernels/tiled.hpp"

namespace caffe::kernels::cpu {
namespace {

// Some pixels of the gated images, as the left factor of the product.
class GatedPixels {
 public:
  // x has no gaps, and the gate is plain.
  GatedPixels(const Context& context, const Tensor& x, const Tensor& gate, const Rounding& rounding)
      : x_(x),
        gate_(gate),
        rounding_(rounding),
        channels_(x.size(1)),
        words_(context.Empty(WordsShape(channels_ / NumbersPerWord(rounding.type)),
                             ElementType::kFloat32)),
        matrix_{words_.data<float>(), {words_.size(0), words_.size(1)}, {words_.size(1), 1}} {
    Axes(kMostSums / kLineFloats, channels_).Offsets(0, kMostSums / kLineFloats, offsets_);
  }

  const MatrixView& matrix() const { return matrix_; }
  int64_t most() const { return words_.size(0); }

  // Makes these pixels of the batch the first rows of the matrix.
  void Hold(Span pixels) {
    if (pixels.begin == held_.begin && pixels.end == held_.end) {
      return;
    }
    held_ = pixels;
    const int64_t per_image = x_.shape().count(2);
    for (int64_t pixel = pixels.begin; pixel < pixels.end;) {
      const int64_t image = pixel / per_image;
      const int64_t end =
          std::min({pixel + kMostSums / channels_, (image + 1) * per_image, pixels.end});
      Gate({pixel, end}, image);
      pixel = end;
    }
  }

 private:
  // Enough rows that the weights are read seldom, and otherwise few enough for the nearest cache.
  static Shape WordsShape(int64_t words) {
    return {std::clamp<int64_t>(4096 / words, 96, kBlockRows), words};
  }

  void Gate(Span pixels, int64_t image) const {
    const int64_t first = pixels.begin * channels_;
    alignas(64) float widened[kMostSums + kWidestVector];
    if (IsNarrow(x_)) {
      WidenRows(x_.data<BFloat16>() + first, {1, 0, pixels.size() * channels_, 1}, widened);
    }
    const Finish finish = {rounding_.narrows() ? nullptr : matrix_.data,
                           rounding_.narrows() ? matrix_.data : nullptr, rounding_,
                           gate_.data<float>() + image * channels_};
    FinishSums(finish.At(0, first - held_.begin * channels_),
               {IsNarrow(x_) ? widened : x_.data<float>() + first, channels_, pixels.size(),
                channels_, offsets_});
  }

  const Tensor& x_;
  const Tensor& gate_;
  Rounding rounding_;
  int64_t channels_;
  Tensor words_;
  MatrixView matrix_;
  Span held_ = {};
  int64_t offsets_[kMostSums / kLineFloats];
};

Tensor ConvolveGated(const Context& context, const Tensor& any_x, const Tensor& any_gate,
                     const ConvolutionStep& convolution) {
  const Filters& filters = convolution.filters;
  const int64_t channels = any_x.size(1);
  if (any_x.type() == ElementType::kFloat64 || any_x.count() == 0 || filters.shape()[0] == 0 ||
      channels < kLineFloats || channels > kMostSums ||
      channels % QuantizedWeights::kBytesPerWord != 0) {
    return kernels::ConvolveGated.Reference(context, any_x, any_gate, convolution);
  }
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor gate = context.Plain(any_gate);
  const Algorithm algorithm = ForwardAlgorithm(context, convolution.geometry, x.shape(), filters);
  KernelLog::NoteAlgorithm(NameOf(algorithm));
  const Rounding rounding = FactorRounding(algorithm, filters);
  const Tensor w =
      FilterWords(context, 1, filters, rounding.type).Packed(context.allocator).Of(0).weights;
  const RightFactor right = {FilterMatrix(w, true), WordsOf(rounding.type), true};
  const FinishedResult result(context, x.shape().With(1, w.size(0)), filters, convolution.epilogue);
  const Axes pixels = PixelAxes(result.tensor());
  const Tasks tasks({nullptr, pixels, {w.size(1), 1}}, right, Order::kFixed);
  TaskQueue queue(tasks.threads(), tasks.count());
  ParallelParts(tasks.threads(), tasks.threads(), [&](int thread, int64_t, int64_t) {
    GatedPixels gated(context, x, gate, rounding);
    ProductWorker worker(context, gated.matrix(), nullptr, right, tasks);
    queue.Work(thread, [&](int64_t index) {
      const Task task = tasks.At(index);
      task.rows.ForPieces(gated.most(), 1, [&](Span some) {
        gated.Hold(some);
        worker.Run({{0, some.size()}, task.columns, task.depth, 0},
                   some.end == task.rows.end ? tasks.At(index + 1) : Task(),
                   {result.finish().From(task.columns.begin), pixels, some.begin});
      });
    });
  });
  return result.tensor();
}

DOPPIO_TUNED_KERNEL(kCpu, ConvolveGated);

}  // namespace
}  // namespace caffe::kernels::cpu
