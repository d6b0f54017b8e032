// Runs the code of docs/cpp.md. Each block of the page is in this file, but for its spaces.
#include <algorithm>
#include <atomic>
#include <cctype>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "builder/doppio.hpp"
#include "framework/filler.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe::builder {
namespace {

std::string WithoutSpaces(std::string text) {
  text.erase(
      std::remove_if(text.begin(), text.end(), [](unsigned char c) { return std::isspace(c); }),
      text.end());
  return text;
}

TEST(GuidePage, QuotesOnlyThisFile) {
  const std::string page = ReadFile("docs/cpp.md");
  const std::string source = WithoutSpaces(ReadFile("test/builder/guide_test.cpp"));
  const std::string opening = "```cpp\n";
  int blocks = 0;
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    const std::string block = page.substr(at, page.find("```", at) - at);
    EXPECT_NE(source.find(WithoutSpaces(block)), std::string::npos) << block;
    ++blocks;
  }
  EXPECT_GT(blocks, 0);
}

// Works in an empty folder with a small trained net.
class Guide : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::current_path(ScratchPath());
    Caffe::set_random_seed(1);
    const Graph graph = Input({1, 3, 8, 8}) << InnerProduct(10) << Softmax().Named("prob");
    NetParameter trained;
    graph.Build()->ToProto(&trained);
    WritePrototxt(graph.Definition(), "deploy.prototxt");
    WriteBinaryProto(trained, "weights.caffemodel");
    WriteNpy("images.npy", Tensor::Full({2, 3, 8, 8}, ElementType::kFloat32, 1));
  }
  void TearDown() override { std::filesystem::current_path(root_); }

 private:
  std::filesystem::path root_ = std::filesystem::current_path();
};

TEST_F(Guide, RunningANet) {
  Net<float> net("deploy.prototxt", TEST);
  net.CopyTrainedLayersFrom("weights.caffemodel");
  net.KeepOnlyOutputs(Net<float>::kForwardOnly);  // Lets it fuse layers and reuse memory.

  net.set_tensor("data", ReadNpy("images.npy"));  // Sets the shape too.
  net.Forward();
  const std::vector<float> probabilities = net.tensor("prob").ToVector<float>();
  EXPECT_EQ(probabilities.size(), 20);
}

TEST_F(Guide, Tensors) {
  const Tensor x = Tensor::FromVector<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor column = x.Slice(1, 2, 1);                          // A view of 3 and 6.
  const Tensor halves = x.Transposed().To(ElementType::kFloat16);  // A copy, of 3 x 2.
  const float second = halves.data<Float16>()[1];                  // 4.
  EXPECT_THAT(column.ToVector<int>(), testing::ElementsAre(3, 6));
  EXPECT_EQ(second, 4);

  std::vector<uint8_t> frame(size_t{480} * 640 * 3);  // Rows of RGB pixels.
  const Tensor image =
      Tensor::Borrow(frame.data(), {1, 3, 480, 640}, ElementType::kUint8, Layout::kChannelsLast);
  const Tensor blocks = ToFormat(image, ImageFormat::kNC4HW4);  // 1 x 1 x 480 x 640 x 4.
  const Tensor back = FromFormat(blocks, ImageFormat::kNC4HW4, image.channels());
  EXPECT_EQ(blocks.shape(), Shape({1, 1, 480, 640, 4}));
  EXPECT_EQ(back.shape(), image.shape());

  const Tensor bytes = x.Quantize(ElementType::kInt8, FitQuantization(x, ElementType::kInt8, 0));
  const std::vector<float> scales = bytes.quantization()->scales;  // One for each row.
  BlobProto stored;
  ToBlobProto(bytes, Tensor(), &stored);
  const Tensor reals = DataOf(stored).Dequantize();
  EXPECT_EQ(scales.size(), 2);
  EXPECT_TRUE(Agree(reals, x, 0.5 / 127));

  DLManagedTensor* const exported = ToDLPack(x);  // Its receiver calls its deleter.
  const Tensor imported = FromDLPack(exported);
  EXPECT_EQ(imported.raw_data(), x.raw_data());
}

class CountingAllocator : public Allocator {
 public:
  void* Allocate(size_t bytes) override {
    in_use += bytes;
    return HeapAllocator()->Allocate(bytes);
  }
  void Free(void* memory, size_t bytes) noexcept override {
    in_use -= bytes;
    HeapAllocator()->Free(memory, bytes);
  }
  std::atomic<size_t> in_use{0};
};

