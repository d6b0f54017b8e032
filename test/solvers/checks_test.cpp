// What is refused, and what only gets a warning, before the first step.
#include "solvers/checks/checks.hpp"

#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Checks, RefuseOptionsThatWouldNotTrainAsTheyRead) {
  const std::pair<std::string, std::string> cases[] = {
      {"lr_policy: 'fixed' max_iter: 5", "there is no base_lr"},
      {"base_lr: 1 lr_policy: 'step' stepsize: 2 max_iter: 5", ":1: there is no gamma"},
      {"base_lr: 1 lr_policy: 'exp' max_iter: 5", ":1: there is no gamma"},
      {kFixedRate + "max_iter: 5\nclip_gradients: 0", ":2: clip_gradients is 0"},
      {kFixedRate, "there is no max_iter"},
      {kFixedRate + "max_iter: -1", ":1: max_iter is negative"},
      {"base_lr: 1 lr_policy: 'multistep' gamma: 0.1 max_iter: 5 stepvalue: 9\nstepvalue: 3",
       ":2: stepvalue 3 comes after 9"},
  };
  for (const auto& row : cases) {
    const auto solver = MakeSolver(row.first + "\n" + kSlopeNet);
    EXPECT_THAT([&] { solver->Solve(); }, FailsWith("run.prototxt", row.second));
    EXPECT_EQ(solver->iter(), 0);
  }
}

TEST(Checks, LetPassWhatTrainsAsItReads) {
  for (const std::string& options : {
           std::string("base_lr: 0 lr_policy: 'fixed'"),
           std::string("base_lr: -1 lr_policy: 'fixed' momentum: 1 weight_decay: -1"),
           std::string("base_lr: 1 lr_policy: 'step' stepsize: 2"),
           std::string("base_lr: 1 lr_policy: 'multistep' gamma: 0.1 stepvalue: [1, 1, 90, 30]"),
           kFixedRate + "test_iter: 0 test_interval: 1",
       }) {
    const auto solver = MakeSolver(kSlopeNet + "max_iter: 2 " + options);
    solver->set_observer(nullptr);
    const LoggedLines log;
    solver->Step(2);
    EXPECT_THAT(log.lines, testing::IsEmpty()) << options;
  }
}

TEST(Checks, WarnOfOptionsWithNoEffect) {
  const std::pair<std::string, const char*> cases[] = {
      {kFixedRate + "test_interval: 5", "the net is never tested"},
      {kFixedRate + "stepvalue: 5", "ignores stepvalue"},
      {"base_lr: 1 lr_policy: 'inv'", "there is no power"},
  };
  for (const auto& [options, warning] : cases) {
    const LoggedLines log;
    MakeSolver(kSlopeNet + options)->Step(1);
    EXPECT_THAT(log.lines, Contains(HasSubstr(warning))) << options;
  }
}

// Its layer "fit" reads constant data, and `layers` come after that.
std::string FitNet(const std::string& fit_options, const std::string& layers) {
  return R"(net_param {
    layer { name: "x" type: "DummyData" top: "x" top: "y" dummy_data_param { shape { dim: [1, 1] } } }
    layer { name: "fit" type: "InnerProduct" bottom: "x" top: "fit" )" +
         fit_options + " inner_product_param { num_output: 1 weight_filler { value: 1 } } }" +
         layers + "}";
}

const std::string kFitLoss = "layer { type: 'EuclideanLoss' bottom: 'fit' bottom: 'y' top: 'loss' ";

TEST(Checks, RefuseANetWhoseWeightsGetNoGradient) {
  for (const std::string& layers : {std::string(), kFitLoss + "loss_weight: 0 }",
                                    kFitLoss + "propagate_down: [false, false] }"}) {
    EXPECT_THAT([&] { MakeSolver(kFixedRate + FitNet("", layers))->Step(1); },
                FailsWith("no loss whose gradient reaches a weight"));
    MakeSolver("base_lr: 0 lr_policy: 'fixed' " + FitNet("", layers))->Step(1);
  }
  MakeSolver(kFixedRate + FitNet("param { lr_mult: 0 } param { lr_mult: 0 }", ""))->Step(1);
}

TEST(Checks, AMisplacedIgnoreLabelMattersOnlyIfItIsAClass) {
  const auto step_ignoring = [](int label) {
    const std::string accuracy =
        "} layer { type: 'Accuracy' bottom: 'fit' bottom: 'y' top: 'accuracy' "
        "loss_param { ignore_label: " +
        std::to_string(label) + " } }";
    MakeSolver(kFixedRate + FitNet("", kFitLoss + accuracy))->Step(1);
  };
  EXPECT_NO_THROW(step_ignoring(255));
  EXPECT_THAT([&] { step_ignoring(0); }, FailsWith("Move it to accuracy_param"));
}

