#include "caffe/caffe.hpp"
#include "caffe/test/test_caffe_main.hpp"
#include "caffe/test/test_gradient_check_util.hpp"

namespace caffe {

class GainLayerTest : public CPUDeviceTest<float> {};

TEST_F(GainLayerTest, HasTheRightGradient) {
  Blob<Dtype> bottom(2, 3, 1, 1);
  Blob<Dtype> top;
  GaussianFiller<Dtype>(FillerParameter()).Fill(&bottom);
  LayerParameter param;
  param.set_type("Gain");
  const shared_ptr<Layer<Dtype>> layer = LayerRegistry<Dtype>::CreateLayer(param);
  GradientChecker<Dtype>(1e-2, 1e-3).CheckGradientExhaustive(layer.get(), {&bottom}, {&top});
}

TEST_F(GainLayerTest, ReplacesTheLayerOfAFork) {
  LayerParameter param;
  param.set_type("Permute");
  EXPECT_STREQ(LayerRegistry<Dtype>::CreateLayer(param)->type(), "Gain");
}

TEST_F(GainLayerTest, LearnsToTriple) {
  SolverParameter param;
  ReadSolverParamsFromTextFileOrDie("project/solver.prototxt", &param);
  const shared_ptr<Solver<Dtype>> solver(SolverRegistry<Dtype>::CreateSolver(param));
  solver->Solve();
  EXPECT_NEAR(solver->net()->params()[0]->cpu_data()[0], 3, 1e-3);
}

}  // namespace caffe
