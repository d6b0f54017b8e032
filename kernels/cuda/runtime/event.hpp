#pragma once

#include <memory>

#include "kernels/cuda/runtime/status.hpp"

namespace caffe::kernels::cuda {

// A point in a stream of the calling thread's device. Copies of it are the same event. One that was
// never marked counts as reached.
class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    DOPPIO_CUDA(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
    event_.reset(event, &cudaEventDestroy);
  }

  void Mark(cudaStream_t stream) const { DOPPIO_CUDA(cudaEventRecord, event_.get(), stream); }
  // Holds back what is queued on `stream` from now on, until this is reached.
  void Precede(cudaStream_t stream) const {
    DOPPIO_CUDA(cudaStreamWaitEvent, stream, event_.get(), 0);
  }
  void Wait() const { DOPPIO_CUDA(cudaEventSynchronize, event_.get()); }
  bool Reached() const {
    const cudaError_t status = cudaEventQuery(event_.get());
    if (status == cudaErrorNotReady) {
      cudaGetLastError();
      return false;
    }
    RequireSuccess(status, "cudaEventQuery");
    return true;
  }

 private:
  std::shared_ptr<CUevent_st> event_;
};

}  // namespace caffe::kernels::cuda
