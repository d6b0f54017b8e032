#include "io/weights/safetensors.hpp"

#include <fmt/format.h>

#include "io/weights/weights.hpp"
#include "test/io/scratch.hpp"
#include "test/matchers.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

std::string SafetensorsFile(const std::string& header, const std::string& data) {
  const uint64_t length = header.size();
  return ScratchFile("model.safetensors",
                     std::string(reinterpret_cast<const char*>(&length), 8) + header + data);
}

std::string Described(const std::string& name, const std::string& type, const std::string& shape,
                      int64_t begin, int64_t end) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", name, type,
                     shape, begin, end);
}

// Each array is one byte: 10, 11, ...
std::string FileWithKeys(const std::vector<std::string>& keys) {
  std::vector<std::string> entries;
  std::string data;
  for (const std::string& key : keys) {
    const auto at = static_cast<int64_t>(data.size());
    entries.push_back(Described(key, "U8", "1", at, at + 1));
    data.push_back(static_cast<char>(10 + at));
  }
  return SafetensorsFile(fmt::format("{{{}}}", fmt::join(entries, ",")), data);
}

TEST(Safetensors, ReadsEachRealType) {
  const Tensor values = Tensor::FromVector<float>({2, 2}, {1, -0.5, 3, 1024});
  for (const auto& [name, type] : {std::pair("F64", ElementType::kFloat64),
                                   {"F32", ElementType::kFloat32},
                                   {"F16", ElementType::kFloat16},
                                   {"BF16", ElementType::kBFloat16}}) {
    const Tensor stored = values.To(type);
    const auto arrays = ReadSafetensors(
        SafetensorsFile(fmt::format(R"({{"__metadata__":{{"format":"pt"}},{},{}}}  )",
                                    Described("x", name, "2,2", 0, stored.bytes()),
                                    Described("none", name, "0,3", 0, 0)),
                        std::string(static_cast<const char*>(stored.raw_data()), stored.bytes())));
    EXPECT_EQ(arrays.at("x").type(), type);
    EXPECT_TRUE(Agree(arrays.at("x"), values, 0)) << name;
    EXPECT_EQ(arrays.at("none").shape(), (Shape{0, 3}));
  }
}

TEST(Safetensors, RefusesAHeaderThatDoesNotDescribeTheFile) {
  const std::string whole = Described("a", "F32", "2", 0, 8);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\"a\":", "not a JSON object"},
      {"\"a\":" + std::string(100000, '[') + std::string(100000, ']'), "it has no dtype"},
      {Described("a", "F8_E5M2", "8", 0, 8), "its dtype is \"F8_E5M2\""},
      {Described("a", "F32", "-2", 0, 8), "its shape must be a list of whole numbers"},
      {Described("a", "F32", "2.5", 0, 8), "its shape must be a list of whole numbers"},
      {Described("a", "F32", "3", 0, 8), "it is 3 of float32, but has 8 bytes"},
      {Described("a", "F32", "4294967296,4294967296", 0, 0), "the array \"a\""},
      {Described("a", "F32", "2", 8, 0), "a beginning and an end"},
      {Described("a", "F32", "1", 4, 8), "begins at byte 4, but those before it end at 0"},
      {Described("a", "F32", "1", 0, 4), "is damaged: its arrays have 4 bytes, and 8 follow"},
      {Described("a", "U8", "1099511627776", 0, int64_t{1} << 40), "is cut short"},
      {whole + "," + Described("b", "F32", "2", 0, 8), "begins at byte 0"},
  };
  for (const auto& [entries, message] : cases) {
    const std::string path = SafetensorsFile("{" + entries + "}", "12345678");
    EXPECT_THAT([&] { ReadWeights(path); }, FailsWith("model.safetensors: ", message));
  }
  const std::string bytes = ReadFile(SafetensorsFile("{" + whole + "}", "12345678"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    const std::string path = ScratchFile("cut", bytes.substr(0, size));
    EXPECT_THAT([&] { ReadSafetensors(path); }, FailsWith("Fetch or copy it again")) << size;
  }
}

TEST(Safetensors, KeysAreIndicesOrPyTorchsNames) {
  std::vector<std::string> layers;
  for (const LayerWeights& layer : ReadWeights(FileWithKeys(
           {"a.0.bias", "a.0.weight", "bn.bias", "bn.weight", "bn.running_var", "bn.running_mean",
            "bn.num_batches_tracked", "conv.1", "conv.0", "shift.bias", "token", "x.out_proj.bias",
            "x.out_proj.weight", "x.in_proj_bias", "x.in_proj_weight"}))) {
    layers.push_back(layer.name);
    for (const Tensor& blob : layer.blobs) {
      layers.back() += fmt::format(" {:g}", blob.Item());
    }
  }
  EXPECT_THAT(layers, ElementsAre("a.0 11 10", "bn 15 14 1 13 12", "conv 18 17", "shift 19",
                                  "token 20", "x 24 23 22 21"));
  EXPECT_THAT(
      [] {
        ReadWeights(FileWithKeys({"a.weight", "a.0"}));
      },
      FailsWith("two of its arrays are the blob \"a.0\""));
  EXPECT_THAT([] { ReadWeights(FileWithKeys({"bn.running_var"})); },
              FailsWith("layer \"bn\": it has only one of"));
}

}  // namespace
}  // namespace caffe
