#include "framework/layer.hpp"

#include <algorithm>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/filler.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

void CheckCount(size_t count, const char* noun, int exact, int least, int most) {
  const auto given = static_cast<int>(count);
  DOPPIO_REQUIRE(exact < 0 || given == exact, "it takes {}, not {}.", Counted(exact, noun), given);
  DOPPIO_REQUIRE(given >= least, "it takes at least {}, not {}.", Counted(least, noun), given);
  DOPPIO_REQUIRE(most < 0 || given <= most, "it takes at most {}, not {}.", Counted(most, noun),
                 given);
}

template <typename Dtype>
Tensor SnapshotOf(const Blob<Dtype>& blob) {
  return blob.data()->Snapshot(blob.dims(), ElementTypeOf<Dtype>());
}

}  // namespace

template <typename Dtype>
Layer<Dtype>::Layer(const LayerParameter& param) : layer_param_(param), phase_(param.phase()) {
  for (const BlobProto& proto : param.blobs()) {
    blobs_.push_back(boost::make_shared<Blob<Dtype>>());
    blobs_.back()->FromProto(proto);
  }
}

template <typename Dtype>
void Layer<Dtype>::SetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  CheckBlobCounts(bottom, top);
  LayerSetUp(bottom, top);
  if (std::none_of(bottom.begin(), bottom.end(), [](const Blob<Dtype>* blob) {
        return blob->shape_knowledge() == ShapeKnowledge::kNothing;
      })) {
    Reshape(bottom, top);
  } else {  // It gets its shapes when it runs.
    for (Blob<Dtype>* blob : top) {
      blob->set_shape_knowledge(ShapeKnowledge::kNothing);
    }
  }
  const size_t weights = layer_param_.loss_weight_size();
  DOPPIO_REQUIRE(weights == 0 || weights == top.size(),
                 "it has {} and {}. Give one for each top, or none.",
                 Counted(weights, "loss_weight"), Counted(top.size(), "top"));
  for (size_t i = 0; i < weights; ++i) {
    const Dtype weight = layer_param_.loss_weight(i);
    if (weight != 0) {
      set_loss(i, weight);
      top[i]->diff()->SetLazily([dims = top[i]->dims(), weight] {
        return Tensor::Full(dims, ElementTypeOf<Dtype>(), weight);
      });
    }
  }
}

template <typename Dtype>
Dtype Layer<Dtype>::Forward(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  ComputeTops(bottom, top, /*for_backward=*/true, /*may_go_backward=*/true);
  const Tensor loss = WeightedLoss(top);
  return loss.defined() ? loss.Item() : 0;
}

template <typename Dtype>
void Layer<Dtype>::Backward(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                            const Blobs<Dtype>& bottom) {
  DOPPIO_REQUIRE(propagate_down.size() >= bottom.size(),
                 "propagate_down has {} entries, but there are {}.", propagate_down.size(),
                 Counted(bottom.size(), "bottom"));
  DOPPIO_REQUIRE(
      !lost_tops_,
      "Backward needs a forward pass before it. The last one was not meant for that, and "
      "a layer in place has overwritten its top.");
  WithForwardValues(top, [&] {
    if (Device* const gpu = context().device()) {
      const Caffe::GpuScope scope(gpu);
      Backward_gpu(top, propagate_down, bottom);
    } else {
      Backward_cpu(top, propagate_down, bottom);
    }
  });
}

template <typename Dtype>
void Layer<Dtype>::ToProto(LayerParameter* param, bool write_diff) {
  *param = layer_param_;
  param->clear_source_location();
  param->clear_blobs();
  for (const auto& blob : blobs_) {
    blob->ToProto(param->add_blobs(), write_diff);
  }
}

template <typename Dtype>
void Layer<Dtype>::set_input_quantization(const Quantization& rounding) {
  if (rounding.scales.empty()) {
    layer_param_.clear_input_quantization();
  } else {
    ToQuantizationProto(rounding, layer_param_.mutable_input_quantization());
  }
}

template <typename Dtype>
Dtype Layer<Dtype>::loss(int top_index) const {
  return static_cast<size_t>(top_index) < loss_.size() ? loss_[top_index] : 0;
}

template <typename Dtype>
void Layer<Dtype>::set_loss(int top_index, Dtype value) {
  loss_.resize(std::max<size_t>(loss_.size(), top_index + 1));
  loss_[top_index] = value;
}

template <typename Dtype>
bool Layer<Dtype>::param_propagate_down(int param_id) const {
  return static_cast<size_t>(param_id) < param_propagate_down_.size() &&
         param_propagate_down_[param_id];
}

template <typename Dtype>
void Layer<Dtype>::set_param_propagate_down(int param_id, bool value) {
  param_propagate_down_.resize(std::max<size_t>(param_propagate_down_.size(), param_id + 1), true);
  param_propagate_down_[param_id] = value;
}

template <typename Dtype>
double Layer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  double elements = 0;
  for (const Blob<Dtype>* blob : top) {
    elements += blob->dims().count();
  }
  return bottom.empty() ? 0 : elements;
}

