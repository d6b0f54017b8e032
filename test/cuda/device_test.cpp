// Blobs, nets and solvers on a GPU.
#include <thread>

#include <fmt/format.h>

#include "compat/layer_registration.hpp"
#include "compat/macros.hpp"
#include "compat/math_functions.hpp"
#include "io/prototxt.hpp"
#include "kernels/kernel_log.hpp"
#include "layers/activation/neuron_layer.hpp"
#include "solvers/sgd_solvers.hpp"
#include "test/cuda/simulated_gpu.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

// Squares its bottom, as a layer written for Caffe would.
template <typename Dtype>
class HostSquareLayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    caffe_sqr(top[0]->count(), bottom[0]->cpu_data(), top[0]->mutable_cpu_data());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    const int count = top[0]->count();
    caffe_mul(count, bottom[0]->cpu_data(), top[0]->cpu_diff(), bottom[0]->mutable_cpu_diff());
    caffe_scal<Dtype>(count, 2, bottom[0]->mutable_cpu_diff());
  }
};
REGISTER_LAYER_CLASS(HostSquare);

template <typename Dtype>
class GpuSquareLayer : public HostSquareLayer<Dtype> {
 public:
  using HostSquareLayer<Dtype>::HostSquareLayer;

 protected:
  void Forward_gpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    caffe_gpu_powx<Dtype>(top[0]->count(), bottom[0]->gpu_data(), 2, top[0]->mutable_gpu_data());
  }
  void Backward_gpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override {
    const int count = top[0]->count();
    caffe_gpu_mul(count, bottom[0]->gpu_data(), top[0]->gpu_diff(), bottom[0]->mutable_gpu_diff());
    caffe_gpu_scal<Dtype>(count, 2, bottom[0]->mutable_gpu_diff());
  }
};
REGISTER_LAYER_CLASS(GpuSquare);

// x -> (x + 1)^2 + 1, with `square` in the middle.
std::unique_ptr<Net<float>> NetAround(const std::string& square) {
  auto net = MakeNet(fmt::format(R"(force_backward: true
      layer {{ type: 'Input' top: 'x' input_param {{ shape {{ dim: 2 }} }} }}
      layer {{ type: 'Power' bottom: 'x' top: 'a' power_param {{ shift: 1 }} }}
      layer {{ type: '{}' bottom: 'a' top: 'b' power_param {{ power: 2 }} }}
      layer {{ type: 'Power' bottom: 'b' top: 'y' power_param {{ shift: 1 }} }})",
                                 square));
  net->set_tensor("x", Tensor::FromVector<float>({2}, {1, 2}));
  return net;
}

const char* const kResidualNet = R"(
    layer { name: 'in' type: 'Input' top: 'x' top: 'label'
            input_param { shape { dim: [4, 4, 6, 6] } shape { dim: 4 } } }
    layer { name: 'conv' type: 'Convolution' bottom: 'x' top: 'a'
            convolution_param { num_output: 4 kernel_size: 3 pad: 1 weight_filler { type: 'msra' } } }
    layer { name: 'norm' type: 'BatchNorm' bottom: 'a' top: 'a' }
    layer { name: 'scale' type: 'Scale' bottom: 'a' top: 'a' scale_param { bias_term: true } }
    layer { name: 'sum' type: 'Eltwise' bottom: 'a' bottom: 'x' top: 'b' }
    layer { name: 'relu' type: 'ReLU' bottom: 'b' top: 'b' }
    layer { name: 'fixed' type: 'BatchNorm' bottom: 'b' top: 'c'
            batch_norm_param { use_global_stats: true eps: 1 } }
    layer { name: 'pool' type: 'Pooling' bottom: 'c' top: 'd' pooling_param { kernel_size: 2 } }
    layer { name: 'drop' type: 'Dropout' bottom: 'd' top: 'd' }
    layer { name: 'fc' type: 'InnerProduct' bottom: 'd' top: 'scores'
            inner_product_param { num_output: 3 weight_filler { type: 'xavier' } } }
    layer { name: 'loss' type: 'SoftmaxWithLoss' bottom: 'scores' bottom: 'label' top: 'loss' })";

class Training {
 public:
  explicit Training(const std::string& options = "")
      : solver_(ParseSolver(fmt::format("net_param {{ {} }} base_lr: 0.05 lr_policy: 'fixed' "
                                        "momentum: 0.9 random_seed: 3 {}",
                                        kResidualNet, options))) {
    solver_.KeepOnlyOutputs();
  }

  Solver<float>& solver() { return solver_; }
  Net<float>& net() { return *solver_.net(); }
  Blob<float>& weight() { return *net().params()[0]; }

  void Step(int steps, float label = 1, float gain = 1) {
    for (int step = 0; step < steps; ++step) {
      net().set_tensor("x", RandomTensor({4, 4, 6, 6}, &random_, -gain, gain));
      net().set_tensor("label", Tensor::FromVector<float>({4}, {0, label, 2, 1}));
      solver_.Step(1);
    }
  }

