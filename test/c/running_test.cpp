#include <thread>

#include "test/c/models.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

TEST(CRunning, DescribesAModelBeforeItRuns) {
  const ModelHandle model = Parsed(kLinear + std::string(R"(class_name: "a" class_name: "b")"));
  EXPECT_EQ(doppio_model_input_count(model.get()), 1U);
  EXPECT_STREQ(doppio_model_input_name(model.get(), 0), "x");
  EXPECT_EQ(doppio_model_input_name(model.get(), 1), nullptr);
  EXPECT_STREQ(doppio_model_output_name(model.get(), 0), "y");
  EXPECT_EQ(doppio_model_weight_count(model.get()), 2U);
  EXPECT_STREQ(doppio_model_weight_name(model.get(), 1), "fc.1");
  EXPECT_STREQ(doppio_model_class_name(model.get(), 1), "b");
  for (const auto get : {doppio_model_get_input, doppio_model_get_output}) {
    doppio_tensor tensor;
    ASSERT_OK(get(model.get(), nullptr, &tensor));
    EXPECT_THAT(ShapeOf(tensor), ElementsAre(1, 2));
    EXPECT_STREQ(doppio_type_name(tensor.type), "float32");
    EXPECT_EQ(doppio_tensor_bytes(&tensor), 8U);
    EXPECT_EQ(tensor.data, nullptr);
  }
  EXPECT_ERROR(doppio_model_run(model.get()), RUN, "\"x\" has no value");
}

TEST(CRunning, TakesAnyShapeAndTypeAndCopiesThem) {
  const ModelHandle model = LinearModel();
  EXPECT_THAT(OutputOf(model), ElementsAre(-1, -1));
  uint8_t bytes[] = {1, 0, 0, 2};
  const doppio_tensor input = View({2, 2}, bytes, DOPPIO_UINT8);
  ASSERT_OK(doppio_model_set_input(model.get(), "x", &input));
  bytes[0] = 9;
  EXPECT_THAT(OutputOf(model, "y"), ElementsAre(1, 3, 4, 8));
}

TEST(CRunning, KeepsAnInputThatALayerOverwrites) {
  const ModelHandle model = Parsed(R"(input: "x" input_shape { dim: 1 }
    layer { name: "p" type: "Power" bottom: "x" top: "x" power_param { scale: 2 } })");
  SetInput(model, {1}, {3});
  EXPECT_THAT(OutputOf(model), ElementsAre(6));
  EXPECT_THAT(OutputOf(model), ElementsAre(6));
}

TEST(CRunning, KeepsIntegersExact) {
  const ModelHandle model = Parsed(R"(
    layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 } dtype: INT64 } }
    layer { name: "y" type: "Operator" bottom: "x" top: "y" operator_param { op: "Neg" } })");
  const int64_t large = (int64_t{1} << 60) + 1;
  doppio_tensor tensor = View({1}, &large, DOPPIO_INT64);
  ASSERT_OK(doppio_model_set_input(model.get(), nullptr, &tensor));
  ASSERT_OK(doppio_model_run(model.get()));
  ASSERT_OK(doppio_model_get_output(model.get(), nullptr, &tensor));
  ASSERT_EQ(tensor.type, DOPPIO_INT64);
  EXPECT_EQ(*static_cast<const int64_t*>(tensor.data), -large);
  const float fraction = 0.5;
  tensor = View({1}, &fraction);
  EXPECT_ERROR(doppio_model_set_input(model.get(), nullptr, &tensor), ARGUMENT, "value 0.5");
}

TEST(CRunning, GivesInnerBlobs) {
  const ModelHandle model = LinearModel(R"(layer { name: "r" type: "ReLU" bottom: "y" top: "r" })");
  EXPECT_THAT(OutputOf(model), ElementsAre(0, 0));
  const char* const names[] = {"y", "r", "z"};
  EXPECT_ERROR(doppio_model_select_outputs(model.get(), names, 3), ARGUMENT, "no blob \"z\"");
  ASSERT_OK(doppio_model_select_outputs(model.get(), names, 2));
  EXPECT_THAT(OutputOf(model, "y"), ElementsAre(-1, -1));
  doppio_tensor tensor;
  EXPECT_ERROR(doppio_model_get_output(model.get(), nullptr, &tensor), ARGUMENT, "2 outputs");
}

