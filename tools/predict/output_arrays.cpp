#include <map>
#include <utility>

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "io/arrays/npy.hpp"
#include "io/arrays/npz.hpp"
#include "io/file_kind.hpp"
#include "kernels/arithmetic.hpp"
#include "tools/predict/output_sinks.hpp"

namespace caffe {
namespace {

bool HoldsOneArray(const std::string& path) { return ExtensionOf(path) == ".npy"; }

class ArrayWriter : public PredictionSink {
 public:
  ArrayWriter(std::string path, bool joins) : path_(std::move(path)), joins_(joins) {}

  void Add(const PredictedBatch& batch) override {
    for (const Prediction& output : batch.outputs) {
      if (output.kind == Prediction::kDecodedDetections) {
        continue;
      }
      Parts& parts = blobs_[output.blob];
      parts.values.push_back(output.value.Clone());
      if (output.has_detections()) {
        parts.axis = 2;
        const Tensor images = parts.values.back().Slice(3, 0, 1);
        images.CopyFrom(kernels::Add(context_, images, Tensor::Full({}, images.type(), items_)));
      } else if (joins_) {
        Tensor& part = parts.values.back();
        part = output.has_items(batch.items) ? part : part.Reshape(Shape{1}.Append(part.shape()));
        DOPPIO_REQUIRE(part.shape().Sub(1) == parts.values[0].shape().Sub(1),
                       "\"{}\" is {} for one image and {} for another, which one array cannot "
                       "hold. Give --resize=HEIGHTxWIDTH, or write a .json file.",
                       output.blob, parts.values[0].shape(), part.shape());
      }
    }
    items_ += batch.items;
  }

  void Finish() override {
    std::map<std::string, Tensor> arrays;
    for (auto& [blob, parts] : blobs_) {
      const std::vector<Tensor> values = std::move(parts.values);
      arrays[blob] =
          values.size() == 1 ? values[0] : kernels::Concatenate(context_, values, parts.axis);
    }
    if (HoldsOneArray(path_)) {
      WriteNpy(path_, arrays.begin()->second);
    } else {
      WriteNpz(path_, arrays);
    }
  }

 private:
  struct Parts {
    std::vector<Tensor> values;
    int axis = 0;
  };

  std::string path_;
  bool joins_;
  Context context_ = Caffe::context(ElementType::kFloat32);
  std::map<std::string, Parts> blobs_;
  int64_t items_ = 0;
};

}  // namespace

std::unique_ptr<PredictionSink> ArraySink(const std::string& path,
                                          const std::vector<std::string>& blobs,
                                          const InputFiles& inputs) {
  DOPPIO_REQUIRE(!HoldsOneArray(path) || blobs.size() == 1,
                 "an .npy file holds one array, but the results are \"{}\". Choose one with "
                 "--blobs, or write an .npz file.",
                 fmt::join(blobs, "\", \""));
  return std::make_unique<ArrayWriter>(path, inputs.batch_count() > 1);
}

}  // namespace caffe
