// Caffe's ways to register a solver. A registered solver replaces a built-in type of the same name.
#pragma once

#include "solvers/registry.hpp"

namespace caffe {

template <typename Dtype>
class SolverRegisterer {
 public:
  SolverRegisterer(const string& type, typename SolverRegistry<Dtype>::Creator creator) {
    SolverRegistry<Dtype>::AddCreator(type, creator);
  }
};

}  // namespace caffe

// `creator` is a function template, from a SolverParameter to a Solver<Dtype>*.
#define REGISTER_SOLVER_CREATOR(type, creator)                                              \
  static const ::caffe::SolverRegisterer<float> float_solver_##type(#type, creator<float>); \
  static const ::caffe::SolverRegisterer<double> double_solver_##type(#type, creator<double>)

// For the class template `type`Solver.
#define REGISTER_SOLVER_CLASS(type)                                                              \
  template <typename Dtype>                                                                      \
  static ::caffe::Solver<Dtype>* Creator_##type##Solver(const ::caffe::SolverParameter& param) { \
    return new type##Solver<Dtype>(param);                                                       \
  }                                                                                              \
  REGISTER_SOLVER_CREATOR(type, Creator_##type##Solver)
