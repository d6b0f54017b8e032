#include "solvers/option_changes.hpp"

#include <set>

#include "base/check.hpp"
#include "io/text/source_location.hpp"

namespace caffe {
namespace {

// Those that the loop, the schedule and the rules read each time that they need them, and those
// that Solver::set_param passes on.
bool IsChangeable(const std::string& option) {
  static const std::set<std::string> kChangeable = {"ap_version",
                                                    "average_loss",
                                                    "base_lr",
                                                    "clip_gradients",
                                                    "debug_info",
                                                    "delta",
                                                    "display",
                                                    "gamma",
                                                    "iter_size",
                                                    "layer_wise_reduce",
                                                    "lr_policy",
                                                    "max_iter",
                                                    "min_lr",
                                                    "momentum",
                                                    "momentum2",
                                                    "plateau_winsize",
                                                    "power",
                                                    "rampup_interval",
                                                    "rampup_lr",
                                                    "recompute",
                                                    "regularization_type",
                                                    "rms_decay",
                                                    "snapshot",
                                                    "snapshot_after_train",
                                                    "snapshot_diff",
                                                    "snapshot_format",
                                                    "snapshot_keep",
                                                    "snapshot_prefix",
                                                    "stepsize",
                                                    "stepvalue",
                                                    "test_compute_loss",
                                                    "test_initialization",
                                                    "test_interval",
                                                    "test_iter",
                                                    "warmup_iter",
                                                    "weight_decay"};
  return kChangeable.count(option) > 0;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> OptionsAsText(SolverParameter solver) {
  StripSourceLocations(&solver);
  const google::protobuf::Descriptor& schema = *SolverParameter::descriptor();
  std::vector<std::pair<std::string, std::string>> options;
  for (int i = 0; i < schema.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* const field = schema.field(i);
    const int count =
        field->is_repeated() ? SolverParameter::GetReflection()->FieldSize(solver, field) : 1;
    std::string values;
    for (int index = 0; index < count; ++index) {
      values += ValueAsText(solver, field->name(), index) + "\n";
    }
    options.emplace_back(field->name(), values);
  }
  return options;
}

void RequireChangeable(const SolverParameter& before, const SolverParameter& after) {
  const auto old_options = OptionsAsText(before);
  const auto new_options = OptionsAsText(after);
  for (size_t i = 0; i < old_options.size(); ++i) {
    const std::string& name = old_options[i].first;
    DOPPIO_REQUIRE(old_options[i] == new_options[i] || IsChangeable(name),
                   "{} cannot change once the solver is made. Make a new solver with it.", name);
  }
  DOPPIO_REQUIRE(before.test_iter_size() == after.test_iter_size(),
                 "the number of test nets cannot change once the solver is made. Keep one "
                 "test_iter for each.");
}

}  // namespace caffe
