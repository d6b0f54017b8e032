#include "kernels/cuda/runtime/product_library.hpp"

#include <numeric>
#include <utility>

#include "kernels/cuda/runtime/status.hpp"

namespace caffe::kernels::cuda {
namespace {

// What cuBLAS asks for on Hopper.
constexpr int64_t kProductWorkspaceBytes = int64_t{32} << 20;
constexpr size_t kMostProductPlans = 4096;

// By Product::Extra.
constexpr cublasLtEpilogue_t kBlasEpilogues[] = {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS,
                                                 CUBLASLT_EPILOGUE_GELU,
                                                 CUBLASLT_EPILOGUE_GELU_BIAS};

cudaDataType BlasTypeOf(ElementType type) {
  if (type == ElementType::kBFloat16) {
    return CUDA_R_16BF;
  }
  return type == ElementType::kFloat64 ? CUDA_R_64F : CUDA_R_32F;
}

// A power of two, up to the 16 bytes with which every kernel can run.
uint32_t AlignmentAt(const void* address) {
  return std::gcd(reinterpret_cast<uintptr_t>(address), uintptr_t{16});
}

// That of each matrix of the batch.
uint32_t AlignmentIn(const Product& product, const void* first, const Product::Matrix& matrix,
                     ElementType type) {
  const uint64_t step = product.batch > 1 ? matrix.batch_stride * SizeOf(type) : 0;
  return std::gcd(uint64_t{AlignmentAt(first)}, step);
}

const void* AddendOf(const Product& product) {
  return product.addend != nullptr ? product.addend : product.c.first;
}

// Of cuBLASLt's A, B, C and D.
std::array<uint32_t, 4> AlignmentsOf(const Product& product) {
  return {AlignmentIn(product, product.a.first, product.a, product.factor_type),
          AlignmentIn(product, product.b.first, product.b, product.factor_type),
          AlignmentIn(product, AddendOf(product), product.c, product.type),
          AlignmentIn(product, product.c.first, product.c, product.type)};
}

template <typename T>
void SetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name, T value) {
  DOPPIO_CUDA(cublasLtMatmulDescSetAttribute, operation, name, &value, sizeof(value));
}

template <typename T>
void SetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t name, T value) {
  DOPPIO_CUDA(cublasLtMatrixLayoutSetAttribute, layout, name, &value, sizeof(value));
}

template <typename T>
void SetAttribute(cublasLtMatmulPreference_t wishes, cublasLtMatmulPreferenceAttributes_t name,
                  T value) {
  DOPPIO_CUDA(cublasLtMatmulPreferenceSetAttribute, wishes, name, &value, sizeof(value));
}

// The matrix is rows x columns once it is transposed.
std::shared_ptr<cublasLtMatrixLayoutOpaque_t> BlasLayoutOf(const Product::Matrix& matrix,
                                                           ElementType type, int rows, int columns,
                                                           int32_t batch) {
  cublasLtMatrixLayout_t layout = nullptr;
  DOPPIO_CUDA(cublasLtMatrixLayoutCreate, &layout, BlasTypeOf(type),
              matrix.transposed ? columns : rows, matrix.transposed ? rows : columns,
              matrix.leading);
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> owner(layout, &cublasLtMatrixLayoutDestroy);
  if (batch > 1) {
    SetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch);
    SetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  }
  return owner;
}

std::shared_ptr<cublasLtMatmulDescOpaque_t> BlasOperationOf(const Product& product,
                                                            bool has_tensor_float32) {
  const bool wide = product.type == ElementType::kFloat64;
  const bool rounds = has_tensor_float32 && product.rounding == Rounding::kTensorFloat32 &&
                      product.factor_type == ElementType::kFloat32;
  const cublasComputeType_t in_float = rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  cublasLtMatmulDesc_t operation = nullptr;
  DOPPIO_CUDA(cublasLtMatmulDescCreate, &operation, wide ? CUBLAS_COMPUTE_64F : in_float,
              wide ? CUDA_R_64F : CUDA_R_32F);
  std::shared_ptr<cublasLtMatmulDescOpaque_t> owner(operation, &cublasLtMatmulDescDestroy);
  SetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA,
               product.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  SetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSB,
               product.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  SetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, kBlasEpilogues[product.extra]);
  if (product.vector != nullptr) {
    // The heuristic reads only the alignment from this address.
    SetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                 uintptr_t{AlignmentAt(product.vector)});
  }
  return owner;
}

