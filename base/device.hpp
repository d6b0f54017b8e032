#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/allocator.hpp"

namespace caffe {

class Tensor;

// A GPU: memory that the host cannot read, and a queue of work on it. Work is done in the order
// that it was queued, whichever thread queued it, so memory may be freed as soon as the last work
// on it is queued. A device lives until the process ends. Its functions throw Error.
class Device {
 public:
  // How a back end offers its devices.
  class Driver {
   public:
    virtual ~Driver() = default;
    // At least 1. Throws, with the cause, where there is none.
    virtual int Count() = 0;
    virtual std::unique_ptr<Device> Open(int index) = 0;
  };
  // Before the first use. The caller keeps the driver alive.
  static void SetDriver(Driver* driver);

  // 0 where there is no GPU, no driver or no back end. Open says which.
  static int Count();
  static Device& Open(int index);
  // While this is false, every tensor is on the host.
  static bool AnyOpen();

  explicit Device(int index) : index_(index) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  int index() const { return index_; }
  // The model, its generation and its memory.
  virtual std::string Description() const = 0;
  virtual const std::shared_ptr<Allocator>& allocator() const = 0;

  // Behind Tensor::CopyFrom, for tensors of one shape without quantisation, of which one or both
  // are here. It waits only to copy to the host.
  virtual void Copy(const Tensor& from, const Tensor& to) = 0;
  virtual void Fill(const Tensor& to, double value) = 0;
  // Queues a copy to the host. The function gives it, and waits for no later work.
  virtual std::function<Tensor()> Fetch(const Tensor& from) = 0;
  // Returns when all the work is done. This and a copy to the host throw what the work found.
  virtual void Wait() = 0;

  // Calls `step`, which queues much the same work each time, and only through this library. The
  // device may send that work as one graph.
  virtual void Repeat(const std::function<void()>& step) { step(); }

  // For code that calls CUDA itself: makes this the calling thread's device.
  virtual void Select() {}
  // The same code's cublasHandle_t.
  virtual void* blas_handle() = 0;

 private:
  int index_;
};

// Where tensors that outlive a step get their memory: on `device`, or for null on the host.
const std::shared_ptr<Allocator>& HeapOf(Device* device);

}  // namespace caffe
