#pragma once

#include <string>
#include <vector>

namespace caffe {
namespace kernels {

// While one lives, it notes which kernels its thread calls, less those that kernels call in turn.
class KernelLog {
 public:
  KernelLog();
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog();

  // Such as "Convolve (Winograd)", each once. Empties the log.
  std::vector<std::string> Take();

  // Lives for the length of a kernel's call.
  class Call {
   public:
    explicit Call(const char* kernel);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();
  };
  // For a kernel that has chosen among several algorithms.
  static void NoteAlgorithm(const char* algorithm);

 private:
  KernelLog* outer_;
  int depth_ = 0;
  std::vector<std::string> calls_;
};

}  // namespace kernels
}  // namespace caffe
