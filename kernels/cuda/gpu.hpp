// What the kernels of this folder need of a GPU. runtime/ provides it through CUDA. Tests without a
// GPU provide it by running the same kernels on the host.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>

#include "base/device.hpp"
#include "kernels/context.hpp"
#include "kernels/convolution.hpp"

namespace caffe::kernels::cuda {

// What the factors of a product of floats may be rounded to.
enum class Rounding { kNone, kTensorFloat32, kBfloat16 };

// c = a b, or c += a b, for each of `batch` products, as BLAS takes it: column-major.
struct Product {
  struct Matrix {
    void* first;
    int leading;
    int64_t batch_stride;
    bool transposed;  // Never for c.
  };

  // What else the launch does, with `vector`.
  enum Extra {
    kNothing,
    kBias,         // Adds one number to each row.
    kGelu,         // Applies Elementwise::kGeluTanh, perhaps with a tanh that is good to 11 bits.
    kBiasAndGelu,  //
  };

  ElementType type;         // Of c and `vector`. Sums are taken in float32 at least.
  ElementType factor_type;  // Of a and b: the same, or bfloat16 where c is float32.
  Rounding rounding;
  int rows;  // Of c.
  int columns;
  int depth;
  int batch;
  Matrix a;
  Matrix b;
  Matrix c;
  bool accumulate;
  const void* addend = nullptr;  // What `accumulate` adds in place of c. It is laid out as c is.
  Extra extra = kNothing;
  void* vector = nullptr;
};

// One of the three passes of a convolution. The tensors are channels-last and of one type. The
// pass writes one of them, and reads the other two.
struct ConvolutionPass {
  enum Result { kOutput, kInputGradient, kWeightGradient };

  Result result;
  ConvolutionGeometry geometry;
  Rounding rounding;
  Tensor x;
  Tensor weights;
  Tensor y;
  // If defined, the output is ReLU(the convolution + this), which is (K), plain and of the same
  // type.
  Tensor bias_before_relu = Tensor();

  // Whether it is a product of the pixels and the filters that cuBLAS should take. cuDNN's engines
  // that do not round would transpose the images first, and the result afterwards.
  bool PrefersBlas() const {
    return rounding == Rounding::kNone && geometry.kernel.count() == 1 && geometry.groups == 1;
  }
};

// A bad index, target or divisor that a kernel met. A kernel cannot throw, so the host does, when
// it next reads a result.
struct Fault {
  enum Kind { kNone, kLabel, kIndex, kPosition, kTarget, kAxisIndex, kDivisor };

  int kind;
  int64_t position;
  int64_t bound;
  double value;
};

class Gpu : public Device {
 public:
  // The GPU that has `memory`, whoever allocated it, or null if the host may use it on return. So
  // for pinned and managed memory, which kernels reach too, it waits for the work of every GPU.
  // The driver sets this. It needs a GPU that is open, and opens only the one that it returns.
  static inline Device* (*locate)(const void* memory) = nullptr;

  using Device::Device;

  void Copy(const Tensor& from, const Tensor& to) override;
  void Fill(const Tensor& to, double value) override;
  std::function<Tensor()> Fetch(const Tensor& from) final;
  void Wait() final;

  // Where kernels note a fault. It is on the device.
  Fault* fault();

  // Queues `launch`, which is given the cudaStream_t to launch a kernel on.
  virtual void Launch(const std::function<void(void* stream)>& launch) = 0;
  // Whether the library has an algorithm for it. Only an `extra` may stand in the way.
  virtual bool CanMultiply(const Product& product) { return true; }
  virtual void Multiply(const Product& product) = 0;
  // False, with nothing done, if there is no library for this convolution.
  virtual bool Convolve(const ConvolutionPass& pass) = 0;
  virtual bool multiplies_bfloat16() const = 0;

 protected:
  // Each moves all the bytes of a tensor with no gaps, in order. The host's memory is free for
  // other uses as soon as Upload returns. Download's function waits, and gives the bytes.
  virtual void Upload(const Tensor& from, const Tensor& to) = 0;
  virtual std::function<Tensor()> Download(const Tensor& from) = 0;

 private:
  void CopyHere(const Tensor& from, const Tensor& to);
  void ThrowIfFaulty(const Fault& found);

  std::once_flag fault_made_;
  Tensor fault_;
};

inline Gpu& GpuOf(const Context& context) { return *static_cast<Gpu*>(context.device()); }

inline Rounding RoundingOf(const Context& context, ElementType type) {
  if (type != ElementType::kFloat32 || !(context.bfloat16 || context.tensor_float32)) {
    return Rounding::kNone;
  }
  return context.bfloat16 ? Rounding::kBfloat16 : Rounding::kTensorFloat32;
}

}  // namespace caffe::kernels::cuda
