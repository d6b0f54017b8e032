// What a snapshot holds besides the weights and the optimizer state.
#pragma once

#include <functional>

#include "framework/net.hpp"

namespace caffe {

template <typename Dtype>
class Solver;

// Derives this thread's rank's random stream from that of rank 0. The relation holds as long as
// both draw equally many numbers, so every rank can resume from the stream that rank 0 saved.
Random StreamOfRank(Random root);

// The random stream of `net` and the state of each of its layers that has any, under `name`.
template <typename Dtype>
vector<StatePart> SaveNetState(const string& name, Net<Dtype>* net);
// Layers are matched by name and type. State that is missing from `parts` is left unchanged.
template <typename Dtype>
void RestoreNetState(const vector<StatePart>& parts, const string& name, Net<Dtype>* net);

// The position of the net's first layer in its data records, or -1 if it reads no records.
template <typename Dtype>
int64_t PositionOfFirstLayer(const Net<Dtype>& net);

// The state of a solver's nets and of its thread's random streams, plus any parts given to Add.
template <typename Dtype>
class RunState {
 public:
  explicit RunState(Solver<Dtype>* solver) : solver_(solver) {}

  // See Solver::AddStatePart.
  void Add(const string& name, std::function<void(StatePart*)> save,
           std::function<void(const StatePart&)> restore);

  vector<StatePart> Save() const;
  // The solver's iteration must already be set to the snapshot's.
  void Restore(const vector<StatePart>& parts);

  // Saves the state of the test nets for this iteration's snapshots. They need the state from
  // before the tests, because a resumed run repeats the tests of its first iteration.
  void BeforeTests();
  // Returns whether these steps are the first since Restore. If so, undoes the effect of any passes
  // that the training net has run since: programs written for Caffe run some to advance the data.
  bool BeforeSteps();

 private:
  struct AddedPart {
    std::function<void(StatePart*)> save;
    std::function<void(const StatePart&)> restore;
  };
  // State that is valid only while the solver is at `iteration`.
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
