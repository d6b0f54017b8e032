// cuBLASLt's heuristic and products, as work on a stream. The descriptors are the real library's,
// which needs no GPU for them, so it checks each attribute itself.
#include <map>
#include <numeric>
#include <optional>

#include <cublasLt.h>
#include <cublas_v2.h>
#include <gtest/gtest.h>

#include "test/cuda/fake/streams.hpp"
#include "test/cuda/host_product.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct cublasContext {};

struct cublasLtContext {
  int device = caffe::fake::CurrentDevice();
};

namespace caffe::fake {
namespace {

using kernels::cuda::Product;

// Where an algorithm keeps what it relies on. The alignments of A, B, C and D come first.
enum AlgorithmField { kBiasAlignment = 4, kWorkspaceBytes };

template <typename T, typename Descriptor, typename Name, typename Get>
T AttributeOf(Get get, Descriptor descriptor, Name name) {
  T value = {};
  size_t written = 0;
  EXPECT_EQ(get(descriptor, name, &value, sizeof(value), &written), CUBLAS_STATUS_SUCCESS);
  return value;
}

template <typename T>
T AttributeOf(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name) {
  return AttributeOf<T>(&cublasLtMatmulDescGetAttribute, operation, name);
}

template <typename T>
T AttributeOf(cublasLtMatmulPreference_t wishes, cublasLtMatmulPreferenceAttributes_t name) {
  return AttributeOf<T>(&cublasLtMatmulPreferenceGetAttribute, wishes, name);
}

// As it takes part in the product, so after its transpose.
struct BlasOperand {
  BlasOperand(cublasLtMatrixLayout_t layout, bool transposed) {
    const auto get = [&](auto zero, cublasLtMatrixLayoutAttribute_t name) {
      return AttributeOf<decltype(zero)>(&cublasLtMatrixLayoutGetAttribute, layout, name);
    };
    const uint32_t code = get(uint32_t{}, CUBLASLT_MATRIX_LAYOUT_TYPE);
    const ElementType real = code == CUDA_R_64F ? ElementType::kFloat64 : ElementType::kFloat32;
    type = code == CUDA_R_16BF ? ElementType::kBFloat16 : real;
    rows = get(uint64_t{}, CUBLASLT_MATRIX_LAYOUT_ROWS);
    columns = get(uint64_t{}, CUBLASLT_MATRIX_LAYOUT_COLS);
    batch = get(int32_t{}, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
    matrix = {nullptr, static_cast<int>(get(int64_t{}, CUBLASLT_MATRIX_LAYOUT_LD)),
              get(int64_t{}, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), transposed};
    EXPECT_EQ(get(int32_t{}, CUBLASLT_MATRIX_LAYOUT_ORDER), CUBLASLT_ORDER_COL);
    EXPECT_GE(matrix.leading, rows);
    if (transposed) {
      std::swap(rows, columns);
    }
  }

  ElementType type;
  int rows;
  int columns;
  int batch;
  Product::Matrix matrix;
};

Product::Extra ExtraOf(cublasLtMatmulDesc_t operation) {
  const std::map<uint32_t, Product::Extra> extras = {
      {CUBLASLT_EPILOGUE_DEFAULT, Product::kNothing},
      {CUBLASLT_EPILOGUE_BIAS, Product::kBias},
      {CUBLASLT_EPILOGUE_GELU, Product::kGelu},
      {CUBLASLT_EPILOGUE_GELU_BIAS, Product::kBiasAndGelu}};
  return extras.at(AttributeOf<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE));
}

// With no addresses but the vector's. Nothing if cuBLASLt has no algorithm for it.
std::optional<Product> DescribedProduct(cublasLtMatmulDesc_t operation,
                                        cublasLtMatrixLayout_t a_layout,
                                        cublasLtMatrixLayout_t b_layout,
                                        cublasLtMatrixLayout_t c_layout,
                                        cublasLtMatrixLayout_t d_layout) {
  const auto number = [&](auto name) { return AttributeOf<int32_t>(operation, name); };
  const BlasOperand a(a_layout, number(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T);
  const BlasOperand b(b_layout, number(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T);
  const BlasOperand d(d_layout, false);
  EXPECT_EQ(c_layout, d_layout);
  EXPECT_TRUE(a.rows == d.rows && b.columns == d.columns && a.columns == b.rows);
  EXPECT_TRUE(a.batch == d.batch && b.batch == d.batch);
  EXPECT_LT(d.batch, 1 << 16);
  const Product product = {d.type,
                           a.type,
                           kernels::cuda::Rounding::kNone,
                           d.rows,
                           d.columns,
                           a.columns,
                           d.batch,
                           a.matrix,
                           b.matrix,
                           d.matrix,
                           false,
                           nullptr,
                           ExtraOf(operation),
                           AttributeOf<void*>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER)};
  const bool wide = d.type == ElementType::kFloat64;
  const int32_t compute = number(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
  const bool fits = compute == (wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) ||
                    (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && a.type == ElementType::kFloat32);
  const bool scales = number(CUBLASLT_MATMUL_DESC_SCALE_TYPE) == (wide ? CUDA_R_64F : CUDA_R_32F);
  const bool supported = fits && scales && a.type == b.type && HasAlgorithm(product);
  return supported ? std::optional(product) : std::nullopt;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const Call call;
  *handle = new cublasContext();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const Call call;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  const Call call;
  *handle = new cublasLtContext();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  const Call call;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

// Its algorithm takes all the alignment and workspace that it is promised.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int /*most*/,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  const Call call;
  EXPECT_EQ(handle->device, CurrentDevice());
  EXPECT_EQ(AttributeOf<uint32_t>(wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK),
            CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)
      << "The other schemes round the parts of a sum.";
  const std::optional<Product> product = DescribedProduct(operation, a, b, c, d);
  *count = product ? 1 : 0;
  if (!product) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  *results = {};
  uint64_t* field = results->algo.data;
  for (const auto name :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    *field++ = AttributeOf<uint32_t>(wishes, name);
  }
  results->algo.data[kBiasAlignment] =
      std::gcd(reinterpret_cast<uintptr_t>(product->vector), uintptr_t{256});
  results->workspaceSize = AttributeOf<uint64_t>(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
  results->algo.data[kWorkspaceBytes] = results->workspaceSize;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void* /*alpha*/, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* /*workspace*/,
                              size_t workspace_bytes, cudaStream_t stream) {
  const Call call;
  EXPECT_EQ(handle->device, CurrentDevice());
  std::optional<Product> product =
      DescribedProduct(operation, a_layout, b_layout, c_layout, d_layout);
  if (!product || workspace_bytes < algorithm->data[kWorkspaceBytes]) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const uint64_t* alignment = algorithm->data;
  for (const void* address : std::initializer_list<const void*>{a, b, c, d, product->vector}) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % *alignment++, 0);
  }
  product->a.first = const_cast<void*>(a);
  product->b.first = const_cast<void*>(b);
  product->c.first = d;
  product->addend = c;
  product->accumulate = product->type == ElementType::kFloat64
                            ? *static_cast<const double*>(beta) != 0
                            : *static_cast<const float*>(beta) != 0;
  const cudaError_t status = Enqueue(stream, [product] { MultiplyOnHost(*product); });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // extern "C"
}  // namespace caffe::fake
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
