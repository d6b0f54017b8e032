// Checking options, making the nets, and the weights that they start from.
#include "framework/net/weight_files.hpp"
#include "io/arrays/npz.hpp"
#include "test/solvers/solvers.hpp"

namespace caffe {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(SolverOptions, MistakesAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"type: 'Adan'", ":1: unknown solver type \"Adan\". Did you mean \"Adam\"?"},
      {"\nlr_policy: 'stpe'", ":2: unknown lr_policy \"stpe\". Did you mean \"step\"?"},
      {"lr_policy: 'step'\n# stepsize\nstepsize: 0", ":3: stepsize is 0"},
      {"lr_policy: 'sigmoid'", ":1: stepsize is 0"},
      {"lr_policy: 'exp'\ngamma: -1", ":2: gamma is -1"},
      {"type: 'AdaGrad'\nmomentum: 0.9", ":2: momentum is 0.9, but AdaGrad has no momentum"},
      {"solver_type: RMSPROP\nmomentum: 0.5", ":2: momentum is 0.5, but RMSProp"},
      {"type: 'RMSProp' rms_decay: 1", ":1: rms_decay is 1"},
      {"type: 'Adam' momentum: -1", ":1: momentum is -1"},
      {"type: 'Adam' momentum2: 1.5", ":1: momentum2 is 1.5"},
      {"weight_decay: 1\nregularization_type: 'l2'", ":2: regularization_type is \"l2\""},
      {"iter_size: 0", ":1: iter_size is 0"},
      {"average_loss: 0", ":1: average_loss is 0"},
      {"base_lr: nan", ":1: base_lr is nan"},
      {"train_net: 'a'", ":1: net_param and train_net each give a net"},
      {"test_net: 'a'", ":1: it has 1 test net and 0 test_iters"},
      {"test_iter: 1", ":1: test_interval is 0"},
      {"test_interval: 1 test_iter: 1\ntest_iter: -2", ":2: test_iter is -2"},
      {"test_iter: 1 test_iter: 1\ntest_state {}", ":2: it has 1 test_state and 2 test_iters"},
      {"test_interval: 1 test_iter: 1\ntest_net: 'absent'", ":2: cannot find \"absent\""},
      {"\n\nweights: 'absent'", ":3: cannot find \"absent\""},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { MakeSolver(mistake.first + "\n" + kSlopeNet); },
                FailsWith("run.prototxt" + mistake.second));
  }
  EXPECT_THAT([] { MakeSolver(kFixedRate); }, FailsWith("run.prototxt: there is no net to train"));
}

TEST(SolverOptions, APolicyIsNeededOnlyToStep) {
  const auto solver = MakeSolver(kSlopeNet + "test_iter: 1 test_interval: 1");
  const auto seen = RecordingObserver::Of(solver.get());
  EXPECT_THAT([&] { solver->Step(1); }, FailsWith("there is no lr_policy", "fixed, step"));
  EXPECT_TRUE(seen->tests.empty());
}

TEST(SolverOptions, AdamTakesANegativeMomentum) {
  const auto solver = MakeSolver(kSlopeNet + kFixedRate + "type: 'Adam' momentum: -0.5");
  solver->Step(2);
  EXPECT_NEAR(WeightValues(solver.get())[0], 0.75, 1e-5);
}

TEST(SolverRegistry, MakesEachType) {
  EXPECT_THAT(SolverRegistry<double>::SolverTypeList(),
              ElementsAre("AdaDelta", "AdaGrad", "Adam", "AdamW", "Nesterov", "RMSProp", "SGD"));
  SolverParameter param = ParseSolver(kSlopeNet);
  for (const std::string& type : SolverRegistry<double>::SolverTypeList()) {
    param.set_type(type);
    EXPECT_EQ(MakeSolver<double>(param)->type(), type);
  }
}

std::string SourceLayer(const std::string& name, const std::string& rule = "") {
  return fmt::format(
      "layer {{ name: '{0}' type: 'Input' top: '{0}' input_param {{ shape {{ dim: 1 }} }} {1} }}",
      name, rule);
}

TEST(SolverNets, ComeInCaffesOrderWithTheirStates) {
  ScratchFile("second.prototxt", SourceLayer("second"));
  ScratchFile("net.prototxt", "state { stage: 'own' }" +
                                  SourceLayer("train", "include { phase: TRAIN min_level: 2 }") +
                                  SourceLayer("a", "include { stage: 'a' stage: 'own' }") +
                                  SourceLayer("test", "include { phase: TEST }"));
  const auto solver = MakeSolver(
      "net: 'net.prototxt' test_net: 'second.prototxt' test_net_param {" + SourceLayer("first") +
      "} train_state { level: 2 } test_interval: 1 test_iter: [1, 1, 1, 1]"
      "test_state {} test_state {} test_state { stage: 'a' } test_state {}");
  EXPECT_THAT(solver->net()->layer_names(), ElementsAre("train"));
  std::vector<std::vector<std::string>> names;
  for (const auto& net : solver->test_nets()) {
    names.push_back(net->layer_names());
    EXPECT_EQ(net->context().allocator, solver->net()->context().allocator);
  }
  EXPECT_THAT(names, ElementsAre(ElementsAre("first"), ElementsAre("second"),
                                 ElementsAre("a", "test"), ElementsAre("test")));
}

