// What protobuf's parser finds wrong with a text, and what that means to its writer.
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

// That error in `text`, which is a message of `type`, put in the user's terms and on the line at
// fault.
SyntaxError Explain(const SyntaxError& error, const std::string& text,
                    const google::protobuf::Descriptor& type);

}  // namespace caffe
