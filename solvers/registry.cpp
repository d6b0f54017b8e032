#include "solvers/registry.hpp"

#include "base/text.hpp"
#include "framework/registry.hpp"
#include "io/text/upgrade.hpp"
#include "solvers/option_place.hpp"
#include "solvers/sgd_solvers.hpp"

namespace caffe {
namespace {

template <template <typename> class SolverClass, typename Dtype>
Solver<Dtype>* NewSolver(const SolverParameter& param) {
  return new SolverClass<Dtype>(param);
}

}  // namespace

template <typename Dtype>
typename SolverRegistry<Dtype>::CreatorRegistry& SolverRegistry<Dtype>::Registry() {
  static CreatorRegistry registry = {
      {"AdaDelta", &NewSolver<AdaDeltaSolver, Dtype>},
      {"AdaGrad", &NewSolver<AdaGradSolver, Dtype>},
      {"Adam", &NewSolver<AdamSolver, Dtype>},
      {"AdamW", &NewSolver<AdamWSolver, Dtype>},
      {"Nesterov", &NewSolver<NesterovSolver, Dtype>},
      {"RMSProp", &NewSolver<RMSPropSolver, Dtype>},
      {"SGD", &NewSolver<SGDSolver, Dtype>},
  };
  return registry;
}

template <typename Dtype>
void SolverRegistry<Dtype>::AddCreator(const string& type, Creator creator) {
  Registry()[type] = creator;
}

template <typename Dtype>
Solver<Dtype>* SolverRegistry<Dtype>::CreateSolver(const SolverParameter& param) {
  SolverParameter upgraded = param;
  UpgradeSolverType(&upgraded);
  const string& type = upgraded.type();
  DOPPIO_REQUIRE_OPTION(param, "type", Registry().count(type) > 0,
                        "unknown solver type \"{}\".{} The types are {}.", type,
                        DidYouMean(type, SolverTypeList()), fmt::join(SolverTypeList(), ", "));
  return Registry().at(type)(upgraded);
}

template <typename Dtype>
vector<string> SolverRegistry<Dtype>::SolverTypeList() {
  vector<string> types;
  for (const auto& [type, creator] : Registry()) {
    types.push_back(type);
  }
  return types;
}

DOPPIO_INSTANTIATE(SolverRegistry);

}  // namespace caffe
