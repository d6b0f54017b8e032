// Calls to OpenBLAS. Its own threads are turned off, as they would compete with Doppio's for cores.
#pragma once

namespace caffe::kernels {

// While a SerialBlasScope exists, OpenBLAS runs on the thread that created the scope.
class SerialBlasScope {
 public:
  SerialBlasScope();
  SerialBlasScope(const SerialBlasScope&) = delete;
  SerialBlasScope& operator=(const SerialBlasScope&) = delete;
  ~SerialBlasScope();

 private:
  int threads_before_;
};

// A matrix operand: row-major, or column-major if `transposed`. `leading` is its leading dimension.
template <typename T>
struct BlasFactor {
  const T* data;
  int leading;
  bool transposed;
};

// c = alpha a b + beta c, on all threads. a: (m, k), b: (k, n), and c is plain.
template <typename T>
void BlasProduct(int m, int n, int k, T alpha, BlasFactor<T> a, BlasFactor<T> b, T beta, T* c);

}  // namespace caffe::kernels
