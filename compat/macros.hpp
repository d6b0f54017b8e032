// Caffe's macros, and the names from other libraries that its headers bring with them.
#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/error.hpp"
#include "framework/caffe.hpp"
#include "framework/synced_memory.hpp"

// The build files of a CUDA installation define DOPPIO_CUDA. Neither changes any class's layout.
#if defined(DOPPIO_CUDA) && !defined(CPU_ONLY)
#include "compat/cuda_macros.hpp"
#elif !defined(CPU_ONLY)
#define CPU_ONLY
#endif

#ifndef CAFFE_VERSION
#define CAFFE_VERSION 1.0.0
#endif

#define STRINGIFY(tokens) #tokens
#define AS_STRING(macro) STRINGIFY(macro)

#define DISABLE_COPY_AND_ASSIGN(Class) \
 private:                              \
  Class(const Class&) = delete;        \
  Class& operator=(const Class&) = delete

#define INSTANTIATE_CLASS(Class) \
  template class Class<float>;   \
  template class Class<double>

#define NOT_IMPLEMENTED throw ::caffe::Error(std::string(__func__) + " is not implemented.")
#define NO_GPU ::caffe::FailWithoutGpu(__func__)

// For a build without a layer's CUDA source: these define one GPU pass, which throws.
#define STUB_GPU_FORWARD(Class, function)                                    \
  template <typename Dtype>                                                  \
  void Class<Dtype>::function##_gpu(const std::vector<Blob<Dtype>*>& bottom, \
                                    const std::vector<Blob<Dtype>*>& top) {  \
    NO_GPU;                                                                  \
  }
#define STUB_GPU_BACKWARD(Class, function)                                     \
  template <typename Dtype>                                                    \
  void Class<Dtype>::function##_gpu(const std::vector<Blob<Dtype>*>& top,      \
                                    const std::vector<bool>& propagate_down,   \
                                    const std::vector<Blob<Dtype>*>& bottom) { \
    NO_GPU;                                                                    \
  }
// Defines both GPU passes to call the CPU ones. In a net on a GPU, the layer then runs on the CPU.
#define STUB_GPU(Class)                                                      \
  template <typename Dtype>                                                  \
  void Class<Dtype>::Forward_gpu(const std::vector<Blob<Dtype>*>& bottom,    \
                                 const std::vector<Blob<Dtype>*>& top) {     \
    this->Forward_cpu(bottom, top);                                          \
  }                                                                          \
  template <typename Dtype>                                                  \
  void Class<Dtype>::Backward_gpu(const std::vector<Blob<Dtype>*>& top,      \
                                  const std::vector<bool>& propagate_down,   \
                                  const std::vector<Blob<Dtype>*>& bottom) { \
    this->Backward_cpu(top, propagate_down, bottom);                         \
  }

namespace cv {
class Mat;
}  // namespace cv

namespace caffe {

// NOLINTBEGIN(misc-unused-using-decls): users' code has them unqualified.
using std::fstream;
using std::ios;
using std::isinf;
using std::isnan;
using std::iterator;
using std::make_pair;
using std::ostringstream;
using std::pair;
using std::set;
using std::stringstream;
// NOLINTEND(misc-unused-using-decls)

// Parses the program's gflags, which it removes from the arguments, and starts glog.
inline void GlobalInit(int* argc, char*** argv) {
  if (std::getenv("GLOG_log_year_in_prefix") == nullptr) {
    FLAGS_log_year_in_prefix = false;  // Caffe's parse_log.py reads the prefix without it.
  }
  gflags::ParseCommandLineFlags(argc, argv, /*remove_flags=*/true);
  google::InitGoogleLogging((*argv)[0]);
  google::InstallFailureSignalHandler();
}

inline void CaffeMallocHost(void** memory, size_t size, bool* use_cuda) {
  *memory = ::operator new(size);
  *use_cuda = false;
}

inline void CaffeFreeHost(void* memory, bool use_cuda) { ::operator delete(memory); }

}  // namespace caffe
