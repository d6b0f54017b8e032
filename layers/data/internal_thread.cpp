#include "layers/data/internal_thread.hpp"

#include <exception>

#include <glog/logging.h>

#include "base/check.hpp"
#include "base/device.hpp"
#include "framework/rng.hpp"

namespace caffe {
namespace {

thread_local InternalThread* current_thread = nullptr;

}  // namespace

InternalThread::~InternalThread() { StopInternalThread(); }

void InternalThread::StartInternalThread() { StartSeededThread(caffe_rng_rand()); }

void InternalThread::StartSeededThread(uint64_t seed) {
  DOPPIO_REQUIRE(!is_started(), "the thread is running. Stop it before starting it again.");
  must_stop_ = false;
  thread_ = std::thread([this, seed, mode = Caffe::mode(), gpu = Caffe::device(),
                         count = Caffe::solver_count(), rank = Caffe::solver_rank(),
                         multiprocess = Caffe::multiprocess()] {
    current_thread = this;
    if (gpu != nullptr) {
      Caffe::SetDevice(gpu->index());
    }
    Caffe::set_mode(mode);
    Caffe::set_random_seed(seed);
    Caffe::set_solver_count(count);
    Caffe::set_solver_rank(rank);
    Caffe::set_multiprocess(multiprocess);
    try {
      InternalThreadEntry();
    } catch (const Stopped&) {
      return;
    } catch (...) {
      OnThreadFailure(std::current_exception());
    }
  });
}

void InternalThread::OnThreadFailure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    LOG(ERROR) << "A thread has ended early: " << error.what();
  } catch (...) {
    LOG(ERROR) << "A thread has ended early, by an exception of an unknown type.";
  }
}

void InternalThread::StopInternalThread() {
  lost_to_fork_ = false;
  if (is_started()) {
    must_stop_ = true;
    Wake();
    thread_.join();
  }
}

std::unique_lock<std::mutex> InternalThread::Await(std::mutex* mutex,
                                                   std::condition_variable* changed,
                                                   const std::function<bool()>& ready) {
  InternalThread* const self = current_thread;
  std::unique_lock lock(*mutex);
  if (self == nullptr) {
    changed->wait(lock, ready);
  }
  while (self != nullptr && !ready()) {
    // Wake takes wait_guard_ and then `mutex`, so they are never taken in the other order.
    lock.unlock();
    self->SetWait(mutex, changed);
    lock.lock();
    changed->wait(lock, [&] { return self->must_stop() || ready(); });
    lock.unlock();
    self->SetWait(nullptr, nullptr);
    if (self->must_stop()) {
      throw Stopped();  // NOLINT(hicpp-exception-baseclass)
    }
    lock.lock();
  }
  return lock;
}

void InternalThread::SetWait(std::mutex* mutex, std::condition_variable* changed) {
  const std::lock_guard guard(wait_guard_);
  wait_mutex_ = mutex;
  wait_condition_ = changed;
}

void InternalThread::ForgetThread() {
  lost_to_fork_ = lost_to_fork_ || is_started();
  ResetAfterFork(&thread_);
  ResetAfterFork(&wait_guard_);
  SetWait(nullptr, nullptr);
}

void InternalThread::Wake() {
  const std::lock_guard guard(wait_guard_);
  if (wait_mutex_ != nullptr) {
    const std::lock_guard lock(*wait_mutex_);
    wait_condition_->notify_all();
  }
}

}  // namespace caffe
