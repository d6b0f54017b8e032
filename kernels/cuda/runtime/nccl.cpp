#include <nccl.h>

#include "kernels/cuda/collectives.hpp"
#include "kernels/cuda/runtime/cuda_gpu.hpp"
#include "kernels/cuda/runtime/event.hpp"

namespace caffe::kernels::cuda {

inline void RequireSuccess(ncclResult_t status, const char* call) {
  DOPPIO_REQUIRE(status == ncclSuccess, "NCCL failed: {} (from {}). NCCL_DEBUG=WARN says more.",
                 ncclGetErrorString(status), call);
}

namespace {

class Nccl : public Collectives {
 public:
  explicit Nccl(const std::vector<Device*>& gpus) {
    std::vector<int> indices;
    for (Device* gpu : gpus) {
      const DeviceScope scope(gpu->index());
      cudaStream_t stream = nullptr;
      DOPPIO_CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
      ranks_.push_back({static_cast<CudaGpu*>(gpu), {stream, &cudaStreamDestroy}, {}, nullptr});
      indices.push_back(gpu->index());
    }
    std::vector<ncclComm_t> ends(gpus.size());
    DOPPIO_CUDA(ncclCommInitAll, ends.data(), ends.size(), indices.data());
    for (size_t i = 0; i < ends.size(); ++i) {
      ranks_[i].end.reset(ends[i], &ncclCommDestroy);
    }
  }

  void StartSum(const std::vector<Tensor>& values) override {
    Start(values, [](const Tensor& x, const Rank& rank) {
      return ncclAllReduce(x.raw_data(), x.raw_data(), x.count(),
                           x.type() == ElementType::kFloat64 ? ncclDouble : ncclFloat, ncclSum,
                           rank.end.get(), rank.stream.get());
    });
  }

  void StartBroadcast(const std::vector<Tensor>& values) override {
    Start(values, [](const Tensor& x, const Rank& rank) {
      return ncclBroadcast(x.raw_data(), x.raw_data(), x.bytes(), ncclUint8, 0, rank.end.get(),
                           rank.stream.get());
    });
  }

  void Join(int index) override {
    const Rank& rank = ranks_[index];
    rank.gpu->queue().Directly([&](cudaStream_t queue) {
      rank.reached.Mark(rank.stream.get());
      rank.reached.Precede(queue);
    });
  }

 private:
  struct Rank {
    CudaGpu* gpu;
    std::shared_ptr<CUstream_st> stream;
    Event reached;
    std::shared_ptr<ncclComm> end;
  };

  void Start(const std::vector<Tensor>& values,
             ncclResult_t (*exchange)(const Tensor&, const Rank&)) {
    for (const Rank& rank : ranks_) {
      rank.gpu->queue().Directly([&](cudaStream_t queue) {
        rank.reached.Mark(queue);
        rank.reached.Precede(rank.stream.get());
      });
    }
    RequireSuccess(ncclGroupStart(), "ncclGroupStart");
    ncclResult_t status = ncclSuccess;
    for (size_t i = 0; i < ranks_.size() && status == ncclSuccess; ++i) {
      status = exchange(values[i], ranks_[i]);
    }
    RequireSuccess(ncclGroupEnd(), "ncclGroupEnd");
    RequireSuccess(status, "an exchange");
  }

  std::vector<Rank> ranks_;
};

const bool kNcclIsLinked = [] {
  Collectives::open = [](const std::vector<Device*>& gpus) -> std::unique_ptr<Collectives> {
    return std::make_unique<Nccl>(gpus);
  };
  return true;
}();

}  // namespace
}  // namespace caffe::kernels::cuda
