#include "kernels/cuda/runtime/queue.hpp"

#include <exception>
#include <memory>
#include <utility>

#include "kernels/cuda/runtime/status.hpp"

namespace caffe::kernels::cuda {

DeviceScope::DeviceScope(int device) : device_(device) {
  DOPPIO_CUDA(cudaGetDevice, &before_);
  DOPPIO_CUDA(cudaSetDevice, device);
}

DeviceScope::~DeviceScope() {
  if (before_ != device_ && cudaSetDevice(before_) != cudaSuccess) {
    cudaGetLastError();  // That GPU says what is wrong with it when it is next used.
  }
}

Queue::Turn::Turn(Queue& queue)
    : lock_(queue.mutex_), device_(queue.device_), stream_(queue.stream_) {}

Queue::Queue(int device, bool for_graphs) : device_(device) {
  if (for_graphs) {
    const DeviceScope scope(device);
    DOPPIO_CUDA(cudaStreamCreate, &stream_);
  }
}

void Queue::Directly(const std::function<void(cudaStream_t)>& work) {
  const Turn turn(*this);
  const bool interrupts = recording_;
  SendRecording();
  work(stream_);
  if (interrupts) {
    StartRecording();
  }
}

void Queue::AsGraphs(const std::function<void()>& step) {
  const Turn turn(*this);
  if (recording_) {
    step();
    return;
  }
  graphs_sent_ = 0;
  StartRecording();
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    SendRecording();  // Even then: the tensors that the step has made count as written.
  } catch (const Error&) {
    failure = failure ? failure : std::current_exception();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void Queue::StartRecording() {
  // The relaxed mode lets the arena grow meanwhile.
  DOPPIO_CUDA(cudaStreamBeginCapture, stream_, cudaStreamCaptureModeRelaxed);
  recording_ = true;
}

void Queue::SendRecording() {
  if (!std::exchange(recording_, false)) {
    return;
  }
  cudaGraph_t recorded = nullptr;
  DOPPIO_CUDA(cudaStreamEndCapture, stream_, &recorded);
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(recorded, &cudaGraphDestroy);
  size_t nodes = 0;
  DOPPIO_CUDA(cudaGraphGetNodes, recorded, nullptr, &nodes);
  if (nodes == 0) {
    return;
  }
  graphs_.resize(std::max(graphs_.size(), graphs_sent_ + 1));
  cudaGraphExec_t& graph = graphs_[graphs_sent_++];
  cudaGraphExecUpdateResultInfo why_not = {};
  if (graph != nullptr && cudaGraphExecUpdate(graph, recorded, &why_not) != cudaSuccess) {
    cudaGetLastError();  // It has other kernels than last time, which is no failure.
    DOPPIO_CUDA(cudaGraphExecDestroy, std::exchange(graph, nullptr));
  }
  if (graph == nullptr) {
    DOPPIO_CUDA(cudaGraphInstantiateWithFlags, &graph, recorded, 0);
  }
  DOPPIO_CUDA(cudaGraphLaunch, graph, stream_);
}

}  // namespace caffe::kernels::cuda
