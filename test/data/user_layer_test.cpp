// A data layer as Caffe's users write them, with pointers into its batches.
#include "layers/data/base_data_layer.hpp"
#include "test/data/samples.hpp"

namespace caffe {
namespace {

using testing::ElementsAre;

template <typename Dtype>
class CountingDataLayer : public BasePrefetchingDataLayer<Dtype> {
 public:
  explicit CountingDataLayer(const LayerParameter& param)
      : BasePrefetchingDataLayer<Dtype>(param) {}
  ~CountingDataLayer() override { this->StopInternalThread(); }

  void DataLayerSetUp(const vector<Blob<Dtype>*>& bottom,
                      const vector<Blob<Dtype>*>& top) override {
    vector<int> shape = this->data_transformer_->InferBlobShape(CountingDatum(0, 1, 1, 2));
    this->transformed_data_.Reshape(shape);
    shape[0] = 2;
    top[0]->Reshape(shape);
    top[1]->Reshape(vector<int>(1, 2));
    for (size_t i = 0; i < this->prefetch_.size(); ++i) {
      this->prefetch_[i]->data_.ReshapeLike(*top[0]);
      this->prefetch_[i]->label_.ReshapeLike(*top[1]);
    }
  }

 protected:
  void load_batch(Batch<Dtype>* batch) override {
    if (next_ == 6) {
      throw std::out_of_range("no more");
    }
    for (int item = 0; item < 2; ++item) {
      this->transformed_data_.set_cpu_data(batch->data_.mutable_cpu_data() +
                                           batch->data_.offset(item));
      this->data_transformer_->Transform(CountingDatum(0, 1, 1, 2), &this->transformed_data_);
      batch->label_.mutable_cpu_data()[item] = next_++;
    }
  }

 private:
  int next_ = 0;
};

TEST(UsersDataLayer, PrefetchesFromTheFirstForwardAndPassesOnWhatItThrows) {
  LayerParameter param;
  param.mutable_transform_param()->set_scale(3);
  CountingDataLayer<float> layer(param);
  Blob<float> data;
  Blob<float> labels;
  layer.SetUp({}, {&data, &labels});
  EXPECT_FALSE(layer.is_started());
  const float* const live = labels.cpu_data();
  for (int batch = 0; batch < 3; ++batch) {
    layer.Forward({}, {&data, &labels});
    EXPECT_THAT(ValuesIn(data), ElementsAre(0, 3, 0, 3));
    EXPECT_THAT(Values(live, live + 2), ElementsAre(2 * batch, 2 * batch + 1));
  }
  EXPECT_THROW(layer.Forward({}, {&data, &labels}), std::out_of_range);
}

class BrokenThreadLayer : public CountingDataLayer<float> {
 public:
  using CountingDataLayer::CountingDataLayer;
  ~BrokenThreadLayer() override { StopInternalThread(); }

 protected:
  void InternalThreadEntry() override { throw std::out_of_range("no source"); }
};

TEST(UsersDataLayer, EachForwardThrowsWhatEndedItsThread) {
  BrokenThreadLayer layer((LayerParameter()));
  Blob<float> data;
  Blob<float> labels;
  layer.SetUp({}, {&data, &labels});
  EXPECT_THROW(layer.Forward({}, {&data, &labels}), std::out_of_range);
  EXPECT_THROW(layer.Forward({}, {&data, &labels}), std::out_of_range);
}

class WaitingLayer : public CountingDataLayer<float> {
 public:
  using CountingDataLayer::CountingDataLayer;
  ~WaitingLayer() override { StopInternalThread(); }

  BlockingQueue<bool> asked;
  BlockingQueue<bool> allowed;

 protected:
  void load_batch(Batch<float>* batch) override {
    asked.push(true);
    allowed.pop();
    CountingDataLayer::load_batch(batch);
  }
};

TEST(UsersDataLayer, AStopInsideLoadBatchIsNoFailure) {
  WaitingLayer layer((LayerParameter()));
  Blob<float> data;
  Blob<float> labels;
  layer.SetUp({}, {&data, &labels});
  layer.StartInternalThread();
  layer.asked.pop();
  layer.StopInternalThread();
  layer.allowed.push(true);
  layer.Forward({}, {&data, &labels});
  EXPECT_THAT(ValuesIn(labels), ElementsAre(0, 1));
}

class DrawingThread : public InternalThread {
 public:
  uint64_t Draw(int seed) {
    Caffe::set_random_seed(seed);
    StartInternalThread();
    StopInternalThread();
    return drawn_;
  }

 private:
  void InternalThreadEntry() override {
    drawn_ = Caffe::random().Next();
    while (!must_stop()) {
      std::this_thread::yield();
    }
  }

  uint64_t drawn_ = 0;
};

TEST(InternalThread, RestartsWithASeedFromItsCaller) {
  DrawingThread thread;
  EXPECT_EQ(thread.Draw(1), thread.Draw(1));
  EXPECT_NE(thread.Draw(1), thread.Draw(2));
  EXPECT_FALSE(thread.is_started());
}

}  // namespace
}  // namespace caffe
