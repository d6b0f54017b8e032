#include "test/nets.hpp"

#include <filesystem>

#include "io/prototxt.hpp"
#include "kernels/sampling.hpp"

namespace caffe {

std::unique_ptr<Net<float>> MakeNet(const std::string& text, bool plan) {
  const PlanScope scope(plan);
  return std::make_unique<Net<float>>(ParseNet(text, "net.prototxt"));
}

Tensor RandomTensor(const Shape& shape, Random* random, double low, double high) {
  const ElementType type = ElementType::kFloat32;
  return kernels::SampleUniform(Caffe::context(type), shape, type, low, high, random->Fork())
      .To(ElementType::kFloat64);
}

std::vector<std::string> FileStems(const std::string& folder, const std::string& suffix) {
  std::vector<std::string> stems;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.size() > suffix.size() && name.substr(name.size() - suffix.size()) == suffix) {
      stems.push_back(name.substr(0, name.size() - suffix.size()));
    }
  }
  std::sort(stems.begin(), stems.end());
  return stems;
}

}  // namespace caffe
