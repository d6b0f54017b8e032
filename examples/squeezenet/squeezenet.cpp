// SqueezeNet 1.0, written with the graph builder, and run on one batch.
#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "builder/doppio.hpp"

namespace {

namespace fs = std::filesystem;
using caffe::Tensor;
using namespace caffe::builder;  // NOLINT(google-build-using-namespace): it is the net's language.

constexpr const char* kUsage =
    "usage: squeezenet [WEIGHTS_FOLDER] [BATCH] [INPUT.npy] [OUTPUT.npy]";

// A convolution and its ReLU. "fire2/expand3x3" reads fire2_expand3x3_w.npy and its _b.npy.
Graph Conv(const fs::path& folder, std::string name, const Convolution& shape) {
  const Convolution named = shape.Named(name);
  if (folder.empty()) {
    return named.Weights(Msra()) << Relu();
  }
  std::replace(name.begin(), name.end(), '/', '_');
  return named.Weights(Npy(folder / (name + "_w.npy"))).Bias(Npy(folder / (name + "_b.npy")))
         << Relu();
}

Graph Fire(const fs::path& folder, const std::string& name, int squeezed, int expanded) {
  return Conv(folder, name + "/squeeze1x1", Convolution(squeezed, 1))
         << Concat(Conv(folder, name + "/expand1x1", Convolution(expanded, 1)),
                   Conv(folder, name + "/expand3x3", Convolution(expanded, 3).Pad(1)));
}

Graph SqueezeNet(const fs::path& folder, int batch) {
  Graph graph("SqueezeNet");
  // clang-format off
  graph << Prefer(caffe::Caffe::GPU)
        << Input("data", {batch, 3, 224, 224})
        << Conv(folder, "conv1", Convolution(96, 7).Stride(2))
        << MaxPool(3, 2)
        << Fire(folder, "fire2", 16, 64)
        << Fire(folder, "fire3", 16, 64)
        << Fire(folder, "fire4", 32, 128)
        << MaxPool(3, 2)
        << Fire(folder, "fire5", 32, 128)
        << Fire(folder, "fire6", 48, 192)
        << Fire(folder, "fire7", 48, 192)
        << Fire(folder, "fire8", 64, 256)
        << MaxPool(3, 2)
        << Fire(folder, "fire9", 64, 256)
        << Conv(folder, "conv10", Convolution(1000, 1))
        << GlobalAveragePool()
        << Softmax().Named("prob");
  // clang-format on
  return graph;
}

// The files lie in the folder itself, or where the Arm Compute Library's data has them.
fs::path FindWeights(const fs::path& folder) {
  const fs::path nested = folder / "cnn_data" / "squeezenet_v1.0_model";
  std::error_code ignored;
  return !folder.empty() && fs::is_directory(nested, ignored) ? nested : folder;
}

int ParseBatch(const std::string& text) {
  int batch = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, batch).ptr != end || batch < 1) {
    throw caffe::Error("the batch must be a whole number above 0, not \"" + text + "\".\n" +
                       kUsage);
  }
  return batch;
}

// The file's images or, without one, images that are all ones.
Tensor Images(const std::string& path, const caffe::Shape& shape) {
  Tensor images =
      path.empty() ? Tensor::Full(shape, caffe::ElementType::kFloat32, 1) : caffe::ReadNpy(path);
  if (images.shape() != shape) {
    throw caffe::Error(path + ": the array is " + images.shape().ToString() +
                       ", but the net's input is " + shape.ToString() + ".");
  }
  return images;
}

void PrintBestClasses(const Tensor& probabilities) {
  for (int64_t item = 0; item < probabilities.batch(); ++item) {
    const std::vector<float> row = probabilities.Slice(0, item, 1).ToVector<float>();
    const auto best = std::max_element(row.begin(), row.end());
    std::cout << "Image " << item << ": class " << best - row.begin() << ", probability " << *best
              << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() > 4 || (argc > 1 && arguments[0].rfind('-', 0) == 0)) {
    throw caffe::Error(kUsage);
  }
  arguments.resize(4);
  if (arguments[0].empty()) {
    std::cerr << kUsage << "\nWithout a folder, the weights are random.\n";
  }
  const int batch = argc > 2 ? ParseBatch(arguments[1]) : 4;

  caffe::Caffe::set_random_seed(1);
  const auto net = SqueezeNet(FindWeights(arguments[0]), batch).Build();
  net->KeepOnlyOutputs(caffe::Net<float>::kForwardOnly);
  net->set_tensor("data", Images(arguments[2], net->blob("data").dims()));
  net->Forward();

  PrintBestClasses(net->tensor("prob"));
  if (!arguments[3].empty()) {
    caffe::WriteNpy(arguments[3], net->tensor("prob"));
  }
} catch (const caffe::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
