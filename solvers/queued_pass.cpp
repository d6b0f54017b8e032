#include "solvers/queued_pass.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "base/device.hpp"
#include "framework/definition/describe.hpp"
#include "framework/registry.hpp"
#include "solvers/bad_record.hpp"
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

// Users' layers and callbacks, and other ranks, may call CUDA in ways that a graph cannot hold.
template <typename Dtype>
bool RunsOnlyBuiltInCode(const Net<Dtype>& net) {
  return Caffe::solver_count() == 1 && net.before_forward().empty() &&
         net.after_forward().empty() && net.before_backward().empty() &&
         net.after_backward().empty() &&
         std::all_of(net.layers().begin(), net.layers().end(), [](const auto& layer) {
           return LayerRegistry<Dtype>::Has(layer->layer_param().type(), kBuiltIn);
         });
}

// A kernel cannot say which layer it serves. So this repeats the pass on the sources' last batch,
// and waits after each layer.
template <typename Dtype>
void ThrowAtFaultyLayer(Net<Dtype>* net) {
  for (int layer = 0; layer < static_cast<int>(net->layers().size()); ++layer) {
    if (net->bottom_ids(layer).empty()) {
      continue;
    }
    try {
      net->ForwardFromTo(layer, layer);
      net->context().device()->Wait();
    } catch (const Error& error) {
      // A fault shows when the host waits or reads the loss, and so outside the layer.
      const LayerParameter& param = net->layers()[layer]->layer_param();
      throw WithRecord(
          *net, error.layer().empty() ? error.InLayer(param.name(), Describe(param)) : error);
    }
  }
}

}  // namespace

template <typename Dtype>
Dtype QueuedPass(int iteration, int64_t earlier_passes, Net<Dtype>* net,
                 const std::function<void()>& backward) {
  std::function<Dtype()> pending_loss;
  vector<std::pair<Blob<Dtype>*, Tensor>> batch;
  const auto pass = [&] {
    pending_loss = net->StartForward();
    batch = BatchOf(*net);
    backward();
  };
  const auto bring_batch_back = [&] {
    for (const auto& [top, value] : batch) {
      top->set_data(value);
    }
  };
  const Dtype loss = At(fmt::format("iteration {}", iteration), [&] {
    constexpr int kPlainPasses = 2;  // These load kernels and make plans.
    const bool repeats = earlier_passes >= kPlainPasses && RunsOnlyBuiltInCode(*net);
    repeats ? net->context().device()->Repeat(pass) : pass();
    try {
      return pending_loss();
    } catch (const Error&) {
      bring_batch_back();
      ThrowAtFaultyLayer(net);
      throw;
    }
  });
  if (!std::isfinite(loss)) {
    bring_batch_back();
  }
  RequireFiniteLoss(loss, iteration, net);
  return loss;
}

template float QueuedPass(int, int64_t, Net<float>*, const std::function<void()>&);
template double QueuedPass(int, int64_t, Net<double>*, const std::function<void()>&);

}  // namespace caffe
