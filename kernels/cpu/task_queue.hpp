#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/threads.hpp"
#include "kernels/cpu/partition.hpp"

namespace caffe::kernels::cpu {

// Deals out the tasks [0, count). Each thread takes an even run of them in order, so it finds its
// data where the layer before left it, and then helps its neighbours: cores are seldom equally
// fast. A task's result must not depend on the thread that runs it.
class TaskQueue {
 public:
  TaskQueue(int threads, int64_t count) : runs_(std::min(threads, kMostRuns)) {
    for (int run = 0; run < runs_; ++run) {
      const Span tasks = Span{0, count}.Piece(run, runs_);
      cursors_[run].next.store(tasks.begin, std::memory_order_relaxed);
      cursors_[run].end = tasks.end;
    }
  }

  // Calls body(task) for as long as there are tasks for this thread.
  template <typename Body>
  void Work(int thread, const Body& body) {
    for (int turn = 0; turn < std::min(runs_, kHelped + 1); ++turn) {
      Cursor& cursor = cursors_[(thread + turn) % runs_];
      for (int64_t task = cursor.next++; task < cursor.end; task = cursor.next++) {
        body(task);
      }
    }
  }

 private:
  static constexpr int kMostRuns = 64;
  static constexpr int kHelped = 3;

  struct alignas(64) Cursor {
    std::atomic<int64_t> next;
    int64_t end;
  };

  int runs_;
  Cursor cursors_[kMostRuns];
};

// Enough tasks for each thread that the last one is a short wait.
constexpr int64_t kTasksPerThread = 8;

// Like ParallelFor, in ranges that a TaskQueue deals out.
template <typename Body>
void BalancedFor(int64_t items, int64_t cost, const Body& body) {
  const int threads = PartCount(items, cost);
  const int64_t tasks = threads == 1 ? 1 : std::min(items, threads * kTasksPerThread);
  TaskQueue queue(threads, tasks);
  ParallelParts(threads, threads, [&](int thread, int64_t /*begin*/, int64_t /*end*/) {
    queue.Work(thread, [&](int64_t task) {
      const Span range = Span{0, items}.Piece(task, tasks);
      body(range.begin, range.end);
    });
  });
}

}  // namespace caffe::kernels::cpu
