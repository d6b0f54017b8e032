#include "layers/data/memory_data_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"

namespace caffe {

template <typename Dtype>
void MemoryDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const MemoryDataParameter& param = this->layer_param_.memory_data_param();
  const Shape shape = {param.batch_size(), param.channels(), param.height(), param.width()};
  DOPPIO_REQUIRE(shape.count() > 0,
                 "batch_size x channels x height x width is {}. Set each to 1 or more.", shape);
  top[0]->Resize(shape);
  top[1]->Resize({shape[0]});
  batch_size_ = top[0]->num();
  channels_ = top[0]->channels();
  height_ = top[0]->height();
  width_ = top[0]->width();
  data_ = Tensor();
  has_new_data_ = false;
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::SaveState(StatePart* state) const {
  state->add_integer(data_.defined() ? data_.size(0) : 0);
  state->add_integer(position_);
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::RestoreState(const StatePart& state) {
  const int64_t position = CountOf(state, 1);
  if (data_.defined() && !has_new_data_ && data_.size(0) == CountOf(state, 0) &&
      position < data_.size(0) && position % batch_size_ == 0) {
    position_ = position;
  }
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::Reset(Dtype* data, Dtype* labels, int n) {
  DOPPIO_REQUIRE(data != nullptr && labels != nullptr, "Reset needs memory, not a null pointer.");
  RequireWholeBatches(n);
  Reset(Tensor::Borrow(data, DataShape(n), ElementTypeOf<Dtype>()),
        Tensor::Borrow(labels, {n}, ElementTypeOf<Dtype>()));
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::Reset(const Tensor& data, const Tensor& labels) {
  const int64_t items = labels.count();
  DOPPIO_REQUIRE(data.shape() == DataShape(items), "the data is {}, but {} labels need {}.",
                 data.shape(), items, DataShape(items));
  RequireWholeBatches(items);
  data_ = data;
  labels_ = labels.Reshape({items});
  position_ = 0;
  has_new_data_ = false;
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::AddDatumVector(const vector<Datum>& datum_vector) {
  vector<int> labels;
  labels.reserve(datum_vector.size());
  for (const Datum& datum : datum_vector) {
    labels.push_back(datum.label());
  }
  Add(datum_vector, labels);
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::AddImageVector(const vector<Image>& images,
                                            const vector<int>& labels) {
  DOPPIO_REQUIRE(images.size() == labels.size(), "there are {} labels for {} images.",
                 labels.size(), images.size());
  Add(images, labels);
}

template <typename Dtype>
template <typename Item>
void MemoryDataLayer<Dtype>::Add(const vector<Item>& items, const vector<int>& labels) {
  const int64_t count = items.size();
  RequireAllConsumed();
  RequireWholeBatches(count);
  DOPPIO_REQUIRE(this->data_transformer_, "adding items needs SetUp before it.");
  Blob<Dtype> transformed(DataShape(count).ToInts());
  this->data_transformer_->Transform(items, &transformed);
  data_ = transformed.data_tensor();
  labels_ = Tensor::FromVector({count}, labels).To(ElementTypeOf<Dtype>());
  position_ = 0;
  has_new_data_ = true;
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::set_batch_size(int new_size) {
  RequireAllConsumed();
  DOPPIO_REQUIRE(new_size > 0, "the batch size must be 1 or more, not {}.", new_size);
  batch_size_ = new_size;
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(data_.defined(), "it has no data. Call Reset or AddDatumVector before Forward.");
  DOPPIO_REQUIRE(position_ + batch_size_ <= data_.size(0),
                 "the batch size is now {}, but only {} items are left. Give it new data.",
                 batch_size_, data_.size(0) - position_);
  top[0]->Resize(DataShape(batch_size_));
  top[1]->Resize({batch_size_});
  top[0]->set_data(data_.Slice(0, position_, batch_size_));
  top[1]->set_data(labels_.Slice(0, position_, batch_size_));
  position_ = (position_ + batch_size_) % data_.size(0);
  has_new_data_ = has_new_data_ && position_ > 0;
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::RequireWholeBatches(int64_t items) const {
  DOPPIO_REQUIRE(batch_size_ > 0, "giving it data needs SetUp before it.");
  DOPPIO_REQUIRE(items > 0 && items % batch_size_ == 0,
                 "it was given {} items. Give a multiple of the batch size, {}.", items,
                 batch_size_);
}

template <typename Dtype>
void MemoryDataLayer<Dtype>::RequireAllConsumed() const {
  DOPPIO_REQUIRE(!has_new_data_, "{} of the items that were added are unserved. Run Forward first.",
                 data_.size(0) - position_);
}

DOPPIO_LAYER(MemoryData, kNoGradient | kOnHost, LayerKind::kMemorySource);
DOPPIO_READS_BLOCKS(MemoryData, "transform_param");

}  // namespace caffe
