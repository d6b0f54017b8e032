#include "base/thread_pool.hpp"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <system_error>
#include <thread>

#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace caffe {
namespace {

using std::chrono::microseconds;

// Longer than the gaps between a net's kernels, and much shorter than a time slice.
microseconds SpinTime() {
  static const microseconds kTime = [] {
    const char* const policy = std::getenv("OMP_WAIT_POLICY");
    return microseconds(policy != nullptr && strcasecmp(policy, "passive") == 0 ? 0 : 300);
  }();
  return kTime;
}

void Relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

// Under OMP_PROC_BIND, OpenMP has tied the first thread to one place, which a new one inherits.
void MoveToPlace(int index) {
  if (omp_get_proc_bind() == omp_proc_bind_false || omp_get_num_places() == 0) {
    return;
  }
  const int place = index % omp_get_num_places();
  std::vector<int> cores(omp_get_place_num_procs(place));
  omp_get_place_proc_ids(place, cores.data());
  cpu_set_t set = {};
  for (const int core : cores) {
    CPU_SET(core, &set);
  }
  sched_setaffinity(0, sizeof(set), &set);
}

void DeletePool(void* pool) { delete static_cast<ThreadPool*>(pool); }

// Unlike a thread_local, the main thread's pool still serves the destructors of static objects.
pthread_key_t PoolKey() {
  static const pthread_key_t kKey = [] {
    pthread_key_t key = 0;
    pthread_key_create(&key, DeletePool);
    const auto end_pool = [] {
      DeletePool(pthread_getspecific(PoolKey()));
      pthread_setspecific(PoolKey(), nullptr);
    };
    pthread_atfork(end_pool, nullptr, nullptr);
    return key;
  }();
  return kKey;
}

}  // namespace

// The state of a share. One thread waits for kIdle, and one for kOffered.
class ThreadPool::Signal {
 public:
  enum State { kIdle, kOffered, kTaken };

  // Here and in WaitFor, a store must be seen before the load after it. An exchange ensures that
  // even under qemu, which lets Arm's sequentially consistent loads pass its stores.
  void Set(State value) {
    value_.exchange(value);
    if (asleep_[value] != 0 && asleep_[value].exchange(0) != 0) {
      syscall(SYS_futex, &asleep_[value], FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
    }
  }

  // Wakes nobody.
  bool Replace(State expected, State value) {
    return value_ == expected && value_.compare_exchange_strong(expected, value);
  }

  void WaitFor(State wanted) {
    while (!SpinFor(wanted)) {
      asleep_[wanted].exchange(1);
      if (value_ != wanted) {
        syscall(SYS_futex, &asleep_[wanted], FUTEX_WAIT_PRIVATE, 1, nullptr, nullptr, 0);
      }
    }
  }

 private:
  bool SpinFor(State wanted) const {
    // From then on it lets other threads have its core: the one that it waits for may be there.
    constexpr microseconds kSelfish(20);
    const auto start = std::chrono::steady_clock::now();
    while (value_ != wanted) {
      const auto waited = std::chrono::steady_clock::now() - start;
      if (waited >= SpinTime()) {
        return false;
      }
      waited > kSelfish ? std::this_thread::yield() : Relax();
    }
    return true;
  }

  std::atomic<State> value_ = kIdle;
  std::atomic<int> asleep_[2] = {};  // By the state that is waited for.
};

// Two cache lines, as processors fetch them in pairs.
class alignas(128) ThreadPool::Worker {
 public:
  explicit Worker(int index) : index_(index) {
    try {
      thread_ = std::thread([this] { Serve(); });
    } catch (const std::system_error&) {
      // The system allows no more threads, so others take this one's shares.
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (thread_.joinable()) {
      Offer(nullptr, nullptr);
      thread_.join();
    }
  }

  // `next` has the share after this one, or is null.
  void Offer(const FunctionRef<void(int)>* share, Worker* next) {
    share_ = share;
    next_ = next;
    state_.Set(Signal::kOffered);
  }

  // Runs the share on offer unless another thread has begun it, and likewise those after it.
  // Returns false on the offer to end.
  bool TakeShares() {
    if (!state_.Replace(Signal::kOffered, Signal::kTaken)) {
      return true;
    }
    if (share_ == nullptr) {
      return false;
    }
    (*share_)(index_);
    if (next_ != nullptr) {
      next_->TakeShares();
    }
    state_.Set(Signal::kIdle);
    return true;
  }

  void WaitUntilDone() { state_.WaitFor(Signal::kIdle); }

 private:
  void Serve() {
    MoveToPlace(index_);
    do {
      state_.WaitFor(Signal::kOffered);
    } while (TakeShares());
  }

  Signal state_;
  const FunctionRef<void(int)>* share_ = nullptr;
  Worker* next_ = nullptr;
  int index_;
  std::thread thread_;
};

ThreadPool& ThreadPool::OfThisThread() {
  auto* pool = static_cast<ThreadPool*>(pthread_getspecific(PoolKey()));
  if (pool == nullptr) {
    pool = new ThreadPool;
    pthread_setspecific(PoolKey(), pool);
  }
  return *pool;
}

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() = default;

void ThreadPool::Run(int count, FunctionRef<void(int)> share) {
  const int others = count - 1;
  for (int made = static_cast<int>(workers_.size()); made < others; ++made) {
    workers_.push_back(std::make_unique<Worker>(made + 1));
  }
  for (int i = 0; i < others; ++i) {
    workers_[i]->Offer(&share, i + 1 < others ? workers_[i + 1].get() : nullptr);
  }
  share(0);
  for (int i = 0; i < others; ++i) {
    workers_[i]->TakeShares();
  }
  for (int i = 0; i < others; ++i) {
    workers_[i]->WaitUntilDone();
  }
}

}  // namespace caffe
