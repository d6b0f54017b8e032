// Layers and nets against what Caffe computed: see test/reference/README.md.
#include <map>
#include <string>
#include <tuple>

#include "io/arrays/npz.hpp"
#include "io/prototxt.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

enum class Mode { kPlanOn, kOutputsListed, kPlanOff, kDouble };

template <typename Dtype>
class ReferenceRun {
 public:
  explicit ReferenceRun(const std::string& stem)
      : net_(ReadNet(stem + ".prototxt")), arrays_(ReadNpz(stem + ".npz")) {}

  void Check(bool list_outputs) {
    if (list_outputs) {
      net_.KeepOnlyOutputs(Net<Dtype>::kForwardAndBackward);
    }
    Each("in.", [](Blob<Dtype>& blob, const Tensor& value) { blob.set_data(value); });
    Each("weight.", [](Blob<Dtype>& blob, const Tensor& value) { blob.set_data(value); });
    net_.Forward();
    EXPECT_GT(Each("out.", ExpectData), 0);
    Each("weight_after.", ExpectData);
    Each("out_diff.", [](Blob<Dtype>& blob, const Tensor& value) { blob.set_diff(value); });
    net_.Backward();
    Each("in_diff.", ExpectDiff);
    Each("weight_diff.", ExpectDiff);
  }

 private:
  static void ExpectData(Blob<Dtype>& blob, const Tensor& want) {
    EXPECT_TRUE(AgreeWithCaffe(blob.data_tensor(), want));
  }
  static void ExpectDiff(Blob<Dtype>& blob, const Tensor& want) {
    EXPECT_TRUE(AgreeWithCaffe(blob.diff_tensor(), want));
  }

  // Visits the arrays whose keys are `prefix` and BLOB or LAYER.INDEX, and counts them.
  template <typename Visitor>
  int Each(const std::string& prefix, Visitor visit) {
    int count = 0;
    for (const auto& [key, value] : arrays_) {
      if (key.rfind(prefix, 0) == 0) {
        SCOPED_TRACE(key);
        visit(Find(key.substr(prefix.size())), value);
        ++count;
      }
    }
    return count;
  }

  Blob<Dtype>& Find(const std::string& name) {
    const size_t dot = name.rfind('.');
    if (dot == std::string::npos) {
      return net_.blob(name);
    }
    return *net_.layer_by_name(name.substr(0, dot))->blobs().at(std::stoi(name.substr(dot + 1)));
  }

  Net<Dtype> net_;
  std::map<std::string, Tensor> arrays_;
};

class CaffesNumbers : public testing::TestWithParam<std::tuple<std::string, std::string, Mode>> {};

TEST_P(CaffesNumbers, ForwardAndBackward) {
  const auto& [folder, name, mode] = GetParam();
  const std::string stem = folder + "/" + name;
  const PlanScope scope(mode != Mode::kPlanOff);
  if (mode == Mode::kDouble) {
    ReferenceRun<double>(stem).Check(false);
  } else {
    ReferenceRun<float>(stem).Check(mode == Mode::kOutputsListed);
  }
}

auto CasesIn(const std::string& folder) {
  return testing::Combine(
      testing::Values(folder), testing::ValuesIn(FileStems(folder, ".npz")),
      testing::Values(Mode::kPlanOn, Mode::kOutputsListed, Mode::kPlanOff, Mode::kDouble));
}

std::string ReferenceCaseName(const testing::TestParamInfo<CaffesNumbers::ParamType>& info) {
  const char* const modes[] = {"_PlanOn", "_OutputsListed", "_PlanOff", "_Double"};
  return std::get<1>(info.param) + modes[static_cast<int>(std::get<2>(info.param))];
}

INSTANTIATE_TEST_SUITE_P(Layers, CaffesNumbers, CasesIn("test/reference/layers"),
                         ReferenceCaseName);
INSTANTIATE_TEST_SUITE_P(Nets, CaffesNumbers, CasesIn("test/reference/nets"), ReferenceCaseName);
// For the layers that Caffe lacks.
INSTANTIATE_TEST_SUITE_P(PyTorch, CaffesNumbers, CasesIn("test/reference/pytorch"),
                         ReferenceCaseName);
INSTANTIATE_TEST_SUITE_P(Forks, CaffesNumbers, CasesIn("test/reference/forks"), ReferenceCaseName);

}  // namespace
}  // namespace caffe