TEST_F(Guide, Allocators) {
  Net<float> net("deploy.prototxt", TEST);
  const auto allocator = std::make_shared<CountingAllocator>();
  const Tensor scratch = Tensor::Empty({256}, ElementType::kInt32, Layout::kPlain, allocator);
  net.set_allocator(allocator);
  EXPECT_EQ(allocator->in_use, 1024);
  net.Forward();
  EXPECT_GT(allocator->in_use, 1024);
}

Graph Residual(int channels) {
  const Graph step = Convolution(channels, 3).Pad(1).NoBias() << BatchNorm() << Scale();
  return Sum(Identity(), Graph() << step << Relu() << step) << Relu();
}

TEST_F(Guide, BuildingAndTraining) {
  WriteNpy("stem_w.npy", DrawFiller(Caffe::context(ElementType::kFloat32), Xavier().filler,
                                    {8, 3, 3, 3}, ElementType::kFloat32, Random(1)));
  // clang-format off
  Graph graph("classifier");
  graph << Prefer(Caffe::GPU)
        << Input("label", {2}, ElementType::kInt64)
        << Input("data", {2, 3, 8, 8})
        << Convolution(8, 3).Named("stem").Weights(Npy("stem_w.npy")).Bias(Constant(0.1F))
        << Relu()
        << Residual(8)
        << Concat(MaxPool(2, 2), Convolution(4, 2).Stride(2) << Relu())
        << AnyLayer("Power", "power_param { scale: 0.5 }")
        << InnerProduct(10).Options("param { lr_mult: 2 }")
        << SoftmaxLoss("label").Named("loss")
        << Softmax().Named("prob").OnlyIn(TEST);
  const std::unique_ptr<Net<float>> net = graph.Build();
  // clang-format on
  EXPECT_EQ(net->blob("prob").dims(), Shape({2, 10}));

  const Tensor images = DrawFiller(Caffe::context(ElementType::kFloat32), Gaussian(1).filler,
                                   {2, 3, 8, 8}, ElementType::kFloat32, Random(2));
  SolverParameter options = ParseSolver("base_lr: 0.01 lr_policy: 'fixed' momentum: 0.9");
  *options.mutable_net_param() = graph.ToProto();
  SGDSolver<float> solver(options);
  solver.net()->set_tensor("data", images);
  solver.net()->set_tensor("label", Tensor::FromVector<int64_t>({2}, {3, 7}));
  solver.Step(30);

  NetParameter trained;
  solver.net()->ToProto(&trained);
  WriteWeights(trained, "classifier.caffemodel");
  WritePrototxt(graph.Definition(), "classifier.prototxt");
  EXPECT_LT(solver.net()->tensor("loss").Item(), 0.05);
  Net<float> reread("classifier.prototxt", TEST);
  EXPECT_THAT(reread.CopyTrainedLayersFrom("classifier.caffemodel").fresh, testing::IsEmpty());
}

TEST_F(Guide, ElementTypesAndOutlines) {
  const Graph graph = Input("ids", {2, 1}, ElementType::kInt64) << Expand({3}).Named("wide");
  const auto net = graph.Build();
  net->set_tensor("ids", Tensor::FromVector<int64_t>({2, 1}, {7, INT64_MAX}));
  net->Forward();
  const int64_t last = net->tensor("wide").data<int64_t>()[5];  // INT64_MAX.
  EXPECT_EQ(last, INT64_MAX);

  const LayerOutline outline =
      OutlineOf(Convolution(64, 7).Stride(2).param, {{{1, 3, 224, 224}, ElementType::kUint8}});
  const TensorOutline& output = outline.outputs[0];  // 1 x 64 x 109 x 109, of float32.
  const bool runs = RunsOn("Convolution", Backend::kCpu);
  EXPECT_EQ(output.shape, Shape({1, 64, 109, 109}));
  EXPECT_EQ(output.type, ElementType::kFloat32);
  EXPECT_TRUE(runs);
}

TEST_F(Guide, Threads) {
  Net<float> weights("deploy.prototxt", TEST);  // It never runs, so it holds nothing else.
  weights.CopyTrainedLayersFrom("weights.caffemodel");

  const auto serve = [&weights](const Tensor& images) {
    const SerialScope one_core;
    Net<float> net("deploy.prototxt", TEST);
    net.ShareTrainedLayersWith(&weights);
    net.set_tensor("data", images);
    net.Forward();
    return net.tensor("prob");
  };
  std::future<Tensor> first = std::async(std::launch::async, serve, ReadNpy("images.npy"));
  std::future<Tensor> second = std::async(std::launch::async, serve, ReadNpy("images.npy"));
  EXPECT_TRUE(Agree(first.get(), second.get(), 0));
}

}  // namespace
}  // namespace caffe::builder
