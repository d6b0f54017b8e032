#include "layers/detection/detection_evaluate_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "io/file.hpp"
#include "io/lists.hpp"
#include "layers/data/pipeline/annotated/resizing.hpp"
#include "layers/detection/prior_bottoms.hpp"

namespace caffe {
namespace {

// From lines of a name, a height and a width.
vector<kernels::OriginalPicture> ReadOriginalPictures(const string& path,
                                                      const ResizeParameter& resize) {
  vector<kernels::OriginalPicture> pictures;
  for (const ListedImage& image : ReadSizeList(path)) {
    const vector<double>& size = image.labels;
    const auto is_side = [](double side) { return side >= 1 && side <= kLongestSide; };
    DOPPIO_REQUIRE(size.size() == 2 && is_side(size[0]) && is_side(size[1]),
                   "{}:{}: a line of name_size_file must have a name, a height and a width.", path,
                   image.line);
    pictures.push_back({static_cast<float>(size[0]), static_cast<float>(size[1]),
                        PictureArea(resize, static_cast<int>(size[0]), static_cast<int>(size[1]))});
  }
  return pictures;
}

}  // namespace

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                               const Blobs<Dtype>& top) {
  const DetectionEvaluateParameter& param = this->layer_param_.detection_evaluate_param();
  DOPPIO_REQUIRE(param.num_classes() > 0, "it needs num_classes, which counts the background too.");
  DOPPIO_REQUIRE(param.overlap_threshold() > 0, "overlap_threshold is {}, but must be above 0.",
                 param.overlap_threshold());
  rules_ = {param.num_classes(),
            param.background_label_id(),
            param.overlap_threshold(),
            param.evaluate_difficult_gt(),
            {}};
  if (param.has_resize_param()) {
    CheckResizing(param.resize_param());
  }
  if (!param.name_size_file().empty()) {
    rules_.pictures = ReadOriginalPictures(
        FindFile(param.name_size_file(), this->layer_param_.source_location().file()),
        param.resize_param());
  }
  images_seen_ = 0;
}

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& found = bottom[0]->dims();
  DOPPIO_REQUIRE(found.rank() >= 2 && found[found.Axis(-1)] == 7,
                 "its first bottom must have DetectionOutput's rows of 7, but is {}.", found);
  RequireObjectRows(bottom[1]->dims());
  const int64_t counted = rules_.classes - (rules_.background < rules_.classes ? 1 : 0);
  top[0]->Resize({1, 1, counted + found.count() / 7, 5});
}

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::RestoreState(const StatePart& state) {
  images_seen_ = CountOf(state, 0);
}

template <typename Dtype>
void DetectionEvaluateLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom,
                                                const Blobs<Dtype>& top) {
  const kernels::Verdicts verdicts = kernels::JudgeDetections(
      this->context(), bottom[0]->data_tensor(), bottom[1]->data_tensor(), rules_, images_seen_);
  // The net notes the data's batch size here: the rows do not show a last picture that is empty.
  images_seen_ += std::max<int64_t>(verdicts.images,
                                    this->layer_param_.detection_evaluate_param().batch_size());
  top[0]->Resize({1, 1, verdicts.rows.size(0), 5});
  top[0]->set_data(verdicts.rows);
}

DOPPIO_LAYER(DetectionEvaluate, kNoGradient | kOnHost);

}  // namespace caffe
