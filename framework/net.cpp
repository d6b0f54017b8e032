// Running a net, and finding its parts.
#include "framework/net.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/net/debug_info.hpp"
#include "framework/registry.hpp"
#include "framework/running/explain.hpp"
#include "framework/running/runner.hpp"

namespace caffe {
namespace {

double LossIn(const Tensor& loss) { return loss.defined() ? loss.Item() : 0; }

}  // namespace

template <typename Dtype>
Net<Dtype>::~Net() = default;

template <typename Dtype>
const Blobs<Dtype>& Net<Dtype>::Forward(Dtype* loss) {
  const Dtype total = ForwardFromTo(0, last_layer());
  if (loss != nullptr) {
    *loss = total;
  }
  return outputs_;
}

template <typename Dtype>
Dtype Net<Dtype>::ForwardFromTo(int start, int end) {
  CheckRange(start, end);
  FollowThreadSettings();
  if (!watched()) {
    return LossIn(runner_->Forward(start, end));
  }
  Dtype loss = 0;
  for (int layer = start; layer <= end; ++layer) {
    Notify(before_forward_, layer);
    loss += LossIn(runner_->Forward(layer, layer));
    if (debug_info_) {
      LogForward(*this, layer);
    }
    Notify(after_forward_, layer);
  }
  return loss;
}

template <typename Dtype>
std::function<Dtype()> Net<Dtype>::StartForward() {
  FollowThreadSettings();
  if (watched() || context().device() == nullptr) {
    return [loss = ForwardFromTo(0, last_layer())] { return loss; };
  }
  const Tensor loss = runner_->Forward(0, last_layer());
  if (loss.device() == nullptr) {
    return [loss] { return LossIn(loss); };
  }
  return [fetched = loss.device()->Fetch(loss)] { return fetched().Item(); };
}

template <typename Dtype>
void Net<Dtype>::BackwardFromTo(int start, int end) {
  CheckRange(end, start);
  if (!watched()) {
    runner_->Backward(start, end);
    return;
  }
  for (int layer = start; layer >= end; --layer) {
    Notify(before_backward_, layer);
    runner_->Backward(layer, layer);
    if (debug_info_ && runner_->backward().layers[layer]) {
      LogBackward(*this, layer);
    }
    Notify(after_backward_, layer);
  }
  if (debug_info_ && start == last_layer() && end == 0) {
    LogNorms(*this);
  }
}

template <typename Dtype>
Dtype Net<Dtype>::ForwardBackward() {
  const Dtype loss = ForwardFromTo(0, last_layer());
  Backward();
  return loss;
}

template <typename Dtype>
void Net<Dtype>::Reshape() {
  for (int layer = 0; layer <= last_layer(); ++layer) {
    const Blobs<Dtype>& bottom = parts_.bottoms[layer];
    const Blobs<Dtype>& top = parts_.tops[layer];
    const bool has_shapes = std::none_of(bottom.begin(), bottom.end(), [](const Blob<Dtype>* blob) {
      return blob->shape_knowledge() == ShapeKnowledge::kNothing;
    });
    if (has_shapes) {
      InLayer(parts_.definition(layer), [&] { parts_.layers[layer]->Reshape(bottom, top); });
    }
    // Only running an opaque layer tells its tops' elements.
    for (Blob<Dtype>* blob : top) {
      if (!has_shapes || !parts_.facts[layer].lowers) {
        blob->set_shape_knowledge(
            std::min(blob->shape_knowledge(),
                     has_shapes ? ShapeKnowledge::kShape : ShapeKnowledge::kNothing));
      }
    }
  }
  runner_->ShareViews();
}

template <typename Dtype>
void Net<Dtype>::set_recompute(bool recompute) {
  runner_->set_recompute(recompute);
}

template <typename Dtype>
vector<Step> Net<Dtype>::steps() const {
  return StepsOf(*runner_);
}

template <typename Dtype>
size_t Net<Dtype>::planned_bytes() const {
  return PlannedBytes(*runner_, context());
}

template <typename Dtype>
string Net<Dtype>::DescribeGraph() const {
  return DescribePasses(*runner_);
}

template <typename Dtype>
void Net<Dtype>::set_kernel_observer(std::function<void(int)> observer) {
  runner_->set_observer(std::move(observer));
}

template <typename Dtype>
void Net<Dtype>::set_allocator(std::shared_ptr<Allocator> allocator) {
  DOPPIO_REQUIRE(allocator != nullptr, "the allocator is null. Give one, such as HeapAllocator().");
  DOPPIO_REQUIRE(allocator->device() == context().device(),
                 "the allocator's memory is not on the net's device.");
  runtime_->context.allocator = std::move(allocator);
}

template <typename Dtype>
void Net<Dtype>::set_random(Random stream) {
  seeding_ = Caffe::seeding();
  runtime_->random = stream;
}

template <typename Dtype>
shared_ptr<Layer<Dtype>> Net<Dtype>::layer_by_name(const string& layer_name) const {
  return has_layer(layer_name) ? parts_.layers[layer_ids_.at(layer_name)] : nullptr;
}

template <typename Dtype>
shared_ptr<Blob<Dtype>> Net<Dtype>::blob_by_name(const string& blob_name) const {
  return has_blob(blob_name) ? parts_.blobs[BlobId(blob_name)] : nullptr;
}

template <typename Dtype>
Tensor Net<Dtype>::tensor(const string& blob_name) const {
  const Blob<Dtype>& source = blob(blob_name);
  return At(fmt::format("blob \"{}\"", blob_name), [&] {
    const Tensor value = source.tensor();
    return source.data()->handed_out() ? value.Clone() : value.To(value.type());
  });
}

template <typename Dtype>
void Net<Dtype>::set_tensor(const string& blob_name, const Tensor& value) {
  Blob<Dtype>& target = blob(blob_name);
  At(fmt::format("blob \"{}\"", blob_name), [&] {
    DOPPIO_REQUIRE(value.defined(), "the tensor is not defined.");
    target.Resize(value.shape());
    target.set_data(value);
  });
}

template <typename Dtype>
int Net<Dtype>::BlobId(const string& blob_name) const {
  DOPPIO_REQUIRE(has_blob(blob_name), "the net has no blob \"{}\".{}", blob_name,
                 DidYouMean(blob_name, blob_names()));
  return parts_.wiring.blob_ids.at(blob_name);
}

template <typename Dtype>
void Net<Dtype>::CheckRange(int first, int last) const {
  DOPPIO_REQUIRE(first >= 0 && last <= last_layer(),
                 "layers {} to {} are not within the net, which has {}.", first, last,
                 Counted(parts_.layers.size(), "layer"));
}

template <typename Dtype>
bool Net<Dtype>::watched() const {
  return debug_info_ || !before_forward_.empty() || !after_forward_.empty() ||
         !before_backward_.empty() || !after_backward_.empty();
}

template <typename Dtype>
void Net<Dtype>::Notify(const vector<Callback*>& callbacks, int layer) const {
  for (Callback* callback : callbacks) {
    callback->run(layer);
  }
}

template <typename Dtype>
void Net<Dtype>::FollowThreadSettings() {
  if (Caffe::seeding() != 0 && Caffe::seeding() != seeding_) {
    seeding_ = Caffe::seeding();
    runtime_->random = Caffe::random().Fork();
  }
  if (Caffe::placement() != 0 && Caffe::placement() != placement_) {
    set_device(Caffe::device());
  }
}

DOPPIO_INSTANTIATE(Net);

}  // namespace caffe
