#include "report/review/test_run.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "framework/dataset.hpp"
#include "framework/definition/pair_lists.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net/weight_files.hpp"
#include "io/file.hpp"
#include "io/text/lists.hpp"
#include "layers/data/base_data_layer.hpp"

namespace caffe {
namespace {

// By "LIST:LINE". Empty unless the layer reads a list of image files.
std::map<std::string, std::string> FilesListedFor(const LayerParameter& layer) {
  const auto list_named = [&](const std::string& source) {
    return FindFile(source, layer.source_location().file());
  };
  std::map<std::string, std::string> files;
  if (const auto pairs = PairListOptions(layer)) {
    const std::string list = list_named(pairs->source());
    for (const ListedPair& pair : ReadPairList(list)) {
      files[fmt::format("{}:{}", list, pair.line)] = pair.image;
    }
  } else if (IsKind(layer, LayerKind::kImageListSource)) {
    const std::string list = list_named(layer.image_data_param().source());
    if (std::filesystem::is_regular_file(list)) {
      for (const ListedImage& image : ReadImageList(list)) {
        files[fmt::format("{}:{}", list, image.line)] = image.path;
      }
    }
  }
  return files;
}

}  // namespace

TestRun::TestRun(const NetParameter& definition, std::string weights, int batches)
    : net_(definition), weights_(std::move(weights)), batches_(batches) {
  for (int layer = static_cast<int>(net_.layers().size()) - 1; layer >= 0; --layer) {
    const Blobs<float>& tops = net_.top_vecs()[layer];
    if (!net_.bottom_ids(layer).empty() || tops.empty() || tops[0]->num_axes() == 0 ||
        !net_.layers()[layer]->blobs().empty()) {
      continue;
    }
    source_ = layer;
    image_layer_ = InputViewer::CanShow(tops[0]->dims().Sub(1)) ? layer : image_layer_;
  }
  DOPPIO_REQUIRE(source_ >= 0, "the test net has no data.");
  if (auto* const dataset = dynamic_cast<ReadsDataset*>(net_.layers()[source_].get())) {
    records_ = dataset->CountRecords();
  }
  DOPPIO_REQUIRE(batches_ > 0 || records_ > 0, "the test data has no end. Give --iterations.");
  const int64_t batch_size = std::max<int64_t>(BatchSizeOf(net_), 1);
  const int64_t needed = (records_ + batch_size - 1) / batch_size;
  if (records_ > 0 && (batches_ == 0 || batches_ > needed)) {
    batches_ = static_cast<int>(needed);
  }
  try {
    pass_.emplace(net_);
  } catch (const Error&) {
    pass_.reset();  // The last batch then runs whole, and its later items are passed over.
  }
}

void TestRun::Run(std::vector<std::string> blobs, const std::function<void(int64_t)>& take) {
  for (const int layer : {source_, image_layer_}) {
    if (layer >= 0) {
      blobs.push_back(net_.layers()[layer]->layer_param().top(0));
    }
  }
  net_.KeepOnly(blobs, Net<float>::kForwardOnly);
  const LoadReport loaded = LoadWeightFiles<float>({weights_}, {&net_});
  DOPPIO_REQUIRE(loaded.fresh.empty(), "{} has no weights for layer \"{}\".", weights_,
                 loaded.fresh[0]);
  for (int batch = 0; batch < batches_; ++batch) {
    if (pass_ && pass_->ShareOf(batch) < 1) {
      pass_->ForwardRemainder(&net_);
    } else {
      net_.Forward();
    }
    const int64_t size = BatchSizeOf(net_);
    take(records_ > 0 ? std::min(size, records_ - first_item_) : size);
    first_item_ += size;
    progress_(batch + 1);
  }
}

ShownItem TestRun::Show(int64_t index) {
  ShownItem shown = {first_item_ + index};
  const auto* const source =
      dynamic_cast<const BasePrefetchingDataLayer<float>*>(net_.layers()[source_].get());
  if (source != nullptr && static_cast<size_t>(index) < source->origin().places.size()) {
    shown.place = source->origin().places[index];
    shown.file = FileAt(shown.place);
  }
  if (image_layer_ < 0) {
    return shown;
  }
  const LayerParameter& layer = net_.layers()[image_layer_]->layer_param();
  const Tensor images = net_.tensor(layer.top(0));
  if (images.size(0) == BatchSizeOf(net_)) {
    if (!viewer_ || viewer_->item_shape() != images.shape().Sub(1)) {
      viewer_.emplace(layer, images.shape().Sub(1));
    }
    shown.image = viewer_->Show(images.Slice(0, index, 1).ToVector<float>().data());
  }
  return shown;
}

std::string TestRun::FileAt(const std::string& place) {
  if (!files_by_place_) {
    files_by_place_ = FilesListedFor(net_.layers()[source_]->layer_param());
  }
  const auto found = files_by_place_->find(place);
  return found != files_by_place_->end() ? found->second : "";
}

}  // namespace caffe