 private:
  SGDSolver<float> solver_;
  Random random_{5};
};

Tensor WeightAfterTrainingOnTheCpu(int steps) {
  const PlanScope reference(false);
  Training training;
  training.Step(steps);
  return training.weight().data_tensor();
}

TEST(GpuPointers, FollowCaffesStates) {
  SyncedMemory memory(3);
  EXPECT_EQ(memory.head(), SyncedMemory::UNINITIALIZED);
  auto* const host = static_cast<char*>(memory.mutable_cpu_data());
  host[1] = 7;
  EXPECT_EQ(memory.head(), SyncedMemory::HEAD_AT_CPU);
  char copy[3] = {1, 1, 1};
  caffe_gpu_memcpy(3, memory.gpu_data(), copy);
  EXPECT_THAT(copy, ElementsAre(0, 7, 0));
  EXPECT_EQ(memory.head(), SyncedMemory::SYNCED);
  caffe_gpu_memset(3, 9, memory.mutable_gpu_data());
  EXPECT_EQ(memory.head(), SyncedMemory::HEAD_AT_GPU);
  EXPECT_EQ(memory.cpu_data(), host);
  EXPECT_EQ(host[2], 9);
  EXPECT_EQ(memory.head(), SyncedMemory::SYNCED);
}

TEST(GpuPointers, StayLiveOnEitherSide) {
  const auto net = NetAround("Power");
  float* const x = net->blob("x").mutable_gpu_data();
  const float* const y = net->blob("y").cpu_data();
  caffe_gpu_set(2, 3.0F, x);
  net->Forward();
  EXPECT_EQ(y[1], 17);
}

TEST(GpuPointers, CanBeHandedIn) {
  const auto net = NetAround("Power");
  Blob<float> mine({2});
  net->blob("x").set_gpu_data(mine.mutable_gpu_data());
  caffe_gpu_set(2, 2.0F, mine.mutable_gpu_data());
  net->Forward();
  EXPECT_EQ(net->blob("y").data_at({1}), 10);
  int shape = 0;
  caffe_copy(1, mine.gpu_shape(), &shape);
  EXPECT_EQ(shape, 2);
}

TEST(GpuTensor, IsNeverReadByTheHost) {
  const Tensor x = Tensor::Full({2}, ElementType::kFloat32, 1)
                       .Clone(Layout::kPlain, Caffe::device()->allocator());
  EXPECT_THAT([&] { x.data<float>(); }, FailsWith("is on GPU 0, not on the host"));
  EXPECT_THAT(x.ToVector<int>(), ElementsAre(1, 1));
}

TEST(GpuNet, RunsUsersLayersOnEitherSide) {
  for (const char* square : {"HostSquare", "GpuSquare"}) {
    const auto net = NetAround(square);
    for (const float first : {1, 3}) {
      net->set_tensor("x", Tensor::FromVector<float>({2}, {first, 2}));
      net->Forward();
      net->blob("y").set_diff(Tensor::Full({2}, ElementType::kFloat32, 1));
      net->Backward();
      EXPECT_THAT(net->tensor("y").ToVector<float>(), ElementsAre(first * (first + 2) + 2, 10));
      EXPECT_THAT(net->blob("x").diff_tensor().ToVector<float>(), ElementsAre(2 * first + 2, 6));
    }
    EXPECT_EQ(net->blob("b").data()->head(),
              square[0] == 'G' ? SyncedMemory::HEAD_AT_GPU : SyncedMemory::HEAD_AT_CPU);
  }
}

TEST(GpuNet, GivesAUsersLayerItsGpuOnAnyThread) {
  Caffe::SetDevice(Device::Count() - 1);
  const auto net = NetAround("GpuSquare");
  std::thread([&] {
    net->Forward();
    EXPECT_EQ(Caffe::mode(), Caffe::CPU);
  }).join();
  EXPECT_THAT(net->tensor("y").ToVector<float>(), ElementsAre(5, 10));
}

TEST(GpuPointers, CopyFromOneGpuToAnother) {
  Blob<float> first({2});
  caffe_gpu_set(2, 3.0F, first.mutable_gpu_data());
  const float* const from = first.gpu_data();
  Caffe::SetDevice(Device::Count() - 1);
  Blob<float> second({2});
  caffe_copy(2, from, second.mutable_gpu_data());
  EXPECT_EQ(second.cpu_data()[1], 3);
}

TEST(GpuNet, KeepsItsDeviceOnAnotherThreadAndFollowsAnExplicitMode) {
  const auto net = NetAround("Power");
  std::thread([&] { net->Forward(); }).join();
  EXPECT_EQ(net->blob("y").data_tensor().device(), Caffe::device());
  Caffe::set_mode(Caffe::CPU);
  net->Forward();
  EXPECT_EQ(net->blob("y").data_tensor().device(), nullptr);
  EXPECT_THAT(net->tensor("y").ToVector<float>(), ElementsAre(5, 10));
}

