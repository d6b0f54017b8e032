#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include <cuda_runtime_api.h>

namespace caffe::kernels::cuda {

// A GPU's one stream of work. It is a blocking stream, so it keeps in order with what a program
// launches on the default one, as layers written for Caffe do.
class Queue {
 public:
  // While one lives, its thread has the queue to itself, and has that GPU as its device.
  class Turn {
   public:
    explicit Turn(Queue& queue);
    cudaStream_t stream() const { return stream_; }

   private:
    std::lock_guard<std::recursive_mutex> lock_;
    cudaStream_t stream_;
  };

  explicit Queue(int device);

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
  cudaStream_t stream_ = nullptr;
  bool recording_ = false;
  std::vector<cudaGraphExec_t> graphs_;
  size_t graphs_sent_ = 0;  // In this step.
};

}  // namespace caffe::kernels::cuda