template <typename Dtype>
Random& Layer<Dtype>::random() const {
  return runtime_ ? runtime_->random : Caffe::random();
}

template <typename Dtype>
void Layer<Dtype>::CheckBlobCounts(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  CheckCount(bottom.size(), "bottom", ExactNumBottomBlobs(), MinBottomBlobs(), MaxBottomBlobs());
  CheckCount(top.size(), "top", ExactNumTopBlobs(), MinTopBlobs(), MaxTopBlobs());
  DOPPIO_REQUIRE(!EqualNumBottomTopBlobs() || bottom.size() == top.size(),
                 "it takes one top for each bottom, not {} for {}.", top.size(), bottom.size());
}

template <typename Dtype>
const Context& Layer<Dtype>::context() const {
  return runtime_ ? runtime_->context : Caffe::context(ElementTypeOf<Dtype>(), Caffe::device());
}

template <typename Dtype>
void Layer<Dtype>::DeclareWeights(const vector<WeightSpec>& weights) {
  const bool given = !blobs_.empty();
  DOPPIO_REQUIRE(!given || blobs_.size() == weights.size(), "it was given {}, but needs {}.",
                 Counted(blobs_.size(), "weight blob"), weights.size());
  blobs_.resize(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    const WeightSpec& spec = weights[i];
    if (given) {
      DOPPIO_REQUIRE(blobs_[i]->dims().Trimmed() == spec.shape.Trimmed(),
                     "its weight blob {} is {}, but it needs {}.", i, blobs_[i]->dims(),
                     spec.shape);
      blobs_[i]->Resize(spec.shape);
      continue;
    }
    CheckFiller(spec.filler, spec.shape);
    blobs_[i] = boost::make_shared<Blob<Dtype>>();
    blobs_[i]->Resize(spec.shape);
    blobs_[i]->data()->SetLazily([spec, stream = random().Fork()] {
      const ElementType type = ElementTypeOf<Dtype>();
      return DrawFiller(Caffe::context(type), spec.filler, spec.shape, type, stream);
    });
  }
  param_propagate_down_.resize(weights.size(), true);
}

template <typename Dtype>
bool Layer<Dtype>::overwritten_later(int top_index) const {
  return static_cast<size_t>(top_index) < overwritten_later_.size() &&
         overwritten_later_[top_index];
}

template <typename Dtype>
void Layer<Dtype>::ComputeTops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                               bool for_backward, bool may_go_backward) {
  const Caffe::GpuScope scope(context().device());
  overwritten_.clear();
  lost_tops_ = false;
  Reshape(bottom, top);
  if (Device::AnyOpen()) {
    for (const auto& weight : blobs_) {
      weight->MoveDataTo(context().device());
    }
    for (const Blob<Dtype>* input : bottom) {
      input->MoveDataTo(context().device());
    }
  }
  for_backward_ = for_backward;
  overwritten_.resize(top.size());
  context().device() != nullptr ? Forward_gpu(bottom, top) : Forward_cpu(bottom, top);
  // A source has no gradient to work out.
  for (size_t i = 0; i < top.size() && !(bottom.empty() && blobs_.empty()); ++i) {
    if (overwritten_later(i)) {
      overwritten_[i] = may_go_backward ? SnapshotOf(*top[i]) : Tensor();
      lost_tops_ = !may_go_backward;
    }
  }
}

template <typename Dtype>
Tensor Layer<Dtype>::WeightedLoss(const Blobs<Dtype>& top) {
  Tensor total;
  for (size_t i = 0; i < top.size(); ++i) {
    if (loss(i) != 0) {
      // A caller who holds the diff may change the loss weight there.
      if (!top[i]->diff()->handed_out()) {
        top[i]->set_diff(context().Full(top[i]->dims(), ElementTypeOf<Dtype>(), loss(i)));
      }
      const Tensor terms =
          kernels::Multiply(context(), top[i]->data_tensor(), top[i]->diff_tensor());
      const Tensor sum = kernels::SumTo(context(), terms, {});
      total = total.defined() ? kernels::Add(context(), total, sum) : sum;
    }
  }
  return total;
}

template <typename Dtype>
void Layer<Dtype>::WithForwardValues(const Blobs<Dtype>& top,
                                     const std::function<void()>& compute) {
  // Undefined stands for a blob that was released.
  const auto exchange = [&](size_t i) {
    Tensor shown = top[i]->data()->released() ? Tensor() : SnapshotOf(*top[i]);
    overwritten_[i].defined() ? top[i]->set_data(overwritten_[i]) : top[i]->data()->Release();
    overwritten_[i] = std::move(shown);
  };
  vector<size_t> exchanged;
  for (size_t i = 0; i < std::min(top.size(), overwritten_.size()); ++i) {
    if (overwritten_[i].defined()) {
      exchange(i);
      exchanged.push_back(i);
    }
  }
  try {
    compute();
  } catch (...) {
    std::for_each(exchanged.begin(), exchanged.end(), exchange);
    throw;
  }
  std::for_each(exchanged.begin(), exchanged.end(), exchange);
}

template class Layer<float>;
template class Layer<double>;

}  // namespace caffe