std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> BlasPreferenceOf(const Product& product) {
  cublasLtMatmulPreference_t wishes = nullptr;
  DOPPIO_CUDA(cublasLtMatmulPreferenceCreate, &wishes);
  std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(wishes, &cublasLtMatmulPreferenceDestroy);
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kProductWorkspaceBytes});
  // Where a sum is split, its parts are kept unrounded, and added up in a step of their own.
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
               uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  const std::array<uint32_t, 4> alignments = AlignmentsOf(product);
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments[0]);
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments[1]);
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments[2]);
  SetAttribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments[3]);
  return owner;
}

}  // namespace

ProductLibrary::ProductLibrary(const std::shared_ptr<Allocator>& memory, bool has_tensor_float32)
    : has_tensor_float32_(has_tensor_float32),
      workspace_(
          Tensor::Empty({kProductWorkspaceBytes}, ElementType::kUint8, Layout::kPlain, memory)) {
  cublasLtHandle_t handle = nullptr;
  DOPPIO_CUDA(cublasLtCreate, &handle);
  handle_.reset(handle, &cublasLtDestroy);
}

void ProductLibrary::Multiply(const Product& product, cudaStream_t stream) {
  static constexpr float kFloats[] = {0, 1};
  static constexpr double kDoubles[] = {0, 1};
  const bool wide = product.type == ElementType::kFloat64;
  const auto constant = [&](bool one) -> const void* {
    return wide ? static_cast<const void*>(&kDoubles[one ? 1 : 0]) : &kFloats[one ? 1 : 0];
  };
  const Plan& plan = PlanFor(product);
  DOPPIO_REQUIRE(plan.algorithm.has_value(),
                 "cuBLAS has no algorithm for {} products of {} x {} by {} x {} in {}.",
                 product.batch, product.rows, product.depth, product.depth, product.columns,
                 NameOf(product.factor_type));
  SetAttribute(plan.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.vector);
  DOPPIO_CUDA(cublasLtMatmul, handle_.get(), plan.operation.get(), constant(true), product.a.first,
              plan.a.get(), product.b.first, plan.b.get(), constant(product.accumulate),
              AddendOf(product), plan.c.get(), product.c.first, plan.c.get(), &*plan.algorithm,
              workspace_.raw_data(), kProductWorkspaceBytes, stream);
}

const ProductLibrary::Plan& ProductLibrary::PlanFor(const Product& product) {
  const std::array<uint32_t, 4> alignments = AlignmentsOf(product);
  const Key key = {static_cast<int64_t>(product.type),
                   static_cast<int64_t>(product.factor_type),
                   static_cast<int64_t>(product.rounding),
                   product.extra,
                   product.rows,
                   product.columns,
                   product.depth,
                   product.batch,
                   product.a.leading,
                   product.a.batch_stride,
                   product.a.transposed,
                   product.b.leading,
                   product.b.batch_stride,
                   product.b.transposed,
                   product.c.leading,
                   product.c.batch_stride,
                   alignments[0],
                   alignments[1],
                   alignments[2],
                   alignments[3],
                   AlignmentAt(product.vector)};
  if (const auto known = plans_.find(key); known != plans_.end()) {
    return known->second;
  }
  if (plans_.size() >= kMostProductPlans) {
    plans_.clear();  // Queued work needs none of them.
  }
  return plans_.emplace(key, NewPlan(product)).first->second;
}

ProductLibrary::Plan ProductLibrary::NewPlan(const Product& product) const {
  const int batch = product.batch;
  Plan plan = {BlasOperationOf(product, has_tensor_float32_),
               BlasLayoutOf(product.a, product.factor_type, product.rows, product.depth, batch),
               BlasLayoutOf(product.b, product.factor_type, product.depth, product.columns, batch),
               BlasLayoutOf(product.c, product.type, product.rows, product.columns, batch),
               std::nullopt};
  cublasLtMatmulHeuristicResult_t best = {};
  int count = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle_.get(), plan.operation.get(), plan.a.get(), plan.b.get(), plan.c.get(), plan.c.get(),
      BlasPreferenceOf(product).get(), 1, &best, &count);
  // However it refuses an epilogue, the product can do without.
  const bool lacks = status == CUBLAS_STATUS_NOT_SUPPORTED ||
                     (status == CUBLAS_STATUS_INVALID_VALUE && product.extra != Product::kNothing);
  if (!lacks) {
    RequireSuccess(status, "cublasLtMatmulAlgoGetHeuristic");
    if (count > 0 && best.state == CUBLAS_STATUS_SUCCESS) {
      plan.algorithm = best.algo;
    }
  }
  return plan;
}

}  // namespace caffe::kernels::cuda
