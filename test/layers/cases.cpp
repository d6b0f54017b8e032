#include "test/layers/cases.hpp"

#include <functional>
#include <set>

#include <fmt/format.h>

#include "framework/finite_differences.hpp"
#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "kernels/kernel_log.hpp"
#include "test/nets.hpp"

namespace caffe {
namespace {

// A row's layer, set up outside any net. Every Rig of one row holds the same numbers.
template <typename Dtype>
struct Rig {
  Rig(const LayerCase& row, Layout layout, bool in_place) {
    for (const Bottom& spec : row.bottoms) {
      Tensor values = RandomTensor(spec.shape, &random, spec.low, spec.high);
      values = spec.whole ? values.To(ElementType::kInt32) : values;
      values = spec.given.empty() ? values : Tensor::FromVector(spec.shape, spec.given);
      bottom.push_back(NewBlob());
      bottom.back()->Resize(spec.shape);
      bottom.back()->set_data(values.To(ElementTypeOf<Dtype>()).Clone(layout));
    }
    for (int i = 0; i < row.tops; ++i) {
      top.push_back(i == 0 && in_place ? bottom[0] : NewBlob());
    }
    const std::string text = fmt::format("layer {{ type: '{}' {} }}", row.type, row.options);
    layer = LayerRegistry<Dtype>::CreateLayer(ParseNet(text).layer(0));
    layer->SetUp(bottom, top);
    const auto& specs = layer->layer_param().param();
    for (int i = 0; i < static_cast<int>(layer->blobs().size()); ++i) {
      Blob<Dtype>& weight = *layer->blobs()[i];
      const bool statistic = i < specs.size() && specs[i].lr_mult() == 0;
      weight.set_data(RandomTensor(weight.dims(), &random, statistic ? 0.5 : -1, 1));
    }
    for (size_t i = 0; i < bottom.size(); ++i) {
      propagate_down.push_back(!row.bottoms[i].whole && layer->AllowForceBackward(i));
    }
    Caffe::set_random_seed(5);
  }

  Blob<Dtype>* NewBlob() { return owned.emplace_back(std::make_unique<Blob<Dtype>>()).get(); }

  // As code written for Caffe does, by taking pointers.
  void HandOutAllMemory() {
    Blobs<Dtype> all = bottom;
    all.insert(all.end(), top.begin(), top.end());
    for (const auto& weight : layer->blobs()) {
      all.push_back(weight.get());
    }
    for (Blob<Dtype>* blob : all) {
      blob->cpu_data();
      blob->cpu_diff();
    }
  }

  // The tops, then the weights and every gradient.
  std::vector<Tensor> Run(Layout layout) {
    layer->Forward(bottom, top);
    std::vector<Tensor> results = DataTensors(top);
    for (Blob<Dtype>* blob : top) {
      blob->set_diff(RandomTensor(blob->dims(), &random).To(ElementTypeOf<Dtype>()).Clone(layout));
    }
    layer->Backward(top, propagate_down, bottom);
    for (const auto& weight : layer->blobs()) {
      results.insert(results.end(), {weight->data_tensor(), weight->diff_tensor()});
    }
    for (Blob<Dtype>* blob : bottom) {
      results.push_back(blob->diff_tensor());
    }
    return results;
  }

