#include "solvers/option_place.hpp"

#include "io/file.hpp"
#include "io/text/source_location.hpp"

namespace caffe {

std::string PlaceOf(const SolverParameter& solver, const std::string& option, int index) {
  const std::string& file = solver.source_location().file();
  int uses = 0;
  for (const SourceLocation::Option& written : solver.source_location().option()) {
    if (written.name() == option && uses++ == index) {
      return !written.has_value() || written.value() == ValueAsText(solver, option, index)
                 ? fmt::format("{}:{}", file, written.line())
                 : fmt::format("{}, with its {} overridden", file, option);
    }
  }
  return file.empty() ? "solver" : file;
}

std::string FindFileOf(const SolverParameter& solver, const std::string& option, int index,
                       const std::string& path) {
  return At(PlaceOf(solver, option, index),
            [&] { return FindFile(path, solver.source_location().file()); });
}

}  // namespace caffe