void CheckLayerOptions(const std::string& layer) {
  checks::Job job = {};
  checks::LayerView& view = job.test_nets.emplace_back().layers.emplace_back();
  view.param = ParseNet("layer { " + layer + " }").layer(0);
  view.is_built_in = true;
  job.solver.add_test_iter(1);
  checks::Check(job, checks::kTestCommand);
}

TEST(Checks, RefuseAnOptionThatALayerHasButWouldNotRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"type: 'Accuracy' loss_param { ignore_label: 255 }", "Move it to accuracy_param"},
      {"type: 'Data' data_param { scale: 0.5 source: 'db' }", "the scale in its data_param"},
      {"type: 'ImageData' image_data_param { mirror: true }", "Move it to transform_param"},
      {"type: 'ImageData' data_param { shuffle: true }", "Move it to image_data_param"},
      {"type: 'ImageData' transform_param { force_gray: true }", "Put is_color: false"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT([&] { CheckLayerOptions(row.first); }, FailsWith(row.second));
  }
}

TEST(Checks, LetPassOptionsThatAreOnlyLeftOver) {
  for (const char* layer : {
           "type: 'ImageData' data_param { prefetch: 2 }",
           "type: 'WindowData' window_data_param { scale: 0.5 }",
           "type: 'Deconvolution' convolution_param { pad: 1 }",
           "type: 'ReLU' dropout_param { dropout_ratio: 0.1 } softmax_param { engine: CAFFE }",
           "type: 'Data' data_param { mirror: false }",
           "type: 'Data' data_param { scale: 0.5 } transform_param { scale: 0.25 }",
           "type: 'Convolution' convolution_param { num_output: 2 } inner_product_param { "
           "num_output: 3 }",
       }) {
    EXPECT_NO_THROW(CheckLayerOptions(layer)) << layer;
  }
}

TEST(Checks, RefuseDataWithNoneOfTheLearntClasses) {
  checks::NetView net;
  net.layers.resize(2);
  net.layers[0].class_names = {"ant", "bee"};
  net.layers[1].param.set_type("Accuracy");
  EXPECT_NO_THROW(checks::RequireSameLabelsAsWeights({"ant", "wasp"}, net));
  EXPECT_THAT(
      [&] {
        checks::RequireSameLabelsAsWeights({"cat", "dog"}, net);
      },
      FailsWith("has none of them"));
}

TEST(ChangingOptions, TakesEffectAtTheNextStep) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "max_iter: 1");
  solver->Solve();
  SolverParameter param = solver->param();
  param.set_base_lr(0.5);
  param.set_max_iter(2);
  param.set_snapshot_prefix(ScratchPath("other"));
  solver->set_param(param);
  solver->Solve();
  EXPECT_THAT(WeightValues(solver.get()), testing::ElementsAre(0.375));
  EXPECT_THAT(NamesIn(ScratchPath()),
              testing::IsSupersetOf({"other_iter_2.caffemodel", "run_iter_1.caffemodel"}));
}

TEST(ChangingOptions, CannotStopLearningUnnoticed) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate);
  solver->Step(1);
  for (const auto& row : {std::pair("lr_policy: 'step' stepsize: 2", "there is no gamma"),
                          {"clip_gradients: 0", "clip_gradients is 0"}}) {
    SolverParameter param = solver->param();
    param.MergeFrom(ParseSolver(row.first));
    EXPECT_THAT([&] { solver->set_param(param); }, FailsWith(row.second));
  }
}

TEST(ChangingOptions, IsRefusedWithNothingChanged) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "type: 'AdaGrad' iter_size: 1");
  const std::pair<const char*, const char*> cases[] = {
      {"type: 'Adam'", "type cannot change"},
      {"ema_decay: 0.5", "ema_decay cannot change"},
      {"test_iter: 1 test_interval: 1", "the number of test nets"},
      {"iter_size: 0", "with its iter_size overridden: iter_size is 0"},
      {"momentum: 0.5", "AdaGrad has no momentum"},
  };
  for (const auto& row : cases) {
    SolverParameter param = solver->param();
    param.MergeFrom(ParseSolver(std::string("base_lr: 9 ") + row.first));
    EXPECT_THAT([&] { solver->set_param(param); }, FailsWith(row.second));
    EXPECT_EQ(solver->GetLearningRate(), 0.125);
  }
}

}  // namespace
}  // namespace caffe
