#include "solvers/parallel/thread_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/check.hpp"
#include "solvers/parallel/host_communicator.hpp"

namespace caffe {
namespace {

// Where the ranks meet, each with a buffer.
class Rendezvous {
 public:
  explicit Rendezvous(int size) : buffers_(size) {}

  int size() const { return static_cast<int>(buffers_.size()); }

  // The last to come calls `combine` with the buffer of rank 0 and that of each other rank in
  // turn, and then copies the first to them all.
  template <typename T, typename Combine>
  void Attend(int rank, T* values, int64_t count, Combine combine) {
    std::unique_lock lock(mutex_);
    const int64_t round = round_;
    buffers_[rank] = {values, count * sizeof(T)};
    if (!aborted_ && ++present_ == size()) {
      RequireEqualBuffers();
      T* const result = static_cast<T*>(buffers_[0].memory);
      for (int other = 1; other < size(); ++other) {
        std::transform(result, result + count, static_cast<T*>(buffers_[other].memory), result,
                       combine);
      }
      for (int other = 1; other < size(); ++other) {
        std::copy_n(result, count, static_cast<T*>(buffers_[other].memory));
      }
      present_ = 0;
      ++round_;
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return round_ != round || aborted_; });
    DOPPIO_REQUIRE(round_ != round, "another rank has failed.");
  }

  void Abort() {
    const std::lock_guard lock(mutex_);
    aborted_ = true;
    changed_.notify_all();
  }

 private:
  struct Buffer {
    void* memory;
    size_t bytes;
  };

  void RequireEqualBuffers() const {
    for (const Buffer& buffer : buffers_) {
      DOPPIO_REQUIRE(buffer.bytes == buffers_[0].bytes,
                     "the ranks are out of step: one gives {} bytes where another gives {}.",
                     buffer.bytes, buffers_[0].bytes);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Buffer> buffers_;
  int present_ = 0;
  int64_t round_ = 0;
  bool aborted_ = false;
};

class InProcessTransport : public Transport {
 public:
  InProcessTransport(std::shared_ptr<Rendezvous> meeting, int rank)
      : meeting_(std::move(meeting)), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return meeting_->size(); }

  void Sum(float* values, int64_t count) override {
    meeting_->Attend(rank_, values, count, std::plus<>());
  }
  void Sum(double* values, int64_t count) override {
    meeting_->Attend(rank_, values, count, std::plus<>());
  }
  void Broadcast(char* bytes, int64_t count) override {
    meeting_->Attend(rank_, bytes, count, [](char first, char /*other*/) { return first; });
  }
  void Abort() override { meeting_->Abort(); }

 private:
  std::shared_ptr<Rendezvous> meeting_;
  int rank_;
};

}  // namespace

Communicators InProcessCommunicators(int size) {
  DOPPIO_REQUIRE(size >= 1, "the number of ranks must be at least 1, not {}.", size);
  const auto meeting = std::make_shared<Rendezvous>(size);
  Communicators group(size);
  for (int rank = 0; rank < size; ++rank) {
    group[rank] = MakeHostCommunicator(std::make_unique<InProcessTransport>(meeting, rank));
  }
  return group;
}

void RunOnThreads(const Communicators& group,
                  const std::function<void(const std::shared_ptr<Communicator>&)>& run) {
  std::mutex mutex;
  std::exception_ptr first_failure;
  const auto guarded = [&](Communicator* ranks, const auto& action) {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex);
      first_failure = first_failure ? first_failure : std::current_exception();
      ranks->Abort();
    }
  };
  std::vector<std::thread> threads;
  for (const auto& ranks : group) {
    const auto body = [&] { guarded(ranks.get(), [&] { run(ranks); }); };
    guarded(ranks.get(), [&] { threads.emplace_back(body); });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  if (first_failure) {
    std::rethrow_exception(first_failure);
  }
}

}  // namespace caffe
