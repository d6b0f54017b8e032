// The MPI plugin, libdoppio_mpi.so. The command loads it only under a launcher, so nothing else
// needs MPI. An error in MPI ends the job, with MPI's own message.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#define OMPI_SKIP_MPICXX 1
#include <openmpi/mpi.h>

#include "solvers/parallel/transport.hpp"

namespace caffe {
namespace {

// MPI counts in int.
constexpr int64_t kLongestMessage = 1 << 28;

// MPI spins while it waits, which would take a core from the backward pass. So ranks wait for each
// other here, mostly asleep, and enter an exchange only when all are ready.
void AwaitAllRanks() {
  constexpr int kEagerPolls = 50;
  constexpr std::chrono::microseconds kNap(50);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  int done = 0;
  for (int64_t polls = 0; done == 0; ++polls) {
    if (polls > kEagerPolls) {
      std::this_thread::sleep_for(kNap);
    }
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

template <typename T, typename Exchange>
void InMessages(T* values, int64_t count, Exchange exchange) {
  AwaitAllRanks();
  for (int64_t start = 0; start < count; start += kLongestMessage) {
    exchange(values + start, static_cast<int>(std::min(count - start, kLongestMessage)));
  }
}

template <typename T>
void SumInPlace(T* values, int64_t count, MPI_Datatype type) {
  InMessages(values, count, [&](T* part, int length) {
    MPI_Allreduce(MPI_IN_PLACE, part, length, type, MPI_SUM, MPI_COMM_WORLD);
  });
}

class MpiTransport : public Transport {
 public:
  MpiTransport() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  ~MpiTransport() override { MPI_Finalize(); }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void Sum(float* values, int64_t count) override { SumInPlace(values, count, MPI_FLOAT); }
  void Sum(double* values, int64_t count) override { SumInPlace(values, count, MPI_DOUBLE); }
  void Broadcast(char* bytes, int64_t count) override {
    InMessages(bytes, count, [](char* part, int length) {
      MPI_Bcast(part, length, MPI_BYTE, 0, MPI_COMM_WORLD);
    });
  }
  // The launcher ends the other ranks when one exits without finalizing.
  void Abort() override { std::_Exit(EXIT_FAILURE); }

 private:
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace
}  // namespace caffe

caffe::Transport* DoppioJoinMpiJob() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  return provided >= MPI_THREAD_SERIALIZED ? new caffe::MpiTransport : nullptr;
}
