// Long runs leave memory flat.
#include <filesystem>
#include <thread>

#include <malloc.h>

#include "base/arena.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

// Less than a byte for each repetition, where the smallest leak would be 32.
constexpr int64_t kHeapSlack = 8 << 10;

int64_t HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

const Arena& ArenaOf(const Net<float>& net) {
  return dynamic_cast<const Arena&>(*net.context().allocator);
}

TEST(Memory, IsFlatOverAHundredThousandSteps) {
  const auto solver = MakeSolver(R"(
    type: "Adam" base_lr: 1e-4 lr_policy: "fixed" average_loss: 10 display: 100
    test_interval: 1000 test_iter: 1 snapshot_after_train: false
    net_param {
      layer { type: "DummyData" top: "x" top: "label"
              dummy_data_param { shape { dim: [2, 3] } shape { dim: 2 }
                                 data_filler { type: "gaussian" } data_filler { value: 1 } } }
      layer { type: "Dropout" bottom: "x" top: "x" }
      layer { name: "scores" type: "InnerProduct" bottom: "x" top: "y"
              inner_product_param { num_output: 2 weight_filler { type: "xavier" } } }
      layer { type: "SoftmaxWithLoss" bottom: "y" bottom: "label" top: "loss" } })");
  solver->Step(2000);
  const int64_t heap = HeapBytes();
  const size_t peak = ArenaOf(*solver->net()).peak_bytes();
  solver->Step(100000);
  EXPECT_LE(HeapBytes(), heap + kHeapSlack);
  EXPECT_EQ(ArenaOf(*solver->net()).peak_bytes(), peak);
}

TEST(Memory, IsFlatOverEpochsOfImagesAndSnapshots) {
  const std::string list = ScratchFile("list.txt", "0.png 0\n1.jpg 1\n2.png 1\n");
  const auto solver = MakeSolver(
      kFixedRate + fmt::format(R"(snapshot: 100 snapshot_keep: 2
    net_param {{
      layer {{ type: "ImageData" top: "x" top: "label"
               transform_param {{ crop_size: 4 mirror: true scale: 0.001 }}
               image_data_param {{ source: "{}" root_folder: "{}" batch_size: 2 shuffle: true }} }}
      layer {{ name: "scores" type: "InnerProduct" bottom: "x" top: "y"
               inner_product_param {{ num_output: 2 weight_filler {{ type: "xavier" }} }} }}
      layer {{ type: "SoftmaxWithLoss" bottom: "y" bottom: "label" top: "loss" }} }})",
                               list,
                               std::filesystem::absolute("test/reference/data/images/").string()));
  solver->Step(1000);
  const int64_t heap = HeapBytes();
  solver->Step(10000);
  // The loader is at any point of an image, and its decoder's buffers count.
  constexpr int64_t kOneImage = 128 << 10;
  EXPECT_LE(HeapBytes(), heap + kHeapSlack + kOneImage);
}

// No size comes twice, so whatever is kept for each would grow.
TEST(Memory, IsFlatOverTenThousandInputSizes) {
  const auto net = MakeNet(R"(
    force_backward: true input: "x" input_shape { dim: [1, 1, 4, 4] }
    layer { type: "Convolution" bottom: "x" top: "a"
            convolution_param { num_output: 2 kernel_size: 3 stride: 4 pad: 1 } }
    layer { type: "ReLU" bottom: "a" top: "a" }
    layer { type: "Pooling" bottom: "a" top: "b" pooling_param { global_pooling: true } }
    layer { type: "Softmax" bottom: "b" top: "c" })");
  // Each number below 110^2 gives another size, in a scattered order.
  const auto run = [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      const int64_t size = i * 7919 % (110 * 110);
      net->set_tensor(
          "x", Tensor::Full({1, 1, 110 - size / 110, 110 - size % 110}, ElementType::kFloat32, 1));
      net->ForwardBackward();
    }
  };
  // glibc counts the blocks that a thread keeps for reuse, of every size, until the thread ends.
  std::thread(run, 0, 2000).join();
  const int64_t heap = HeapBytes();
  const size_t in_use = ArenaOf(*net).bytes_in_use();
  std::thread(run, 2000, 12000).join();
  std::thread(run, 1999, 2000).join();
  EXPECT_LE(HeapBytes(), heap + kHeapSlack);
  EXPECT_EQ(ArenaOf(*net).bytes_in_use(), in_use);
}

}  // namespace
}  // namespace caffe