void WriteOneWeight(const std::string& file, const std::string& layer, double value) {
  WriteNpz(ScratchPath(file), {{layer + ".0", Tensor::Full({1, 1}, ElementType::kFloat32, value)}});
}

TEST(InitialWeights, LaterFilesWinAndTestNetsGetTheirOwn) {
  WriteOneWeight("a.npz", "line", 2);
  WriteOneWeight("b.npz", "line", 3);
  WriteOneWeight("c.npz", "head", 4);
  const LoggedLines log;
  const auto solver = MakeSolver(kSlopeNet + R"(weights: "a.npz, b.npz" weights: "c.npz"
    test_interval: 1 test_iter: 1 test_net_param {)" +
                                 SourceLayer("x") + R"(
    layer { name: "head" type: "InnerProduct" bottom: "x" top: "y"
            inner_product_param { num_output: 1 axis: 0 bias_term: false } } })");
  EXPECT_THAT(WeightValues(solver.get()), ElementsAre(3));
  EXPECT_EQ(solver->test_nets()[0]->params()[0]->data_tensor().Item(), 4);
  EXPECT_THAT(log.lines, ElementsAre(AllOf(HasSubstr("Loaded 1 layer"), HasSubstr(": line."))));

  solver->Snapshot();
  SolverParameter without_weights = solver->param();
  without_weights.clear_weights();
  const auto resumed = MakeSolver(without_weights);
  resumed->Restore(ScratchPath("run_iter_0").c_str());
  EXPECT_EQ(resumed->test_nets()[0]->params()[0]->data_tensor().Item(), 4);
}

TEST(InitialWeights, SkippedAndFreshLayersAreLogged) {
  WriteOneWeight("a.npz", "line1", 2);
  const LoggedLines log;
  MakeSolver(kSlopeNet + "weights: 'a.npz'");
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("Loaded 0 layers"), HasSubstr("lacks: line1."),
                                     HasSubstr("left fresh. Did you mean \"line1\"?")));
}

TEST(InitialWeights, ListsSplitAtCommas) {
  EXPECT_THAT(SplitWeightFiles(" a b ,,c,"), ElementsAre("a b", "c"));
  const std::string path = ScratchFile("lr=1,wd=2.npz", "");
  EXPECT_THAT(SplitWeightFiles(path), ElementsAre(path));
}

TEST(InitialWeights, WarnsOfZerosUnlessTheyWereLoadedOver) {
  WriteOneWeight("a.npz", "line", 2);
  const std::string filler = "weight_filler { value: 1 }";
  const std::string net = std::string(kSlopeNet).erase(kSlopeNet.find(filler), filler.size());
  const auto warning = Contains(AllOf(HasSubstr(":4: layer \"line\""), HasSubstr("all zeros")));
  const LoggedLines log;
  MakeSolver(net + kFixedRate + "weights: 'a.npz'")->Step(1);
  EXPECT_THAT(log.lines, Not(warning));
  MakeSolver(net + kFixedRate)->Step(1);
  EXPECT_THAT(log.lines, warning);
}

TEST(InitialWeights, WarnsOfZerosInEveryLayerThatTakesAFiller) {
  for (const char* layer : {"type: 'Embed' embed_param { input_dim: 2 num_output: 2 }",
                            "type: 'LSTM' bottom: 'x' recurrent_param { num_output: 2 }",
                            "type: 'RNN' bottom: 'x' recurrent_param { num_output: 2 }"}) {
    const LoggedLines log;
    MakeSolver(kFixedRate + R"(net_param {
      layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 1] } } }
      layer { bottom: 'x' top: 'y' loss_weight: 1 )" +
               layer + "} }")
        ->Step(1);
    EXPECT_THAT(log.lines, Contains(HasSubstr("all zeros"))) << layer;
  }
}

TEST(InitialWeights, ANetLogsWhatItCopies) {
  WriteOneWeight("a.npz", "line1", 2);
  const LoggedLines log;
  MakeSolver(kSlopeNet)->net()->CopyTrainedLayersFrom(ScratchPath("a.npz"));
  EXPECT_THAT(log.lines,
              ElementsAre(HasSubstr("Loaded 0"), HasSubstr("Skipped 1"), HasSubstr("left fresh")));
}

}  // namespace
}  // namespace caffe
