#pragma once

#include <cstdint>

namespace caffe {

// The back end of a Communicator: moves data in host memory between ranks. Every rank makes the
// same calls in the same order, and each call blocks until it is done. The interface does not
// depend on the rest of the library, so a plugin can implement it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // In-place all-reduce.
  virtual void Sum(float* values, int64_t count) = 0;
  virtual void Sum(double* values, int64_t count) = 0;
  // From rank 0.
  virtual void Broadcast(char* bytes, int64_t count) = 0;
  // Like Communicator::Abort. May be called while another thread is in one of the other methods.
  virtual void Abort() = 0;
};

}  // namespace caffe

// The entry point of the MPI plugin: joins the job of the launcher that started this process. The
// caller owns the result, and deletes it on the same thread. Null if MPI lacks thread support.
extern "C" caffe::Transport* DoppioJoinMpiJob();
