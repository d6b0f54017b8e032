// The two functions of OpenBLAS that the reference kernels call, as plain loops. Products of
// float32 have tuned kernels, and come here only with DOPPIO_PLAN=off.
#include <cstdint>

#include <openblas-openmp/cblas.h>

namespace {

// c = alpha a b + beta c, in row-major order, which is the only one that BlasProduct asks for.
template <typename T>
void PlainProduct(CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b, int64_t m, int64_t n,
                  int64_t k, T alpha, const T* a, int64_t lda, const T* b, int64_t ldb, T beta,
                  T* c, int64_t ldc) {
  const int64_t a_row = transpose_a == CblasNoTrans ? lda : 1;
  const int64_t a_column = transpose_a == CblasNoTrans ? 1 : lda;
  const int64_t b_row = transpose_b == CblasNoTrans ? ldb : 1;
  const int64_t b_column = transpose_b == CblasNoTrans ? 1 : ldb;
  for (int64_t i = 0; i < m; ++i) {
    T* const row = c + i * ldc;
    for (int64_t j = 0; j < n; ++j) {
      row[j] = beta == 0 ? 0 : beta * row[j];  // It may be uninitialised.
    }
    for (int64_t p = 0; p < k; ++p) {
      const T factor = alpha * a[i * a_row + p * a_column];
      for (int64_t j = 0; j < n; ++j) {
        row[j] += factor * b[p * b_row + j * b_column];
      }
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cblas.h's are capitals.

void cblas_sgemm(CBLAS_ORDER /*order*/, CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b,
                 blasint m, blasint n, blasint k, float alpha, const float* a, blasint lda,
                 const float* b, blasint ldb, float beta, float* c, blasint ldc) {
  PlainProduct(transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cblas_dgemm(CBLAS_ORDER /*order*/, CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b,
                 blasint m, blasint n, blasint k, double alpha, const double* a, blasint lda,
                 const double* b, blasint ldb, double beta, double* c, blasint ldc) {
  PlainProduct(transpose_a, transpose_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
