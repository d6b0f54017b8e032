#include "solvers/parallel/test_share.hpp"

#include "framework/batch_share.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/registry.hpp"

namespace caffe {
namespace {

// A user's layer may keep totals, HDF5Output writes a file, and a recurrent layer carries
// its state from batch to batch.
template <typename Dtype>
bool NeedsEveryBatch(const Net<Dtype>& net, int layer) {
  const string& type = net.layers()[layer]->layer_param().type();
  return !net.bottom_ids(layer).empty() &&
         (!LayerRegistry<Dtype>::Has(type, kBuiltIn) || IsKind(type, LayerKind::kFileWriter) ||
          IsKind(type, LayerKind::kRecurrent));
}

template <typename Dtype>
bool CanBeShared(const Net<Dtype>& net) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    if (NeedsEveryBatch(net, layer)) {
      return false;
    }
  }
  return true;
}

}  // namespace

template <typename Dtype>
TestShard<Dtype>::TestShard(const Communicator* ranks, Net<Dtype>* net, int batches)
    : net_(net), turns_(batches), count_(batches) {
  if (ranks == nullptr) {
    return;
  }
  if (!CanBeShared(*net)) {
    count_ = ranks->rank() == 0 ? batches : 0;
    return;
  }
  const auto first_of = [&](int64_t rank) {
    return static_cast<int>((rank * batches + ranks->size() - 1) / ranks->size());
  };
  first_ = first_of(ranks->rank());
  turns_ = first_of(1);
  count_ = first_of(ranks->rank() + 1) - first_;
  after_ = batches - first_ - count_;
  Skip(first_);
}

// Any other source moves on only by running. All of those take each batch in turn, as they draw
// from one random stream.
template <typename Dtype>
void TestShard<Dtype>::Skip(int batches) const {
  vector<int> sources;
  for (size_t layer = 0; layer < net_->layers().size() && batches > 0; ++layer) {
    Layer<Dtype>* const each = net_->layers()[layer].get();
    auto* const skipper = dynamic_cast<SkipsBatches*>(each);
    if (skipper != nullptr && LayerRegistry<Dtype>::Has(each->layer_param().type(), kBuiltIn)) {
      skipper->SkipBatches(batches);
    } else if (net_->bottom_ids(layer).empty()) {
      sources.push_back(layer);
    }
  }
  for (int batch = 0; batch < batches; ++batch) {
    for (const int source : sources) {
      net_->ForwardFromTo(source, source);
    }
  }
}

DOPPIO_INSTANTIATE(TestShard);

}  // namespace caffe
