#include "layers/data/internal_thread.hpp"

#include <exception>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/caffe.hpp"

namespace caffe {

InternalThread::~InternalThread() { StopInternalThread(); }

void InternalThread::StartInternalThread() { StartSeededThread(Caffe::random().Next()); }

void InternalThread::StartSeededThread(uint64_t seed) {
  DOPPIO_REQUIRE(!is_started(), "the thread is running. Stop it before starting it again.");
  must_stop_ = false;
  thread_ = std::thread([this, seed, mode = Caffe::mode()] {
    Caffe::set_mode(mode);
    Caffe::set_random_seed(seed);
    try {
      InternalThreadEntry();
    } catch (const std::exception& error) {
      LOG(ERROR) << "A thread has ended early: " << error.what();
    }
  });
}

void InternalThread::StopInternalThread() {
  if (is_started()) {
    must_stop_ = true;
    WakeInternalThread();
    thread_.join();
  }
}

}  // namespace caffe
