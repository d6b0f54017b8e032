#include "solvers/snapshots/run_state.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "framework/rng.hpp"
#include "framework/state_part.hpp"
#include "layers/data/record_layer.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "solvers/solver.hpp"

namespace caffe {
namespace {

constexpr const char* kThreadPart = "thread";
constexpr const char* kTrainPart = "train";
constexpr const char* kTestWeightsPart = "weights of tests";

string TestPartName(size_t net) { return fmt::format("test{}", net); }

// "train/data/ImageData/0". The number tells apart layers of one name and type.
template <typename Dtype>
vector<string> LayerPartNames(const string& net_name, const Net<Dtype>& net) {
  map<string, int> uses;
  vector<string> names;
  for (const auto& layer : net.layers()) {
    const LayerParameter& param = layer->layer_param();
    const string name = fmt::format("{}/{}/{}", net_name, param.name(), param.type());
    names.push_back(fmt::format("{}/{}", name, uses[name]++));
  }
  return names;
}

// What users' own layers draw from.
StatePart SaveThreadStreams() {
  StatePart part;
  part.set_name(kThreadPart);
  part.add_integer(Caffe::random().state());
  std::ostringstream twister;
  twister << *caffe_rng();
  part.add_text(twister.str());
  return part;
}

void RestoreThreadStreams(const StatePart& part) {
  Caffe::random() = StreamOfRank(Random(IntegerOf(part, 0)));
  std::istringstream twister(TextOf(part, 0));
  twister >> *caffe_rng();
  if (!Caffe::root_solver()) {
    caffe_rng()->seed(caffe_rng_rand() + Caffe::solver_rank());
  }
}

// Those of layers that the training net, and so the snapshot's model, lacks.
template <typename Dtype>
Blobs<Dtype> WeightsOfTests(Solver<Dtype>* solver) {
  Blobs<Dtype> weights;
  for (const auto& net : solver->test_nets()) {
    for (const auto& layer : net->layers()) {
      for (const auto& weight : layer->blobs()) {
        if (!solver->net()->has_layer(layer->layer_param().name())) {
          weights.push_back(weight.get());
        }
      }
    }
  }
  return weights;
}

template <typename Dtype>
StatePart SaveWeightsOfTests(Solver<Dtype>* solver) {
  StatePart part;
  part.set_name(kTestWeightsPart);
  for (const Blob<Dtype>* weight : WeightsOfTests(solver)) {
    weight->ToProto(part.add_blob());
  }
  return part;
}

// Test nets may change between runs, and then keep their own.
template <typename Dtype>
void RestoreWeightsOfTests(const StatePart& part, Solver<Dtype>* solver) {
  const Blobs<Dtype> weights = WeightsOfTests(solver);
  if (std::equal(weights.begin(), weights.end(), part.blob().begin(), part.blob().end(),
                 [](auto* weight, const BlobProto& saved) { return weight->ShapeEquals(saved); })) {
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i]->FromProto(part.blob(i));
    }
  }
}

}  // namespace

Random StreamOfRank(Random root) {
  return Caffe::root_solver() ? root : Random(root.state() + Random(Caffe::solver_rank()).Next());
}

template <typename Dtype>
vector<StatePart> SaveNetState(const string& name, Net<Dtype>* net) {
  vector<StatePart> parts(1);
  parts[0].set_name(name);
  parts[0].add_integer(net->random().state());
  const vector<string> names = LayerPartNames(name, *net);
  for (size_t i = 0; i < names.size(); ++i) {
    StatePart part;
    net->layers()[i]->SaveState(&part);
    if (part.ByteSizeLong() > 0) {
      part.set_name(names[i]);
      parts.push_back(std::move(part));
    }
  }
  return parts;
}