  Random random{11};
  std::vector<std::unique_ptr<Blob<Dtype>>> owned;
  Blobs<Dtype> bottom;
  Blobs<Dtype> top;
  std::vector<bool> propagate_down;
  shared_ptr<Layer<Dtype>> layer;
};

void CheckGradientsOf(const LayerCase& row) {
  for (const bool in_place : {false, true}) {
    if (LayerRegistry<double>::Has(row.type, kNoGradient) ||
        (in_place && !LayerRegistry<double>::Has(row.type, kInPlace))) {
      continue;
    }
    SCOPED_TRACE(in_place ? "in place" : "not in place");
    Rig<double> rig(row, Layout::kPlain, in_place);
    if (IsKind(rig.layer->layer_param(), LayerKind::kSurrogateGradient)) {
      continue;
    }
    GradientCheck options;
    options.propagate_down = rig.propagate_down;
    options.elements_per_blob = 60;
    const GradientReport report = CheckGradients(rig.layer.get(), rig.bottom, rig.top, options);
    EXPECT_THAT(report.failures, testing::IsEmpty());
    EXPECT_GT(report.compared, 10 * report.at_kinks);
  }
}

void CheckTunedAgainstReference(const LayerCase& row) {
  const std::vector<Tensor> want = [&] {
    const PlanScope reference(false);
    return Rig<double>(row, Layout::kPlain, false).Run(Layout::kPlain);
  }();
  const PlanScope tuned(true);
  for (const Layout layout : {Layout::kPlain, Layout::kChannelsLast}) {
    const std::vector<Tensor> got = Rig<float>(row, layout, false).Run(layout);
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(Agree(got[i], want[i], 1e-4)) << "result " << i;
    }
  }
}

// On a GPU, only the layers that say so leave work to the CPU.
void CheckWhereItRuns(const LayerCase& row) {
  Rig<float> rig(row, Layout::kPlain, false);
  kernels::KernelLog log;
  rig.Run(Layout::kPlain);
  if (!LayerRegistry<float>::Has(row.type, kOnHost)) {
    EXPECT_THAT(log.Take(), testing::Each(testing::Not(testing::HasSubstr("on the CPU"))));
  }
}

void CheckWithKeptPointers(const LayerCase& row) {
  for (const bool in_place : {false, LayerRegistry<float>::Has(row.type, kInPlace)}) {
    const std::vector<Tensor> want = Rig<float>(row, Layout::kPlain, in_place).Run(Layout::kPlain);
    Rig<float> rig(row, Layout::kPlain, in_place);
    rig.HandOutAllMemory();
    const std::vector<Tensor> got = rig.Run(Layout::kPlain);
    for (size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(Agree(got[i], want[i], 1e-4)) << "result " << i << ", in place: " << in_place;
    }
  }
}

void CheckRefused(const RefusedCase& row) {
  std::string text;
  std::string ends;
  for (size_t i = 0; i < row.bottoms.size(); ++i) {
    text +=
        fmt::format("layer {{ type: 'Input' top: 'x{}' input_param {{ shape {{ dim: [{}] }} }} }} ",
                    i, fmt::join(row.bottoms[i], ", "));
    ends += fmt::format("bottom: 'x{}' ", i);
  }
  for (int i = 0; i < row.tops; ++i) {
    ends += fmt::format("top: 'y{}' ", i);
  }
  text += fmt::format("state {{ phase: TRAIN }}\nlayer {{ name: 'it' type: '{}' {} {} }}", row.type,
                      ends, row.options);
  EXPECT_THAT([&] { MakeNet(text); },
              FailsWith("net.prototxt:2: layer \"it\" (" + row.type + "): ", row.cause));
}

class RowTest : public testing::Test {
 public:
  explicit RowTest(std::function<void()> body) : body_(std::move(body)) {}
  void TestBody() override { body_(); }

 private:
  std::function<void()> body_;
};

void AddRowTest(const std::string& type, const std::string& kind, const std::string& options,
                const std::function<void()>& body) {
  static std::map<std::string, int> counts;
  const std::string name = kind + std::to_string(counts[type + kind]++);
  testing::RegisterTest((type + "Cases").c_str(), name.c_str(), nullptr, options.c_str(), __FILE__,
                        __LINE__, [=]() -> RowTest* { return new RowTest(body); });
}

std::set<std::string>& TypesWithCases() {
  static std::set<std::string> types;
  return types;
}

TEST(Registry, EachTypeHasAGradientCaseOrDeclaresThatItHasNoGradient) {
  for (const std::string& type : LayerRegistry<double>::LayerTypeList()) {
    EXPECT_TRUE(TypesWithCases().count(type) > 0 || LayerRegistry<double>::Has(type, kNoGradient))
        << type << " needs a row in a *_cases.cpp, or the trait kNoGradient.";
  }
}

}  // namespace

bool AddLayerCases(std::initializer_list<LayerCase> cases) {
  for (const LayerCase& row : cases) {
    TypesWithCases().insert(row.type);
    AddRowTest(row.type, "Computes", row.options, [row] {
      CheckGradientsOf(row);
      CheckTunedAgainstReference(row);
      CheckWithKeptPointers(row);
      if (Caffe::device() != nullptr) {
        CheckWhereItRuns(row);
      }
    });
  }
  return true;
}

bool AddRefusedCases(std::initializer_list<RefusedCase> cases) {
  for (const RefusedCase& row : cases) {
    AddRowTest(row.type, "Refuses", row.options, [row] { CheckRefused(row); });
  }
  return true;
}

}  // namespace caffe
