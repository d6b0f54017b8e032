#include "solvers/parallel/host_communicator.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/visit_type.hpp"

namespace caffe {
namespace {

// A tensor, and its elements on the host: the same memory, if that is where it is.
class Staged {
 public:
  explicit Staged(const Tensor& values) : values_(values), host_(values.To(values.type())) {}

  const Tensor& host() const { return host_; }
  void CopyBack() const {
    if (host_.raw_data() != values_.raw_data()) {
      values_.CopyFrom(host_);
    }
  }

 private:
  Tensor values_;
  Tensor host_;
};

class HostCommunicator : public Communicator {
 public:
  explicit HostCommunicator(std::unique_ptr<Transport> transport)
      : transport_(std::move(transport)), worker_([this] { Work(); }) {}

  ~HostCommunicator() override {
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    lock.unlock();
    worker_.join();
  }

  int rank() const override { return transport_->rank(); }
  int size() const override { return transport_->size(); }

  void StartSum(const Tensor& values) override {
    Staged staged(values);
    const std::lock_guard lock(mutex_);
    sums_.push_back(std::move(staged));
    changed_.notify_all();
  }

  void Wait() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_ == sums_.size(); });
    const std::vector<Staged> sums = std::exchange(sums_, {});
    finished_ = 0;
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    for (const Staged& sum : sums) {
      sum.CopyBack();
    }
  }

  void Broadcast(const Tensor& values) override {
    Wait();
    const Staged staged(values);
    transport_->Broadcast(static_cast<char*>(staged.host().raw_data()), values.bytes());
    staged.CopyBack();
  }

  void Abort() override { transport_->Abort(); }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closing_ || finished_ < sums_.size(); });
      if (closing_) {
        return;
      }
      const Tensor values = sums_[finished_].host();
      lock.unlock();
      const std::exception_ptr failure = TrySum(values);
      lock.lock();
      failure_ = failure_ ? failure_ : failure;
      ++finished_;
      changed_.notify_all();
    }
  }

  std::exception_ptr TrySum(const Tensor& values) {
    try {
      VisitReal(values.type(),
                [&](auto zero) { transport_->Sum(values.data<decltype(zero)>(), values.count()); });
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  std::unique_ptr<Transport> transport_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Staged> sums_;  // Started since the last Wait.
  size_t finished_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread worker_;
};

}  // namespace

std::shared_ptr<Communicator> MakeHostCommunicator(std::unique_ptr<Transport> transport) {
  return std::make_shared<HostCommunicator>(std::move(transport));
}

}  // namespace caffe
