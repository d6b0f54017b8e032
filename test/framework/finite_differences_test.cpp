#include "framework/finite_differences.hpp"

#include "test/nets.hpp"

namespace caffe {
namespace {

// y = size * x^2, with a backward pass that is off by a factor, and may add where it should set.
class PlantedLayer : public Layer<double> {
 public:
  PlantedLayer(double size, double error, bool adds)
      : Layer(LayerParameter()), size_(size), error_(error), adds_(adds) {}

  void Reshape(const Blobs<double>& bottom, const Blobs<double>& top) override {
    top[0]->ReshapeLike(*bottom[0]);
  }

 protected:
  void Forward_cpu(const Blobs<double>& bottom, const Blobs<double>& top) override {
    for (int i = 0; i < top[0]->count(); ++i) {
      top[0]->mutable_cpu_data()[i] = size_ * bottom[0]->cpu_data()[i] * bottom[0]->cpu_data()[i];
    }
  }

  void Backward_cpu(const Blobs<double>& top, const vector<bool>& propagate_down,
                    const Blobs<double>& bottom) override {
    for (int i = 0; i < top[0]->count(); ++i) {
      const double slope = 2 * size_ * bottom[0]->cpu_data()[i] * (i == 3 ? 1 + error_ : 1);
      double& diff = bottom[0]->mutable_cpu_diff()[i];
      diff = (adds_ ? diff : 0) + slope * top[0]->cpu_diff()[i];
    }
  }

 private:
  double size_;
  double error_;
  bool adds_;
};

GradientReport CheckPlanted(double size, double error, bool adds = false) {
  Random random(2);
  Blob<double> x(vector<int>{6});
  Blob<double> y;
  x.set_data(RandomTensor(x.dims(), &random, 0.5, 1));
  PlantedLayer layer(size, error, adds);
  layer.SetUp({&x}, {&y});
  return CheckGradients(&layer, {&x}, {&y});
}

TEST(FiniteDifferences, PassesARightGradientOfAnySize) {
  for (const double size : {1e-9, 1.0, 1e9}) {
    const GradientReport report = CheckPlanted(size, 0);
    EXPECT_THAT(report.failures, testing::IsEmpty());
    EXPECT_EQ(report.compared, 6);
  }
}

TEST(FiniteDifferences, CatchesAWrongGradientHoweverSmallItOrItsErrorIs) {
  for (const double size : {1e-9, 1.0, 1e9}) {
    for (const double error : {1.0, 1e-4}) {
      EXPECT_THAT(CheckPlanted(size, error).failures,
                  testing::ElementsAre(testing::HasSubstr("bottom 0, element 3")));
    }
  }
}

TEST(FiniteDifferences, CatchesABackwardPassThatAddsToTheBottom) {
  EXPECT_THAT(CheckPlanted(1, 0, true).failures, testing::SizeIs(1));
}

}  // namespace
}  // namespace caffe