TEST(CRunning, GoesOnAfterAWrongShape) {
  const ModelHandle model = LinearModel();
  SetInput(model, {1, 3}, {1, 2, 3});
  EXPECT_ERROR(doppio_model_run(model.get()), RUN, "layer \"fc\"");
  SetInput(model, {1, 2}, {1, 0});
  EXPECT_THAT(OutputOf(model), ElementsAre(1, 3));
}

TEST(CRunning, RefusesBadTensorsAndNames) {
  const ModelHandle model = LinearModel();
  const Floats x = {1, 2};
  const auto set = [&](const doppio_tensor& tensor, const char* name = "x") {
    return doppio_model_set_input(model.get(), name, &tensor);
  };
  EXPECT_ERROR(set({}), ARGUMENT, "not a doppio_type");
  EXPECT_ERROR(set({DOPPIO_FLOAT32, 9, {}, x.data()}), ARGUMENT, "rank is 9");
  EXPECT_ERROR(set(View({1, 2}, nullptr)), ARGUMENT, "data is NULL");
  EXPECT_ERROR(set(View({-1, 2}, x.data())), ARGUMENT, "-1");
  EXPECT_ERROR(set(View({int64_t{1} << 62, 1}, x.data())), ARGUMENT, "too large");
  EXPECT_ERROR(set(View({1, 2}, x.data()), "y"), ARGUMENT, "no input \"y\". It has x.");
  doppio_tensor row = View({2}, x.data());
  EXPECT_ERROR(doppio_model_set_weight(model.get(), "fc.0", &row), ARGUMENT, "is 2 x 2");
  EXPECT_ERROR(doppio_model_get_weight(model.get(), "fc.2", &row), ARGUMENT, "no weight");
  EXPECT_ERROR(doppio_set_threads(0), ARGUMENT, "at least 1");
  EXPECT_THAT(OutputOf(model), ElementsAre(-1, -1));
}

TEST(CRunning, RefusesNullPointers) {
  const ModelHandle handle = LinearModel();
  doppio_model* const model = handle.get();
  doppio_model* loaded = nullptr;
  doppio_trainer* trainer = nullptr;
  const doppio_train_options options = {};
  doppio_tensor tensor = View({0}, nullptr);
  for (const doppio_status status : {doppio_model_load(nullptr, nullptr, &loaded),
                                     doppio_model_load("a.onnx", nullptr, nullptr),
                                     doppio_model_load_memory(nullptr, 1, nullptr, 0, &loaded),
                                     doppio_model_load_memory("a", 1, nullptr, 1, &loaded),
                                     doppio_model_load_weights(model, nullptr),
                                     doppio_model_save(nullptr, "a.onnx"),
                                     doppio_model_save(model, nullptr),
                                     doppio_model_set_input(nullptr, "x", &tensor),
                                     doppio_model_set_input(model, "x", nullptr),
                                     doppio_model_get_input(model, "x", nullptr),
                                     doppio_model_run(nullptr),
                                     doppio_model_get_output(model, "y", nullptr),
                                     doppio_model_select_outputs(model, nullptr, 1),
                                     doppio_model_get_weight(model, nullptr, &tensor),
                                     doppio_model_set_weight(model, "fc.0", nullptr),
                                     doppio_trainer_create(nullptr, &options, &trainer),
                                     doppio_trainer_create(model, nullptr, &trainer),
                                     doppio_trainer_create(model, &options, nullptr),
                                     doppio_trainer_step(nullptr, &tensor, nullptr),
                                     doppio_trainer_set_learning_rate(nullptr, 1)}) {
    EXPECT_ERROR(status, ARGUMENT, "is NULL");
  }
  EXPECT_EQ(doppio_model_output_count(nullptr), 0U);
  EXPECT_EQ(doppio_model_weight_name(nullptr, 0), nullptr);
  EXPECT_EQ(doppio_tensor_bytes(nullptr), 0U);
  doppio_model_free(nullptr);
  doppio_trainer_free(nullptr);
}

TEST(CRunning, MovesBetweenThreadsWhichHaveTheirOwnErrors) {
  const ModelHandle model = ImageModel();
  const Floats expected = OutputOf(model);
  EXPECT_ERROR(doppio_set_threads(0), ARGUMENT, "threads");
  std::thread([&] {
    EXPECT_STREQ(doppio_last_error(), "");
    EXPECT_ERROR(doppio_model_run(nullptr), ARGUMENT, "model");
    EXPECT_EQ(OutputOf(model), expected);
  }).join();
  EXPECT_THAT(doppio_last_error(), testing::HasSubstr("threads"));
  EXPECT_EQ(OutputOf(model), expected);
}

}  // namespace
}  // namespace caffe
