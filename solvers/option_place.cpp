#include "solvers/option_place.hpp"

#include <filesystem>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/message_differencer.h>

#include "io/file.hpp"
#include "io/prototxt.hpp"
#include "io/source_location.hpp"

namespace caffe {
namespace {

namespace proto_io = google::protobuf::io;

class IgnoredErrors : public proto_io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {}
};

// The line, from 1, of the `index`th `name` outside all braces; or of the last; or 0.
int LineOfOption(const std::string& text, const std::string& name, int index) {
  proto_io::ArrayInputStream stream(text.data(), text.size());
  IgnoredErrors errors;
  proto_io::Tokenizer tokens(&stream, &errors);
  tokens.set_comment_style(proto_io::Tokenizer::SH_COMMENT_STYLE);
  int depth = 0;
  int line = 0;
  while (index >= 0 && tokens.Next()) {
    const std::string& token = tokens.current().text;
    depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
    if (depth == 0 && token == name) {
      line = tokens.current().line + 1;
      --index;
    }
  }
  return line;
}

// Whether the file gives the option another value than the solver has.
bool IsOverridden(const SolverParameter& solver, const std::string& option) {
  google::protobuf::util::DefaultFieldComparator comparator;
  comparator.set_treat_nan_as_equal(true);
  google::protobuf::util::MessageDifferencer differencer;
  differencer.set_field_comparator(&comparator);
  const auto* const field = SolverParameter::descriptor()->FindFieldByName(option);
  try {
    return field != nullptr && field->message_type() == nullptr &&
           !differencer.CompareWithFields(solver, ReadSolver(solver.source_location().file()),
                                          {field}, {field});
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string PlaceOf(const SolverParameter& solver, const std::string& option, int index) {
  SourceLocation place = solver.source_location();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(place.file(), ignored)) {
    place.set_line(LineOfOption(ReadText(place.file()), option, index));
    if (place.line() > 0 && IsOverridden(solver, option)) {
      return fmt::format("{}, with its {} overridden", place.file(), option);
    }
  }
  return place.file().empty() ? "solver" : Where(place);
}

std::string FindFileOf(const SolverParameter& solver, const std::string& option, int index,
                       const std::string& path) {
  try {
    return FindFile(path, solver.source_location().file());
  } catch (const Error& error) {
    Fail("{}: {}", PlaceOf(solver, option, index), error.what());
  }
}

}  // namespace caffe
