#include <filesystem>
#include <map>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/caffe.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "kernels/arithmetic.hpp"
#include "tools/output_sinks.hpp"

namespace caffe {
namespace {

bool HoldsOneArray(const std::filesystem::path& path) { return path.extension() == ".npy"; }

class ArrayWriter : public PredictionSink {
 public:
  explicit ArrayWriter(std::string path) : path_(std::move(path)) {}

  void Add(const PredictedBatch& batch) override {
    for (const Prediction& output : batch.outputs) {
      Parts& parts = blobs_[output.blob];
      parts.values.push_back(output.value.Clone());
      if (output.has_detections()) {
        parts.axis = 2;
        const Tensor images = parts.values.back().Slice(3, 0, 1);
        images.CopyFrom(kernels::Add(context_, images, Tensor::Full({}, images.type(), items_)));
      } else if (items_ > 0) {
        RequireJoinable(output, batch.items, parts.values[0].shape());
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

  static void RequireJoinable(const Prediction& output, int64_t items, const Shape& first) {
    const Shape& shape = output.value.shape();
    DOPPIO_REQUIRE(shape.rank() > 0 && shape[0] == items,
                   "\"{}\" is {} for a batch of {}, so one array cannot keep the pictures apart. "
                   "Run the command once for each picture.",
                   output.blob, shape, items);
    DOPPIO_REQUIRE(shape.Sub(1) == first.Sub(1),
                   "\"{}\" is {} for one picture and {} for another, which one array cannot hold. "
                   "Give --resize=HEIGHTxWIDTH.",
                   output.blob, first, shape);
  }

  std::string path_;
  Context context_ = Caffe::context(ElementType::kFloat32);
  std::map<std::string, Parts> blobs_;
  int64_t items_ = 0;
};

}  // namespace

std::unique_ptr<PredictionSink> ArraySink(const std::string& path,
                                          const std::vector<std::string>& blobs) {
  DOPPIO_REQUIRE(!HoldsOneArray(path) || blobs.size() == 1,
                 "an .npy file holds one array, but the results are \"{}\". Choose one with "
                 "--blobs, or write an .npz file.",
                 fmt::join(blobs, "\", \""));
  LOG_IF(WARNING, !HoldsOneArray(path) && std::filesystem::path(path).extension() != ".npz")
      << path
      << " will be an .npz file, despite its name. For pictures, end a folder's name with /.";
  return std::make_unique<ArrayWriter>(path);
}

}  // namespace caffe
