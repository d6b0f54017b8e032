#include "solvers/checks/same_run.hpp"

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "io/prototxt.hpp"
#include "layers/data/record_layer.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/option_changes.hpp"
#include "solvers/parallel/agreement.hpp"

namespace caffe::checks {
namespace {

void AddDefinition(NetParameter net, vector<RankSetting>* facts) {
  for (const LayerParameter& layer : net.layer()) {
    facts->emplace_back(Describe(layer), ToPrototxt(layer));
  }
  net.clear_layer();
  facts->emplace_back("the options of a net", ToPrototxt(net));
}

template <typename Dtype>
void AddRecordCounts(const Net<Dtype>& net, vector<RankSetting>* facts) {
  for (const auto& layer : net.layers()) {
    if (const auto* const source = dynamic_cast<const RecordLayer<Dtype>*>(layer.get())) {
      facts->emplace_back("the records of " + Describe(layer->layer_param()),
                          std::to_string(source->stated_records()));
    }
  }
}

}  // namespace

template <typename Dtype>
void RequireSameRunOnAllRanks(Solver<Dtype>* solver, const string& restored_from) {
  SolverParameter options = solver->param();
  options.clear_device_id();
  options.set_type(solver->type());
  vector<RankSetting> facts = OptionsAsText(options);
  facts.emplace_back("the first iteration", std::to_string(solver->iter()));
  facts.emplace_back("the snapshot that they resume", restored_from);
  AddDefinition(TrainNetDefinition(solver->param()), &facts);
  for (const NetParameter& test_net : TestNetDefinitions(solver->param())) {
    AddDefinition(test_net, &facts);
  }
  AddRecordCounts(*solver->net(), &facts);
  facts.emplace_back("the names of the classes",
                     fmt::format("{}", fmt::join(solver->net()->class_names(), "/")));
  RequireSameOnAllRanks(solver->ranks(), facts);
}

template void RequireSameRunOnAllRanks(Solver<float>*, const string&);
template void RequireSameRunOnAllRanks(Solver<double>*, const string&);

}  // namespace caffe::checks
