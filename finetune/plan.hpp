// From a task and a backbone to the ordinary nets and solver that fine-tune it.
#pragma once

#include "finetune/task.hpp"
#include "models/finetuned_folder.hpp"

namespace caffe {

struct Plan {
  NetParameter net;  // For both phases.
  NetParameter deploy;
  SolverParameter solver;
  NetParameter start_weights;
  std::map<std::string, std::string> lists;
};

// File names in the plan are relative to the folder that it will be written to.
Plan PlanFor(const Task& task, const Backbone& backbone, const Recipe& recipe);

// If `earlier` has the same classes as the plan, initialises the plan's head from the matching
// layers of its head.
void StartHeadFrom(const NetParameter& earlier, Plan* plan);

}  // namespace caffe
