#include "tools/nets/absent_files.hpp"

#include <string>

#include <glog/logging.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/layer_kinds.hpp"
#include "io/file.hpp"

namespace caffe {
namespace {

// If so, it warns, and says what is done `instead`.
bool IsFileAbsent(const LayerParameter& layer, const std::string& path, const char* instead) {
  if (path.empty()) {
    return false;
  }
  try {
    InLayer(layer, [&] { FindFile(path, layer.source_location().file()); });
    return false;
  } catch (const Error& error) {
    LOG(WARNING) << ForTerminal(error.what()) << " " << instead;
    return true;
  }
}

}  // namespace

void DropMissingFileOptions(LayerParameter* layer) {
  if (IsFileAbsent(*layer, layer->detection_evaluate_param().name_size_file(),
                   "Doing without the sizes of the images.")) {
    layer->mutable_detection_evaluate_param()->clear_name_size_file();
  }
  if (IsKind(*layer, LayerKind::kMemorySource) &&
      IsFileAbsent(*layer, layer->transform_param().mean_file(), "Doing without the mean.")) {
    layer->mutable_transform_param()->clear_mean_file();
  }
  if (layer->type() == "InfogainLoss" && layer->bottom_size() == 2 &&
      IsFileAbsent(*layer, layer->infogain_loss_param().source(),
                   "Taking the identity matrix, which makes it a SoftmaxWithLoss.")) {
    layer->set_type("SoftmaxWithLoss");
    layer->mutable_softmax_param()->set_axis(layer->infogain_loss_param().axis());
    layer->clear_infogain_loss_param();
  }
}

}  // namespace caffe