template <typename Dtype>
void RestoreNetState(const vector<StatePart>& parts, const string& name, Net<Dtype>* net) {
  const vector<string> names = LayerPartNames(name, *net);
  for (size_t i = 0; i < names.size(); ++i) {
    if (const StatePart* part = FindPart(parts, names[i])) {
      net->layers()[i]->RestoreState(*part);
    }
  }
  if (const StatePart* part = FindPart(parts, name)) {
    net->set_random(Random(IntegerOf(*part, 0)));
  }
}

template <typename Dtype>
int64_t PositionOfFirstLayer(const Net<Dtype>& net) {
  const auto* const source = net.layers().empty()
                                 ? nullptr
                                 : dynamic_cast<const RecordLayer<Dtype>*>(net.layers()[0].get());
  return source != nullptr ? source->origin().end : -1;
}

template <typename Dtype>
void RunState<Dtype>::Add(const string& name, std::function<void(StatePart*)> save,
                          std::function<void(const StatePart&)> restore) {
  added_[name] = {std::move(save), std::move(restore)};
}

template <typename Dtype>
vector<StatePart> RunState<Dtype>::Save() const {
  vector<StatePart> parts = SaveNetState(kTrainPart, solver_->net().get());
  const vector<StatePart> tests =
      before_tests_.iteration == solver_->iter() ? before_tests_.parts : SaveWhatTestsChange();
  parts.insert(parts.end(), tests.begin(), tests.end());
  for (const auto& [name, added] : added_) {
    added.save(&parts.emplace_back());
    parts.back().set_name(name);
  }
  return parts;
}

template <typename Dtype>
void RunState<Dtype>::Restore(const vector<StatePart>& parts) {
  before_tests_ = {-1, {}};
  restored_ = {parts.empty() ? -1 : solver_->iter(), {}};
  for (const StatePart& part : parts) {
    if (const auto added = added_.find(part.name()); added != added_.end()) {
      added->second.restore(part);
    } else {
      restored_.parts.push_back(part);
    }
  }
  RestoreTraining(parts);
  if (const StatePart* part = FindPart(parts, kTestWeightsPart)) {
    RestoreWeightsOfTests(*part, solver_);
  }
  for (size_t i = 0; i < solver_->test_nets().size(); ++i) {
    RestoreNetState(parts, TestPartName(i), solver_->test_nets()[i].get());
  }
}

template <typename Dtype>
void RunState<Dtype>::BeforeTests() {
  before_tests_ = {solver_->iter(), SaveWhatTestsChange()};
}

template <typename Dtype>
bool RunState<Dtype>::BeforeSteps() {
  const Moment restored = std::exchange(restored_, {-1, {}});
  if (restored.iteration != solver_->iter()) {
    return false;
  }
  RestoreTraining(restored.parts);
  return true;
}

template <typename Dtype>
vector<StatePart> RunState<Dtype>::SaveWhatTestsChange() const {
  vector<StatePart> parts = {SaveThreadStreams(), SaveWeightsOfTests(solver_)};
  for (size_t i = 0; i < solver_->test_nets().size(); ++i) {
    const vector<StatePart> more = SaveNetState(TestPartName(i), solver_->test_nets()[i].get());
    parts.insert(parts.end(), more.begin(), more.end());
  }
  return parts;
}

template <typename Dtype>
void RunState<Dtype>::RestoreTraining(const vector<StatePart>& parts) {
  RestoreNetState(parts, kTrainPart, solver_->net().get());
  if (const StatePart* part = FindPart(parts, kThreadPart)) {
    RestoreThreadStreams(*part);
  }
}

template vector<StatePart> SaveNetState(const string&, Net<float>*);
template vector<StatePart> SaveNetState(const string&, Net<double>*);
template void RestoreNetState(const vector<StatePart>&, const string&, Net<float>*);
template void RestoreNetState(const vector<StatePart>&, const string&, Net<double>*);
template int64_t PositionOfFirstLayer(const Net<float>&);
template int64_t PositionOfFirstLayer(const Net<double>&);
DOPPIO_INSTANTIATE(RunState);

}  // namespace caffe
