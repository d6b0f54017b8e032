#pragma once

#include <string>
#include <vector>

namespace caffe {
namespace kernels {

// While a KernelLog exists, it records the kernels that its thread calls, except those that are
// called by other kernels.
class KernelLog {
 public:
  KernelLog();
  KernelLog(const KernelLog&) = delete;
  KernelLog& operator=(const KernelLog&) = delete;
  ~KernelLog();

  // Returns each entry once, such as "Convolve (Winograd)", and empties the log.
  std::vector<std::string> Take();

  // Marks the scope of one kernel call.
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
