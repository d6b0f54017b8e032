#include "layers/data/dummy_data_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

// The entry for `top` of an option that has one for each of the `tops`, or one for all.
template <typename List>
auto EntryFor(const List& list, const char* name, size_t top, size_t tops) {
  const size_t given = list.size();
  DOPPIO_REQUIRE(given == 1 || given == tops,
                 "it has {} `{}` for {} tops. Give one for each, or one for all.", given, name,
                 tops);
  return list[given == 1 ? 0 : top];
}

Shape DummyShape(const DummyDataParameter& param, size_t top, size_t tops) {
  if (param.num().empty() && param.channels().empty() && param.height().empty() &&
      param.width().empty()) {
    return ShapeOf(EntryFor(param.shape(), "shape", top, tops));
  }
  DOPPIO_REQUIRE(param.shape().empty(),
                 "it has both shape and num, channels, height or width. Use shape.");
  return {
      EntryFor(param.num(), "num", top, tops), EntryFor(param.channels(), "channels", top, tops),
      EntryFor(param.height(), "height", top, tops), EntryFor(param.width(), "width", top, tops)};
}

}  // namespace

template <typename Dtype>
void DummyDataLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const DummyDataParameter& param = this->layer_param_.dummy_data_param();
  fillers_.clear();
  for (size_t i = 0; i < top.size(); ++i) {
    const FillerParameter filler =
        param.data_filler().empty() ? ConstantFill(0)
                                    : EntryFor(param.data_filler(), "data_filler", i, top.size());
    const Shape shape = DummyShape(param, i, top.size());
    CheckFiller(filler, shape);
    top[i]->Resize(shape);
    if (filler.type() == "constant") {
      top[i]->data()->SetLazily([shape, value = filler.value()] {
        return Tensor::Full(shape, ElementTypeOf<Dtype>(), value);
      });
    }
    fillers_.push_back(filler);
  }
}

template <typename Dtype>
void DummyDataLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  // The ranks of a run have one stream, and each takes its own part of the whole batch's draws.
  const int rank = this->phase_ == TRAIN ? Caffe::solver_rank() : 0;
  for (size_t i = 0; i < top.size(); ++i) {
    if (fillers_[i].type() != "constant") {
      const Shape& shape = top[i]->dims();
      const int draws_each = fillers_[i].type() == "uniform" ? 1 : 2;
      const Random stream = this->random().Fork().Skipped(rank * shape.count() * draws_each);
      top[i]->set_data(
          DrawFiller(this->context(), fillers_[i], shape, ElementTypeOf<Dtype>(), stream));
    }
  }
}

DOPPIO_LAYER(DummyData, kNoGradient);

}  // namespace caffe
