#include "solvers/queued_pass.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "solvers/divergence.hpp"

namespace caffe {
namespace {

// What the sources gave, which the backward pass gives up.
template <typename Dtype>
vector<std::pair<Blob<Dtype>*, Tensor>> BatchOf(const Net<Dtype>& net) {
  vector<std::pair<Blob<Dtype>*, Tensor>> batch;
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    for (Blob<Dtype>* top : net.top_vecs()[layer]) {
      if (net.bottom_ids(layer).empty() && !top->data()->released()) {
        batch.emplace_back(top, top->tensor());
      }
    }
  }
  return batch;
}

template <typename Dtype>
bool HasOnlyBuiltInLayers(const Net<Dtype>& net) {
  return std::all_of(net.layers().begin(), net.layers().end(), [](const auto& layer) {
    return LayerRegistry<Dtype>::Has(layer->layer_param().type(), kBuiltIn);
  });
}

}  // namespace

template <typename Dtype>
Dtype QueuedPass(int iteration, Net<Dtype>* net, const std::function<void()>& backward) {
  std::function<Dtype()> pending_loss;
  vector<std::pair<Blob<Dtype>*, Tensor>> batch;
  const auto pass = [&] {
    pending_loss = net->StartForward();
    batch = BatchOf(*net);
    backward();
  };
  const Dtype loss = At(fmt::format("iteration {}", iteration), [&] {
    // Users' layers, and other ranks, may call CUDA in ways that a graph cannot hold.
    const bool repeats = Caffe::solver_count() == 1 && HasOnlyBuiltInLayers(*net);
    repeats ? net->context().device()->Repeat(pass) : pass();
    return pending_loss();
  });
  if (!std::isfinite(loss)) {
    for (const auto& [top, value] : batch) {
      top->set_data(value);
    }
  }
  RequireFiniteLoss(loss, iteration, net);
  return loss;
}

template float QueuedPass(int, Net<float>*, const std::function<void()>&);
template double QueuedPass(int, Net<double>*, const std::function<void()>&);

}  // namespace caffe
