// Many threads infer at once, each with its own net over one copy of the weights.
#include "base/threads.hpp"

#include <atomic>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "test/nets.hpp"

namespace caffe {
namespace {

const char* const kServedNet = R"(
  layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 16, 16, 16] } } }
  layer { name: 'conv' type: 'Convolution' bottom: 'x' top: 'conv'
          convolution_param { num_output: 32 kernel_size: 3 pad: 1 weight_filler { type: 'xavier' } } }
  layer { name: 'norm' type: 'BatchNorm' bottom: 'conv' top: 'conv' }
  layer { name: 'scale' type: 'Scale' bottom: 'conv' top: 'conv'
          scale_param { bias_term: true filler { type: 'uniform' max: 0.01 } } }
  layer { name: 'act' type: 'PReLU' bottom: 'conv' top: 'conv' }
  layer { name: 'groups' type: 'Convolution' bottom: 'conv' top: 'groups'
          convolution_param { num_output: 16 kernel_size: 3 group: 8 weight_filler { type: 'xavier' } } }
  layer { name: 'y' type: 'InnerProduct' bottom: 'groups' top: 'y'
          inner_product_param { num_output: 10 weight_filler { type: 'xavier' } } })";

constexpr int kServingThreads = 4;

std::unique_ptr<Net<float>> SeededServedNet() {
  Caffe::set_random_seed(5);
  return MakeNet(kServedNet);
}

Tensor Serve(Net<float>* net, int request) {
  Random random(request);
  net->set_tensor("x", RandomTensor({1 + request % 3, 16, 16, 16}, &random));
  net->Forward();
  return net->tensor("y");
}

class SharedWeights : public testing::TestWithParam<int> {
 protected:
  void SetUp() override { SetThreadCount(GetParam()); }
  void TearDown() override { SetThreadCount(pool_before_); }

 private:
  int pool_before_ = ThreadCount();
};

// The weights are not filled until the threads first read them. Meanwhile one thread takes
// pointers to them, as a user's layer would, and another pins them and lets go.
TEST_P(SharedWeights, GiveEachThreadWhatItWouldGetAlone) {
  const auto alone = SeededServedNet();
  const auto owner = SeededServedNet();
  std::atomic<int> ready = 0;
  const auto serve = [&](int thread) {
    const auto net = MakeNet(kServedNet);
    net->ShareTrainedLayersWith(owner.get());
    for (++ready; ready < kServingThreads;) {
      std::this_thread::yield();
    }
    std::vector<Tensor> results;
    for (size_t pass = 0; pass < net->params().size(); ++pass) {
      results.push_back(Serve(net.get(), thread + static_cast<int>(pass)));
      if (thread == 0) {
        net->params()[pass]->cpu_data();
      } else if (thread == 1) {
        net->params()[net->params().size() - 1 - pass]->data()->Pin();
      }
      EXPECT_EQ(net->params()[pass]->data(), owner->params()[pass]->data());
    }
    return results;
  };
  std::vector<std::future<std::vector<Tensor>>> served(kServingThreads);
  for (int thread = 0; thread < kServingThreads; ++thread) {
    served[thread] = std::async(std::launch::async, serve, thread);
  }
  for (int thread = 0; thread < kServingThreads; ++thread) {
    int request = thread;
    for (const Tensor& result : served[thread].get()) {
      EXPECT_EQ(result.ToVector<float>(), Serve(alone.get(), request++).ToVector<float>());
    }
  }
}

TEST_P(SharedWeights, ServeThreadsOfAnOpenMpTeam) {
  const auto owner = SeededServedNet();
  std::vector<Tensor> results(kServingThreads);
  ParallelParts(kServingThreads, kServingThreads, [&](int part, int64_t, int64_t) {
    const auto net = MakeNet(kServedNet);
    net->ShareTrainedLayersWith(owner.get());
    results[part] = Serve(net.get(), part);
  });
  for (int part = 0; part < kServingThreads; ++part) {
    EXPECT_TRUE(Agree(results[part], Serve(owner.get(), part)));
  }
}

INSTANTIATE_TEST_SUITE_P(PoolsOf, SharedWeights, testing::Values(1, 3));

}  // namespace
}  // namespace caffe
