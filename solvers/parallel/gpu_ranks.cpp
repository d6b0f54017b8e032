#include "solvers/parallel/gpu_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/check.hpp"
#include "base/device.hpp"
#include "kernels/cuda/collectives.hpp"

namespace caffe {
namespace {

using kernels::cuda::Collectives;

// Where ranks leave their tensors. The last to bring its own starts the exchange for all.
class GpuRendezvous {
 public:
  using Exchange = void (Collectives::*)(const std::vector<Tensor>&);

  GpuRendezvous(std::unique_ptr<Collectives> collectives, size_t ranks)
      : collectives_(std::move(collectives)), brought_(ranks) {}

  void Bring(int rank, Exchange exchange, const Tensor& values) {
    const std::lock_guard lock(mutex_);
    brought_[rank].push_back(values);
    if (std::any_of(brought_.begin(), brought_.end(), [](auto& own) { return own.empty(); })) {
      return;
    }
    std::vector<Tensor> all;
    for (std::deque<Tensor>& own : brought_) {
      all.push_back(own.front());
      own.pop_front();
    }
    (*collectives_.*exchange)(all);
    started_.notify_all();
  }

  // Waits for the other ranks, but not for the GPUs.
  void Join(int rank) {
    std::unique_lock lock(mutex_);
    started_.wait(lock, [&] { return aborted_ || brought_[rank].empty(); });
    DOPPIO_REQUIRE(!aborted_, "another rank has failed.");
    collectives_->Join(rank);
  }

  void Abort() {
    collectives_->Abort();  // First, as the rank that holds the lock may be waiting for a GPU.
    const std::lock_guard lock(mutex_);
    aborted_ = true;
    started_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable started_;
  std::unique_ptr<Collectives> collectives_;
  std::vector<std::deque<Tensor>> brought_;  // By rank: what waits for the others.
  bool aborted_ = false;
};

class GpuCommunicator : public Communicator {
 public:
  GpuCommunicator(std::shared_ptr<Communicator> on_host, std::shared_ptr<GpuRendezvous> meeting)
      : on_host_(std::move(on_host)), meeting_(std::move(meeting)) {}

  int rank() const override { return on_host_->rank(); }
  int size() const override { return on_host_->size(); }

  void StartSum(const Tensor& values) override {
    if (values.device() == nullptr) {
      on_host_->StartSum(values);
      return;
    }
    in_flight_.push_back(values);
    meeting_->Bring(rank(), &Collectives::StartSum, values);
  }

  void Wait() override {
    if (!in_flight_.empty()) {
      meeting_->Join(rank());
      in_flight_.clear();
    }
    on_host_->Wait();
  }

  void Broadcast(const Tensor& values) override {
    if (values.device() == nullptr) {
      on_host_->Broadcast(values);
      return;
    }
    meeting_->Bring(rank(), &Collectives::StartBroadcast, values);
    meeting_->Join(rank());
  }

  void Abort() override {
    meeting_->Abort();
    on_host_->Abort();
  }

 private:
  std::shared_ptr<Communicator> on_host_;
  std::shared_ptr<GpuRendezvous> meeting_;
  std::vector<Tensor> in_flight_;  // Their memory is not for other work until the join.
};

}  // namespace

Communicators GpuCommunicators(const std::vector<int>& gpus) {
  Communicators group = InProcessCommunicators(gpus.size());
  if (Collectives::open == nullptr) {
    return group;
  }
  std::vector<Device*> devices(gpus.size());
  std::transform(gpus.begin(), gpus.end(), devices.begin(),
                 [](int index) { return &Device::Open(index); });
  std::unique_ptr<Collectives> collectives = Collectives::open(devices);
  if (collectives == nullptr) {
    return group;
  }
  const auto meeting = std::make_shared<GpuRendezvous>(std::move(collectives), gpus.size());
  for (std::shared_ptr<Communicator>& rank : group) {
    rank = std::make_shared<GpuCommunicator>(rank, meeting);
  }
  return group;
}

}  // namespace caffe
