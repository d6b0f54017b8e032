#include "test/cuda/host_product.hpp"

#include <cmath>

#include <gtest/gtest.h>
#include <openblas-openmp/cblas.h>

namespace caffe::kernels::cuda {
namespace {

// Matrix `index` of a batch, which is rows x columns once transposed, as it is stored: a line of
// adjacent elements is a row of the tensor.
Tensor Stored(const Product::Matrix& matrix, ElementType type, int index, int rows, int columns) {
  const Shape shape = matrix.transposed ? Shape{rows, columns} : Shape{columns, rows};
  EXPECT_GE(matrix.leading, shape[1]);
  char* const first = static_cast<char*>(matrix.first) + index * matrix.batch_stride * SizeOf(type);
  return Tensor::Borrow(first, shape, type).Strided(shape, {matrix.leading, 1});
}

// sums: (columns, rows).
template <typename T>
void ApplyExtra(const Product& product, const Tensor& sums) {
  const bool biased = product.extra == Product::kBias || product.extra == Product::kBiasAndGelu;
  const bool gelu = product.extra == Product::kGelu || product.extra == Product::kBiasAndGelu;
  const std::vector<T> bias =
      biased ? Tensor::Borrow(product.vector, {product.rows}, product.type).ToVector<T>()
             : std::vector<T>(product.rows);
  T* const values = sums.data<T>();
  for (int64_t i = 0; (biased || gelu) && i < sums.count(); ++i) {
    const double x = values[i] + bias[i % product.rows];
    values[i] =
        gelu ? x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) : x;
  }
}

template <typename T, typename Gemm>
void MultiplyEach(const Product& product, Gemm gemm) {
  constexpr ElementType kType = ElementTypeOf<T>();
  const auto operation = [](const Product::Matrix& matrix) {
    return matrix.transposed ? CblasTrans : CblasNoTrans;
  };
  Product::Matrix added = product.c;
  added.first = product.addend != nullptr ? const_cast<void*>(product.addend) : added.first;
  for (int i = 0; i < product.batch; ++i) {
    const Tensor a =
        Stored(product.a, product.factor_type, i, product.rows, product.depth).To(kType);
    const Tensor b =
        Stored(product.b, product.factor_type, i, product.depth, product.columns).To(kType);
    const Tensor c = Stored(product.c, product.type, i, product.rows, product.columns);
    const Tensor sums = Tensor::Empty(c.shape(), kType);
    if (product.accumulate) {
      sums.CopyFrom(Stored(added, product.type, i, product.rows, product.columns));
    }
    gemm(CblasColMajor, operation(product.a), operation(product.b), product.rows, product.columns,
         product.depth, 1, a.data<T>(), a.size(1), b.data<T>(), b.size(1),
         product.accumulate ? 1 : 0, sums.data<T>(), product.rows);
    ApplyExtra<T>(product, sums);
    c.CopyFrom(sums);
  }
}

}  // namespace

bool HasAlgorithm(const Product& product) {
  if (product.factor_type == ElementType::kFloat64) {
    return product.type == ElementType::kFloat64 && product.extra == Product::kNothing;
  }
  const bool narrow = product.factor_type == ElementType::kBFloat16;
  return (narrow || product.factor_type == ElementType::kFloat32) &&
         (product.type == product.factor_type || product.type == ElementType::kFloat32);
}

void MultiplyOnHost(const Product& product) {
  ASSERT_FALSE(product.c.transposed);
  ASSERT_TRUE(HasAlgorithm(product));
  ASSERT_TRUE(product.rows > 0 && product.columns > 0 && product.depth > 0 && product.batch > 0);
  product.type == ElementType::kFloat64 ? MultiplyEach<double>(product, cblas_dgemm)
                                        : MultiplyEach<float>(product, cblas_sgemm);
}

}  // namespace caffe::kernels::cuda
