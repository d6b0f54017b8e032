#pragma once

#include <cstdint>

namespace caffe {

// What carries a Communicator's numbers between ranks, in the host's memory. Every rank makes the
// same calls in the same order, and each returns when it is done. It needs nothing of the library,
// so a plugin can implement it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // In place.
  virtual void Sum(float* values, int64_t count) = 0;
  virtual void Sum(double* values, int64_t count) = 0;
  // From rank 0.
  virtual void Broadcast(char* bytes, int64_t count) = 0;
  // As Communicator::Abort. It may be called while another thread is in one of the others.
  virtual void Abort() = 0;
};

}  // namespace caffe

// The entry point of the MPI plugin: joins the job of the launcher that started this process. The
// caller owns the result, and deletes it on the same thread. Null if MPI cannot serve threads.
extern "C" caffe::Transport* DoppioJoinMpiJob();