TEST(GpuNet, SaysWhenMemoryRunsOutAndGoesOn) {
  const Context& gpu = Caffe::context(ElementType::kFloat32, Caffe::device());
  EXPECT_THAT([&] { gpu.Empty({int64_t{1} << 42}, ElementType::kUint8); },
              FailsWith("GPU 0 is out of memory"));
  EXPECT_EQ(gpu.Full({}, ElementType::kFloat32, 2).Item(), 2);
}

TEST(GpuNet, RefusesANumberThatNoGpuHas) {
  EXPECT_THAT([] { Caffe::SetDevice(99); }, FailsWith("there is no GPU 99"));
  EXPECT_FALSE(Caffe::CheckDevice(99));
  EXPECT_EQ(Caffe::FindDevice(), 0);
}

TEST(GpuTraining, EndsOnTheCpusWeightsAndRepeatsBitForBit) {
  Training first;
  first.Step(6);
  Training second;
  second.Step(6);
  EXPECT_EQ(first.weight().data_tensor().device(), Caffe::device());
  EXPECT_TRUE(Agree(first.weight().data_tensor(), WeightAfterTrainingOnTheCpu(6), 1e-4));
  EXPECT_EQ(first.weight().data_tensor().ToVector<float>(),
            second.weight().data_tensor().ToVector<float>());
}

TEST(GpuTraining, ResumesFromItsOwnSnapshot) {
  const std::string prefix = testing::TempDir() + "on_gpu";
  Training first("snapshot_prefix: '" + prefix + "'");
  first.Step(2);
  first.solver().Snapshot();
  Training resumed;
  resumed.solver().Restore((prefix + "_iter_2").c_str());
  EXPECT_EQ(resumed.weight().data_tensor().ToVector<float>(),
            first.weight().data_tensor().ToVector<float>());
}

TEST(GpuTraining, ShowsThroughAPointerOnTheHostAndMovesBetweenDevices) {
  Training training;
  const Tensor seen = Tensor::Borrow(training.weight().mutable_cpu_data(), training.weight().dims(),
                                     ElementType::kFloat32);
  training.Step(2);
  Caffe::set_mode(Caffe::CPU);
  training.Step(2);
  Caffe::set_mode(Caffe::GPU);
  training.Step(2);
  EXPECT_TRUE(Agree(seen, WeightAfterTrainingOnTheCpu(6), 1e-4));
}

TEST(GpuTraining, FollowsSolverModeUnlessTheThreadChose) {
  std::thread([] {
    EXPECT_NE(Training("solver_mode: GPU").net().context().device(), nullptr);
    EXPECT_EQ(Training().net().context().device(), nullptr);
    Caffe::set_mode(Caffe::CPU);
    EXPECT_EQ(Training("solver_mode: GPU").net().context().device(), nullptr);
  }).join();
}

TEST(GpuTraining, StopsBeforeABadBatchReachesTheWeights) {
  Training training;
  training.Step(1);
  const vector<float> before = training.weight().data_tensor().ToVector<float>();
  EXPECT_THAT([&] { training.Step(1, /*label=*/3); },
              FailsWith("layer \"loss\"",
                        "the label at position 1 is 3, but must be a whole number from 0 to 2"));
  EXPECT_EQ(training.weight().data_tensor().ToVector<float>(), before);
  EXPECT_THAT([&] { training.Step(1, 1, /*gain=*/NAN); }, FailsWith("diverged", "\"x\""));
  EXPECT_EQ(training.weight().data_tensor().ToVector<float>(), before);
}

TEST(GpuTraining, AStepMovesOnlyItsBatchAndItsLoss) {
  if (!SimulatedGpus::installed) {
    GTEST_SKIP() << "Only a simulated GPU counts.";
  }
  Training training;
  training.Step(2);
  SimulatedGpus::waits = SimulatedGpus::bytes_uploaded = SimulatedGpus::bytes_downloaded = 0;
  training.Step(1);
  EXPECT_EQ(SimulatedGpus::bytes_uploaded, (4 * 4 * 6 * 6 + 4) * sizeof(float));
  EXPECT_LT(SimulatedGpus::bytes_downloaded, 64);
  EXPECT_EQ(SimulatedGpus::waits, 1);
}

TEST(GpuTraining, ConvolvesThroughCudnnAtEachPrecision) {
  const Tensor want = WeightAfterTrainingOnTheCpu(2);
  SimulatedGpus::convolve = true;
  for (const auto& [precision, tolerance] :
       {std::pair("FLOAT32", 1e-4), std::pair("TF32", 1e-2), std::pair("BF16", 5e-2)}) {
    Training training(fmt::format("precision: {}", precision));
    kernels::KernelLog log;
    training.Step(2);
    EXPECT_THAT(log.Take(),
                testing::IsSupersetOf({"Convolve (cuDNN)", "ConvolveWeightGradient (cuDNN)"}));
    EXPECT_TRUE(Agree(training.weight().data_tensor(), want, tolerance)) << precision;
  }
  SimulatedGpus::convolve = false;
}

}  // namespace
}  // namespace caffe
