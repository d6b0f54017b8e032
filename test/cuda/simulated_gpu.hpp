// A GPU for machines that have none. It runs the CUDA back end's own kernels as loops, and is
// strict where a real one would only sometimes go wrong:
//   - Its memory is unmapped except while it works, so a read by the host crashes.
//   - It does no work until the host waits for it, so a missing wait shows.
//   - New memory holds NaN, and a write past the end of a tensor fails the test.
#pragma once

#include <cstdint>

namespace caffe {

struct SimulatedGpus {
  // Makes them the process's devices.
  static void Install();
  static inline bool installed = false;

  // Whether they take the convolutions that cuDNN would, with the reference kernels.
  static inline bool convolve = false;

  // So far, on all of them.
  static inline int64_t waits = 0;
  static inline int64_t bytes_uploaded = 0;
  static inline int64_t bytes_downloaded = 0;
};

}  // namespace caffe
