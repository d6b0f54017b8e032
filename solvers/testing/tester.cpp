#include "solvers/testing/tester.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "solvers/bad_record.hpp"
#include "solvers/parallel/test_share.hpp"
#include "solvers/testing/outputs.hpp"

namespace caffe {

template <typename Dtype>
Tester<Dtype>::Tester(const SolverParameter& given, SolverParameter* options,
                      const vector<shared_ptr<Net<Dtype>>>* nets)
    : options_(*options), nets_(*nets) {
  for (int i = 0; given.test_iter().empty() && i < options->test_iter_size(); ++i) {
    whole_passes_.emplace_back(given, *nets_[i]);
    options->set_test_iter(i, whole_passes_[i].batches());
  }
  if (Monitor::IsWanted(options_)) {
    monitor_.emplace(options_, nets_);
  }
}

template <typename Dtype>
void Tester<Dtype>::BeforeOptionsChange(const SolverParameter& changed) {
  if (!std::equal(changed.test_iter().begin(), changed.test_iter().end(),
                  options_.test_iter().begin())) {
    whole_passes_.clear();
  }
}

template <typename Dtype>
std::optional<TestResults> Tester<Dtype>::Run(int net_id, int iteration, Communicator* ranks,
                                              const std::function<bool()>& should_stop) const {
  Net<Dtype>& net = *nets_.at(net_id);
  TestResults results = {iteration, net_id, {}, options_.test_compute_loss(), 0};
  OutputMeans outputs(options_);
  const int batches = options_.test_iter(net_id);
  const FullTestPass* pass = whole_passes_.empty() ? nullptr : &whole_passes_[net_id];
  const double all = pass != nullptr ? batches - 1 + pass->ShareOf(batches - 1) : batches;
  const TestShard<Dtype> own(ranks, &net, batches);
  for (int turn = 0; turn < own.turns(); ++turn) {
    if (should_stop()) {
      return std::nullopt;
    }
    if (!own.HasBatch(turn)) {
      continue;
    }
    const double share = pass != nullptr ? pass->ShareOf(own.first() + turn) : 1;
    const Dtype loss = At(fmt::format("testing at iteration {}", iteration), [&] {
      return share < 1 ? pass->ForwardRemainder(&net) : ForwardNamingRecords(&net);
    });
    results.loss += share * loss / all;
    outputs.Add(net, share);
  }
  if (ranks != nullptr) {
    own.Finish();
    results.loss = SumOverRanks(ranks, {results.loss})[0];
    outputs.PoolOverRanks(net, ranks);
  }
  results.outputs = outputs.Means();
  return results;
}

template <typename Dtype>
bool Tester<Dtype>::RecordResults(const TestResults& results) {
  if (!monitor_ || results.net != 0) {
    return false;
  }
  monitor_->Add(results);
  return monitor_->best().iteration == results.iteration;
}

DOPPIO_INSTANTIATE(Tester);

}  // namespace caffe
