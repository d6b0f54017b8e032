#include "test/c/models.hpp"

namespace caffe {
namespace {

doppio_status LoadStatus(const std::string& path, const std::string& weights) {
  doppio_model* model = nullptr;
  const doppio_status status =
      doppio_model_load(path.c_str(), weights.empty() ? nullptr : weights.c_str(), &model);
  EXPECT_EQ(model, nullptr);
  return status;
}

doppio_status ParseStatus(const std::string& bytes, const std::string& weights = "") {
  doppio_model* model = nullptr;
  const doppio_status status =
      doppio_model_load_memory(bytes.data(), bytes.size(),
                               weights.empty() ? nullptr : weights.data(), weights.size(), &model);
  EXPECT_EQ(model, nullptr);
  return status;
}

TEST(CFiles, ReadsBackEachFormatFromFilesAndFromMemory) {
  const ModelHandle model = ImageModel();
  const auto is_same = testing::Pointwise(testing::FloatNear(1e-5), OutputOf(model));
  const std::string onnx = Scratch("a.onnx");
  ASSERT_OK(doppio_model_save(model.get(), onnx.c_str()));
  EXPECT_THAT(OutputOf(WithImages(Parsed(BytesOf(onnx)))), is_same);

  const ModelHandle imported = WithImages(Loaded(onnx));
  EXPECT_THAT(OutputOf(imported), is_same);
  const std::string layers = Scratch("a.prototxt");
  for (doppio_model* const source : {model.get(), imported.get()}) {
    ASSERT_OK(doppio_model_save(source, layers.c_str()));
    for (const std::string& path : {Scratch("a.caffemodel"), Scratch("a.safetensors")}) {
      ASSERT_OK(doppio_model_save(source, path.c_str()));
      EXPECT_THAT(OutputOf(WithImages(Loaded(layers, path))), is_same) << path;
      const std::string text = "\xEF\xBB\xBF" + BytesOf(layers);
      const std::string weights = BytesOf(path);
      doppio_model* parsed = nullptr;
      ASSERT_OK(doppio_model_load_memory(text.c_str(), text.size() + 1, weights.data(),
                                         weights.size(), &parsed));
      EXPECT_THAT(OutputOf(WithImages({parsed, doppio_model_free})), is_same) << path;
    }
  }
  const float pixel = 0;
  const doppio_tensor flat = View({1}, &pixel);
  EXPECT_ERROR(doppio_model_set_input(imported.get(), nullptr, &flat), ARGUMENT, "has 4 axes");
}

TEST(CFiles, LoadsSomeLayersOnlyOnRequest) {
  const std::string weights = Scratch("linear.caffemodel");
  ASSERT_OK(doppio_model_save(LinearModel().get(), weights.c_str()));
  const std::string longer = kLinear + std::string(R"(
    layer { name: "head" type: "InnerProduct" bottom: "y" top: "z"
            inner_product_param { num_output: 1 } })");
  EXPECT_ERROR(ParseStatus(longer, BytesOf(weights)), LOAD,
               "<weights in memory> has no weights for the layer \"head\"");
  const ModelHandle model = Parsed(longer);
  ASSERT_OK(doppio_model_load_weights(model.get(), weights.c_str()));
  EXPECT_THAT(WeightOf(model, "fc.0"), testing::ElementsAre(1, 2, 3, 4));
}

TEST(CFiles, SaysWhatIsWrongWithAFile) {
  const std::string deploy = Released("deploy.prototxt");
  const std::string weights = BytesOf(Released("adamw_iter_7.caffemodel"));
  EXPECT_ERROR(LoadStatus("absent.onnx", ""), LOAD, "absent.onnx");
  EXPECT_ERROR(LoadStatus(deploy, "absent.caffemodel"), LOAD, "absent.caffemodel");
  EXPECT_ERROR(LoadStatus(deploy, Released("sgd_hdf5_iter_7.caffemodel.h5")), LOAD, "HDF5 format");
  EXPECT_ERROR(LoadStatus(deploy, Released("adamw.npz")), LOAD, ".npz format");
  EXPECT_ERROR(LoadStatus(Released("adamw.prototxt"), ""), LOAD, "deploy definition");
  EXPECT_ERROR(ParseStatus(""), LOAD, "empty");
  EXPECT_ERROR(ParseStatus("layer {\n nome: 1 }"), LOAD, "<model in memory>:2");
  EXPECT_ERROR(ParseStatus(weights), LOAD, "neither an ONNX model nor a prototxt");
  EXPECT_ERROR(ParseStatus(BytesOf(deploy), weights.substr(0, weights.size() / 2)), LOAD,
               "<weights in memory>: ");
  EXPECT_ERROR(ParseStatus(kLinear, weights), LOAD, "layer \"fc\"");
}

TEST(CFiles, ReadsNoOtherFileForAModelInMemory) {
  // A graph with one initializer, whose data_location is EXTERNAL.
  EXPECT_ERROR(ParseStatus("\x08\x07\x3A\x04\x2A\x02\x70\x01"), LOAD, "external data");
}

TEST(CFiles, RefusesToSaveWhatItCannot) {
  const ModelHandle model = LinearModel();
  EXPECT_ERROR(doppio_model_save(model.get(), Scratch("a.h5").c_str()), SAVE, "end the name");
  EXPECT_ERROR(doppio_model_save(model.get(), Scratch("no/a.onnx").c_str()), SAVE, "no/a.onnx");
  const ModelHandle int8 = ImageModel(Released("int8.caffemodel"));
  EXPECT_EQ(OutputOf(int8).size(), 12U);
  EXPECT_ERROR(doppio_model_save(int8.get(), Scratch("b.caffemodel").c_str()), SAVE, "int8");
}

}  // namespace
}  // namespace caffe
