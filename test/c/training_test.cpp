#include <cmath>
#include <cstring>
#include <thread>

#include "test/c/models.hpp"

namespace caffe {
namespace {

using TrainerHandle = std::unique_ptr<doppio_trainer, decltype(&doppio_trainer_free)>;

doppio_train_options OptionsFor(doppio_loss loss, doppio_optimizer optimizer, double rate) {
  doppio_train_options options = {};
  options.loss = loss;
  options.optimizer = optimizer;
  options.learning_rate = rate;
  return options;
}

TrainerHandle TrainerFor(const ModelHandle& model, const doppio_train_options& options) {
  doppio_trainer* trainer = nullptr;
  EXPECT_OK(doppio_trainer_create(model.get(), &options, &trainer));
  return {trainer, doppio_trainer_free};
}

float Step(const TrainerHandle& trainer, const Floats& y) {
  const doppio_tensor targets = View({static_cast<int64_t>(y.size())}, y.data());
  float loss = NAN;
  EXPECT_OK(doppio_trainer_step(trainer.get(), &targets, &loss));
  return loss;
}

auto IsNear(const Floats& expected) {
  return testing::Pointwise(testing::FloatNear(1e-5), expected);
}

// With a rate of 1, a step of SGD takes the bias from 0 to minus the loss's gradient at (-1, -1).
TEST(CTraining, EachLossHasItsValueAndGradient) {
  const std::string softmax = R"(layer { name: "p" type: "Softmax" bottom: "y" top: "p" })";
  const std::string sigmoid = R"(layer { name: "p" type: "Sigmoid" bottom: "y" top: "y" })";
  const float p = 1 / (1 + std::exp(1.0F));
  const float binary = -(std::log(p) + std::log(1 - p)) / 2;
  const struct {
    doppio_loss loss;
    std::string last_layer;
    Floats targets;
    float value;
    Floats bias;
  } rows[] = {
      {DOPPIO_LOSS_CROSS_ENTROPY, "", {1}, std::log(2.0F), {-0.5, 0.5}},
      {DOPPIO_LOSS_CROSS_ENTROPY, softmax, {1}, std::log(2.0F), {-0.5, 0.5}},
      {DOPPIO_LOSS_BINARY_CROSS_ENTROPY, "", {1, 0}, binary, {(1 - p) / 2, -p / 2}},
      {DOPPIO_LOSS_BINARY_CROSS_ENTROPY, sigmoid, {1, 0}, binary, {(1 - p) / 2, -p / 2}},
      {DOPPIO_LOSS_MSE, "", {2, -2}, 5, {3, -1}},
      {DOPPIO_LOSS_MAE, "", {2, -2}, 2, {0.5, -0.5}},
  };
  for (const auto& row : rows) {
    const ModelHandle model = LinearModel(row.last_layer);
    const TrainerHandle trainer = TrainerFor(model, OptionsFor(row.loss, DOPPIO_OPTIMIZER_SGD, 1));
    EXPECT_NEAR(Step(trainer, row.targets), row.value, 1e-5) << row.loss;
    EXPECT_THAT(WeightOf(model, "fc.1"), IsNear(row.bias)) << row.loss;
  }
}

// The mean absolute error from far targets gives the first weight a constant gradient of 0.5.
TEST(CTraining, EachOptimizerFollowsItsFormula) {
  constexpr double kRate = 0.1;
  constexpr double kDecay = 0.3;
  for (const doppio_optimizer optimizer :
       {DOPPIO_OPTIMIZER_ADAMW, DOPPIO_OPTIMIZER_ADAM, DOPPIO_OPTIMIZER_SGD,
        DOPPIO_OPTIMIZER_NESTEROV, DOPPIO_OPTIMIZER_RMSPROP}) {
    const bool is_sgd = optimizer == DOPPIO_OPTIMIZER_SGD || optimizer == DOPPIO_OPTIMIZER_NESTEROV;
    doppio_train_options options = OptionsFor(DOPPIO_LOSS_MAE, optimizer, kRate);
    options.weight_decay = kDecay;
    options.momentum = is_sgd ? 0.9 : 0;
    const ModelHandle model = LinearModel();
    const TrainerHandle trainer = TrainerFor(model, options);
    double weight = 1;
    double mean = 0;
    double square = 0;
    for (int step = 1; step <= 3; ++step) {
      const double gradient = 0.5 + (optimizer == DOPPIO_OPTIMIZER_ADAMW ? 0 : kDecay * weight);
      if (is_sgd) {
        mean = 0.9 * mean + gradient;
        weight -= kRate * (optimizer == DOPPIO_OPTIMIZER_SGD ? mean : gradient + 0.9 * mean);
      } else if (optimizer == DOPPIO_OPTIMIZER_RMSPROP) {
        square = 0.99 * square + 0.01 * gradient * gradient;
        weight -= kRate * gradient / std::sqrt(square);
      } else {
        weight *= optimizer == DOPPIO_OPTIMIZER_ADAMW ? 1 - kRate * kDecay : 1;
        mean = 0.9 * mean + 0.1 * gradient;
        square = 0.999 * square + 0.001 * gradient * gradient;
        weight -= kRate * mean / (1 - std::pow(0.9, step)) /
                  std::sqrt(square / (1 - std::pow(0.999, step)));
      }
      Step(trainer, {-100, -100});
      EXPECT_NEAR(WeightOf(model, "fc.0").at(0), weight, 1e-5) << optimizer << ", step " << step;
    }
  }
}

TEST(CTraining, ClipsAndFollowsTheRate) {
  doppio_train_options options = OptionsFor(DOPPIO_LOSS_MAE, DOPPIO_OPTIMIZER_SGD, 1);
  options.clip_gradients = std::sqrt(6 * 0.25) / 10;
  const ModelHandle model = LinearModel();
  const TrainerHandle trainer = TrainerFor(model, options);
  ASSERT_OK(doppio_trainer_set_learning_rate(trainer.get(), 2));
  Step(trainer, {9, 9});
  EXPECT_THAT(WeightOf(model, "fc.1"), IsNear({0.1, 0.1}));
  EXPECT_THAT(OutputOf(model), IsNear({-0.7, -0.7}));
}

TEST(CTraining, MovesStatisticsUnlessTheyAreFrozen) {
  const ModelHandle model = ImageModel();
  const Floats filters = WeightOf(model, "conv1.0");
  const Floats means = WeightOf(model, "bn.0");
  const Floats head = WeightOf(model, "fc.0");
  doppio_train_options options = OptionsFor({}, {}, 0.01);
  const char* const frozen[] = {"conv*", "bn"};
  options.freeze = frozen;
  options.freeze_count = 2;
  Step(TrainerFor(model, options), {0, 1, 2, -100});
  EXPECT_EQ(WeightOf(model, "conv1.0"), filters);
  EXPECT_EQ(WeightOf(model, "bn.0"), means);
  EXPECT_NE(WeightOf(model, "fc.0"), head);
  Step(TrainerFor(model, OptionsFor({}, {}, 0.01)), {0, 1, 2, 0});
  EXPECT_NE(WeightOf(model, "conv1.0"), filters);
  EXPECT_NE(WeightOf(model, "bn.0"), means);
}

TEST(CTraining, RefusesBadOptions) {
  const ModelHandle model = LinearModel();
  const auto create = [&](const auto& change) {
    doppio_train_options options = OptionsFor({}, {}, 0.1);
    change(options);
    doppio_trainer* trainer = nullptr;
    return doppio_trainer_create(model.get(), &options, &trainer);
  };
  const auto freezing = [&](const char* pattern) {
    return create([&](auto& options) {
      options.freeze = &pattern;
      options.freeze_count = 1;
    });
  };
  EXPECT_ERROR(create([](auto& options) { options.learning_rate = 0; }), ARGUMENT, "not set");
  EXPECT_ERROR(create([](auto& options) { options.weight_decay = NAN; }), ARGUMENT, "is nan");
  EXPECT_ERROR(create([](auto& options) { options.momentum = 0.9; }), ARGUMENT, "only for SGD");
  EXPECT_ERROR(create([](auto& options) { options.output = "z"; }), ARGUMENT, "no blob \"z\"");
  EXPECT_ERROR(create([](auto& options) { options.class_axis = 2; }), ARGUMENT, "class_axis");
  EXPECT_ERROR(create([](auto& options) { std::memset(&options.optimizer, -1, sizeof(int)); }),
               ARGUMENT, "not a doppio_optimizer");
  EXPECT_ERROR(create([](auto& options) { options.reserved[7] = 1; }), ARGUMENT, "not zero");
  EXPECT_ERROR(create([](auto& options) { options.optimizer = DOPPIO_OPTIMIZER_NESTEROV; }),
               ARGUMENT, "needs a momentum");
  const char* const names[] = {"fc"};
  EXPECT_ERROR(create([&](auto& options) { options.freeze = names; }), ARGUMENT, "freeze_count");
  EXPECT_ERROR(freezing("conv"), ARGUMENT, "matches no layer");
  EXPECT_ERROR(freezing("*"), ARGUMENT, "all frozen");
  EXPECT_ERROR(freezing(nullptr), ARGUMENT, "is NULL");
}

TEST(CTraining, ABadBatchChangesNothing) {
  const ModelHandle model = LinearModel();
  const TrainerHandle trainer = TrainerFor(model, OptionsFor({}, {}, 0.1));
  const auto step = [&](const Floats& y) {
    const doppio_tensor targets = View({static_cast<int64_t>(y.size())}, y.data());
    return doppio_trainer_step(trainer.get(), &targets, nullptr);
  };
  EXPECT_ERROR(step({0, 1}), ARGUMENT, "have the shape 2, but need 1");
  EXPECT_ERROR(step({2}), ARGUMENT, "label 2");
  EXPECT_ERROR(step({0.5}), ARGUMENT, "label 0.5");
  SetInput(model, {1, 3}, {1, 2, 3});
  EXPECT_ERROR(step({0}), RUN, "layer \"fc\"");
  SetInput(model, {1, 2}, {1, NAN});
  EXPECT_ERROR(step({0}), RUN, "not finite");
  SetInput(model, {1, 2}, {3e38, 3e38});
  EXPECT_ERROR(step({0}), RUN, "Lower the learning rate");
  EXPECT_THAT(WeightOf(model, "fc.0"), testing::ElementsAre(1, 2, 3, 4));
  SetInput(model, {2, 2}, {1, -1, 0, 0});
  EXPECT_NEAR(Step(trainer, {0, 1}), std::log(2), 1e-5);
}

TEST(CTraining, AStepThatOverflowsLeavesTheStatisticsAlone) {
  const ModelHandle model = ImageModel();
  const TrainerHandle trainer = TrainerFor(model, OptionsFor({}, {}, 0.01));
  const Floats variances = WeightOf(model, "bn.1");
  const Floats labels = {0, 1, 2, 0};
  const doppio_tensor targets = View({4}, labels.data());
  for (const float huge : {1e30F, 3.4e38F}) {
    SetInput(model, {4, 3, 8, 8}, Floats(4 * 3 * 8 * 8, huge));
    EXPECT_ERROR(doppio_trainer_step(trainer.get(), &targets, nullptr), RUN, "scale the inputs");
    EXPECT_EQ(WeightOf(model, "bn.1"), variances);
  }
}

TEST(CTraining, CrossEntropyFindsTheSoftmaxAndItsAxis) {
  const std::string scores = R"(
    layer { name: "x" type: "Input" top: "x" input_param { shape { dim: [1, 2, 3] } } }
    layer { name: "bias" type: "Bias" bottom: "x" top: "y" }
    layer { name: "p" type: "Softmax" bottom: "y" top: "p" })";
  const auto permuted = [&](const std::string& order) {
    return scores + R"(layer { name: "q" type: "Permute" bottom: "p" top: "q"
                               permute_param { order: )" +
           order + " } }";
  };
  for (const std::string& definition : {scores, permuted("[0, 2, 1]")}) {
    const ModelHandle model = Parsed(definition);
    SetInput(model, {1, 2, 3}, {0, 0, 0, 3, 3, 3});
    EXPECT_NEAR(Step(TrainerFor(model, OptionsFor({}, {}, 0.1)), {0, 0, 0}),
                std::log(1 + std::exp(3)), 1e-5);
  }
  const doppio_train_options options = OptionsFor({}, {}, 0.1);
  doppio_trainer* trainer = nullptr;
  EXPECT_ERROR(doppio_trainer_create(Parsed(permuted("[1, 0, 2]")).get(), &options, &trainer),
               ARGUMENT, "Softmax over 2 classes");
}

TEST(CTraining, ATrainerOutlivesItsModel) {
  const TrainerHandle trainer = TrainerFor(LinearModel(), OptionsFor({}, {}, 0.1));
  const float first = Step(trainer, {0});
  EXPECT_LT(Step(trainer, {0}), first);
}

TEST(CTraining, TwoThreadsGetWhatOneDoes) {
  const auto train = [](Floats* outputs) {
    ASSERT_OK(doppio_set_seed(7));
    const ModelHandle model = ImageModel();
    const TrainerHandle trainer = TrainerFor(model, OptionsFor({}, {}, 0.01));
    for (int step = 0; step < 20; ++step) {
      Step(trainer, {0, 1, 2, 0});
      *outputs = OutputOf(model);
    }
  };
  Floats outputs[3];
  train(&outputs[0]);
  std::thread other(train, &outputs[1]);
  train(&outputs[2]);
  other.join();
  EXPECT_NE(outputs[0], OutputOf(ImageModel()));
  EXPECT_EQ(outputs[1], outputs[0]);
  EXPECT_EQ(outputs[2], outputs[0]);
}

}  // namespace
}  // namespace caffe
