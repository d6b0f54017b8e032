// What a snapshot holds besides the weights and the rule's history.
#pragma once

#include <functional>

#include "framework/net.hpp"

namespace caffe {

template <typename Dtype>
class Solver;

// The stream of this thread's rank, given that of rank 0. The two stay so related while they draw
// alike, so every rank can resume from what rank 0 has saved.
Random StreamOfRank(Random root);

// The random stream of `net` and the state of each of its layers that has any, under `name`.
template <typename Dtype>
vector<StatePart> SaveNetState(const string& name, Net<Dtype>* net);
// Layers are matched by name and type. Whatever `parts` lacks stays as it is.
template <typename Dtype>
void RestoreNetState(const vector<StatePart>& parts, const string& name, Net<Dtype>* net);

// How far the net's first layer is in its records, or -1 if it reads none.
template <typename Dtype>
int64_t PositionOfFirstLayer(const Net<Dtype>& net);

// The state of a solver's nets and of its thread's random streams, and the parts that are added.
template <typename Dtype>
class RunState {
 public:
  explicit RunState(Solver<Dtype>* solver) : solver_(solver) {}

  // See Solver::AddStatePart.
  void Add(const string& name, std::function<void(StatePart*)> save,
           std::function<void(const StatePart&)> restore);

  vector<StatePart> Save() const;
  // The solver has taken the snapshot's iteration.
  void Restore(const vector<StatePart>& parts);

  // A resumed run repeats its first iteration's tests, so that iteration's snapshots hold the test
  // nets as they are at this call.
  void BeforeTests();
  // Returns whether these steps are the first since Restore. If so, it takes back the passes that
  // the training net has run since, as a program written for Caffe runs some to move the data on.
  bool BeforeSteps();

 private:
  struct AddedPart {
    std::function<void(StatePart*)> save;
    std::function<void(const StatePart&)> restore;
  };
  // Parts that count only while the solver is at one iteration.
  struct Moment {
    int iteration;
    vector<StatePart> parts;
  };

  vector<StatePart> SaveWhatTestsChange() const;
  void RestoreTraining(const vector<StatePart>& parts);

  Solver<Dtype>* solver_;
  map<string, AddedPart> added_;
  Moment before_tests_ = {-1, {}};
  Moment restored_ = {-1, {}};
};

}  // namespace caffe
