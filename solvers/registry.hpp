// Solver types by name.
#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Initially holds Caffe's six solver types. Others are registered during static initialisation.
template <typename Dtype>
class SolverRegistry {
 public:
  using Creator = Solver<Dtype>* (*)(const SolverParameter&);
  using CreatorRegistry = map<string, Creator>;

  SolverRegistry() = delete;

  // Replaces any type of the same name.
  static void AddCreator(const string& type, Creator creator);
  // The caller owns the solver. Throws on an unknown type, and suggests the most similar name.
  static Solver<Dtype>* CreateSolver(const SolverParameter& param);
  // In alphabetical order.
  static vector<string> SolverTypeList();
  static CreatorRegistry& Registry();
};

}  // namespace caffe
