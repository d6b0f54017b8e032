#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include <cuda_runtime_api.h>

namespace caffe::kernels::cuda {

// While one lives, the thread has another device. CUDA keeps that setting, which programs rely on.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int device_;
  int before_ = 0;
};

// A GPU's one stream of work. As in Caffe it is the default stream, so it keeps in order with any
// blocking stream of a program's. That one cannot be recorded, so graphs take a stream of their
// own.
class Queue {
 public:
  // While one lives, its thread has the queue to itself, and has that GPU as its device.
  class Turn {
   public:
    explicit Turn(Queue& queue);
    cudaStream_t stream() const { return stream_; }

   private:
    std::lock_guard<std::recursive_mutex> lock_;
    DeviceScope device_;
    cudaStream_t stream_;
  };

  Queue(int device, bool for_graphs);

  // Calls `work` in a turn of its own, with all earlier work on its way to the GPU. It is for what
  // a graph cannot hold: work that involves the host, or another stream.
  void Directly(const std::function<void(cudaStream_t)>& work);

  // Records what `step` queues, and sends it as a graph: one for each stretch between calls of
  // Directly. Each updates the graph that the last step made in its place, so the sizes, addresses
  // and constants of a step may change.
  void AsGraphs(const std::function<void()>& step);

 private:
  void StartRecording();
  void SendRecording();

  int device_;
  std::recursive_mutex mutex_;
  cudaStream_t stream_ = cudaStreamLegacy;
  bool recording_ = false;
  std::vector<cudaGraphExec_t> graphs_;
  size_t graphs_sent_ = 0;  // In this step.
};

}  // namespace caffe::kernels::cuda
