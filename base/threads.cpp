#include "base/threads.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>

#include <omp.h>

#include "base/check.hpp"
#include "base/processor.hpp"

namespace caffe {
namespace {

// Less work than this is done sooner than another thread wakes.
constexpr double kSmallestPart = 16384;

thread_local bool serial_thread = false;

std::atomic<int>& PoolSize() {
  static std::atomic<int> size =
      std::getenv("OMP_NUM_THREADS") != nullptr ? omp_get_max_threads() : UsableCores();
  return size;
}

}  // namespace

int ThreadCount() {
  const bool alone = serial_thread || omp_in_parallel() != 0 || omp_get_max_active_levels() == 0;
  return alone ? 1 : std::min(PoolSize().load(), omp_get_thread_limit());
}

void SetThreadCount(int count) {
  DOPPIO_REQUIRE(count >= 1, "the number of threads must be at least 1, not {}.", count);
  PoolSize() = count;
}

FixedTeamScope::FixedTeamScope()
    : threads_before_(omp_get_max_threads()), dynamic_before_(omp_get_dynamic()) {
  omp_set_num_threads(ThreadCount());
  omp_set_dynamic(0);
}

FixedTeamScope::~FixedTeamScope() {
  omp_set_num_threads(threads_before_);
  omp_set_dynamic(dynamic_before_);
}

SerialScope::SerialScope() : was_serial_(std::exchange(serial_thread, true)) {}

SerialScope::~SerialScope() { serial_thread = was_serial_; }

int PartCount(int64_t items, int64_t cost) {
  const auto count = static_cast<double>(items);
  const double worthwhile = std::min(count, count * static_cast<double>(cost) / kSmallestPart);
  return static_cast<int>(std::clamp<double>(worthwhile, 1, ThreadCount()));
}

void ParallelParts(int parts, int64_t items, FunctionRef<void(int, int64_t, int64_t)> body) {
  if (parts == 1) {
    body(0, 0, items);
    return;
  }
  std::exception_ptr failure;
  int failed_part = parts;
  // Always the whole team: OpenMP ends and restarts threads when a team's size changes.
#pragma omp parallel for schedule(static, 1) num_threads(ThreadCount())
  for (int part = 0; part < parts; ++part) {
    try {
      const SerialScope nested;
      body(part, items * part / parts, items * (part + 1) / parts);
    } catch (...) {
#pragma omp critical(doppio_failure)
      if (part < failed_part) {
        failed_part = part;
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void ParallelFor(int64_t items, int64_t cost, FunctionRef<void(int64_t, int64_t)> body) {
  ParallelParts(PartCount(items, cost), items,
                [&](int part, int64_t begin, int64_t end) { body(begin, end); });
}

}  // namespace caffe
