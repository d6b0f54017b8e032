// Data layers in a forked child.
#include <functional>

#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.hpp"
#include "data/workers.hpp"
#include "io/hdf5.hpp"
#include "layers/data/base_data_layer.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// Whether `check` ends in a child with no failed expectation.
bool HoldsInChild(const std::function<void()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    EXPECT_NO_THROW(check());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

// ThreadSanitizer ends a child that starts a thread.
class ForkedChild : public testing::Test {
 protected:
  void SetUp() override {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
    GTEST_SKIP();
#endif
#endif
  }
};

TEST_F(ForkedChild, RunsDestroysAndRebuildsTheParentsNet) {
  Hdf5Writer rows(ScratchPath("a.h5"));
  rows.Write("data", Tensor::Full({5, 1}, ElementType::kFloat32, 0));
  rows.Write("label", Tensor::FromVector<float>({5}, {0, 1, 2, 3, 4}));
  rows.Commit();
  ScratchFile("list", "a.h5");
  ScratchDatabase("lmdb", CountingDatums(5));
  ScratchDatabase("leveldb", CountingDatums(5), "leveldb");
  const std::string layers[][2] = {{"HDF5Data", "hdf5_data_param { source: 'list' batch_size: 2 }"},
                                   {"Data", "data_param { source: 'lmdb' batch_size: 2 }"},
                                   {"Data", "data_param { source: 'leveldb' batch_size: 2 }"}};
  for (const auto& layer : layers) {
    auto net = DataNet(layer[0], layer[1]);
    net->Forward();
    EXPECT_TRUE(HoldsInChild([&] { net.reset(); }));
    EXPECT_TRUE(HoldsInChild([&] {
      EXPECT_THAT(NextBatches(*net, "label", 6), ElementsAre(2, 3, 4, 0, 1, 2, 3, 4, 0, 1, 2, 3));
      net = DataNet(layer[0], layer[1]);
      EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(0, 1));
    }));
    EXPECT_THAT(NextBatches(*net, "label"), ElementsAre(2, 3));
  }
}

TEST_F(ForkedChild, StartsThreadsOfItsOwn) {
  auto workers = std::make_unique<Workers>();
  const auto count_calls = [&] {
    std::atomic<int> calls = 0;
    workers->Run(3, [&] { ++calls; });
    ParallelParts(2, 2, [&](int part, int64_t begin, int64_t end) { ++calls; });
    EXPECT_EQ(calls, 5);
  };
  count_calls();
  EXPECT_TRUE(HoldsInChild([&] {
    count_calls();
    workers.reset();
  }));
  count_calls();
}

class StuckDataLayer : public BasePrefetchingDataLayer<float> {
 public:
  StuckDataLayer() : BasePrefetchingDataLayer(LayerParameter()) {}
  ~StuckDataLayer() override { StopInternalThread(); }

 protected:
  void load_batch(Batch<float>* batch) override { never_filled_.pop(); }

 private:
  BlockingQueue<int> never_filled_;
};

TEST_F(ForkedChild, IsToldThatAUsersLoaderIsGone) {
  auto layer = std::make_unique<StuckDataLayer>();
  Blob<float> data;
  layer->SetUp({}, {&data});
  layer->StartInternalThread();
  EXPECT_TRUE(HoldsInChild([&] {
    EXPECT_THAT([&] { layer->Forward({}, {&data}); }, FailsWith("Build the net after the fork"));
    layer.reset();
  }));
}

TEST_F(ForkedChild, LeavesTheParentsHdf5OutputAlone) {
  auto net =
      MakeNet(R"(layer { type: 'DummyData' top: ['x', 'y'] dummy_data_param { shape { dim: 1 } } }
      layer { type: 'HDF5Output' bottom: ['x', 'y'] hdf5_output_param { file_name: ')" +
              ScratchPath("out.h5") + "' } }");
  EXPECT_TRUE(HoldsInChild([&] { net.reset(); }));
  net->Forward();
  EXPECT_TRUE(HoldsInChild([&] {
    EXPECT_THAT([&] { net->Forward(); }, FailsWith("by the parent"));
    net.reset();
  }));
  net->Forward();
  net.reset();
  EXPECT_EQ(Hdf5Reader(ScratchPath("out.h5")).Dataset("data").shape()[0], 2);
}

}  // namespace
}  // namespace caffe
