// Errors from protobuf's text parser, and their translation into helpful messages.
#pragma once

#include <optional>
#include <string>

#include <google/protobuf/text_format.h>

namespace caffe {

struct SyntaxError {
  int line;  // From 1.
  std::string message;
  int column = 0;  // From 0, with tab stops 8 apart, as protobuf counts.
};

// Runs the parser, and returns its first error. Required fields may be missing.
std::optional<SyntaxError> TryParse(const std::string& text, google::protobuf::Message* message,
                                    google::protobuf::TextFormat::ParseInfoTree* lines = nullptr);

// Rewords `error` for the user, and moves it to the line at fault. `text` is a message of `type`.
SyntaxError Explain(const SyntaxError& error, const std::string& text,
                    const google::protobuf::Descriptor& type);

}  // namespace caffe
