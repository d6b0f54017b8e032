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
  // The interface through which a back end lists and opens its devices.
  class Driver {
   public:
    virtual ~Driver() = default;
    // Returns at least 1. Throws, with the cause, if there is no device.
    virtual int Count() = 0;
    virtual std::unique_ptr<Device> Open(int index) = 0;
  };
  // Call this before using any device. The caller keeps the driver alive.
  static void SetDriver(Driver* driver);

  // Returns 0 if there is no GPU, no driver or no back end. Open's error says which is missing.
  static int Count();
  static Device& Open(int index);
  // While this is false, every tensor is on the host.
  static bool AnyOpen();

  explicit Device(int index) : index_(index) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  int index() const { return index_; }
  // The GPU's model, generation and memory size.
  virtual std::string Description() const = 0;
  virtual const std::shared_ptr<Allocator>& allocator() const = 0;

  // Implements Tensor::CopyFrom for unquantised tensors of the same shape, at least one of which is
  // on this device. Blocks only when copying to the host.
  virtual void Copy(const Tensor& from, const Tensor& to) = 0;
  virtual void Fill(const Tensor& to, double value) = 0;
  // Queues a copy to the host. The returned function waits for that copy, but not for later work,
  // and returns it.
  virtual std::function<Tensor()> Fetch(const Tensor& from) = 0;
  // Returns when all queued work is done. Errors found by the queued work are thrown here, or by a
  // copy to the host.
  virtual void Wait() = 0;

  // Calls `step`, which must queue nearly the same work each time, and only through this library.
  // The device may launch that work as one CUDA graph.
  virtual void Repeat(const std::function<void()>& step) { step(); }

  // For code that calls CUDA itself: makes this the calling thread's device.
  virtual void Select() {}
  // The cublasHandle_t, for code that calls cuBLAS itself.
  virtual void* blas_handle() = 0;

 private:
  int index_;
};

// The allocator for tensors that outlive a step: on `device`, or on the host if that is null.
const std::shared_ptr<Allocator>& HeapOf(Device* device);

}  // namespace caffe
