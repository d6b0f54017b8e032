// Protocol buffers as text. Errors are "FILE:LINE: cause"; when parsing a string, FILE is `name`.
#pragma once

#include <string>
#include <vector>

#include "io/text/source_location.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// These four upgrade what they read, and set the `source_location` of each layer, net and solver.
// The location of a whole file has no line, except for a net with `input` fields, which gets their
// line. An extension of the schema is read and written under its plain name, like any other field.
NetParameter ReadNet(const std::string& path);
NetParameter ParseNet(const std::string& text, const std::string& name = "<text>");
// As in Caffe, a `snapshot_prefix` that is unset, or is a folder, takes the name of the file.
SolverParameter ReadSolver(const std::string& path);
SolverParameter ParseSolver(const std::string& text, const std::string& name = "<text>");

// Like ReadNet, but skips the fields and values that the schema does not allow, and adds a message
// to `unknown` for the first use of each, so that a caller can report all errors together. Unknown
// fields of a fork's data layer (io/text/forks.hpp) get no message: they are kept in the layer's
// `source_location`, and the layer is rejected or replaced as a whole.
NetParameter ReadNet(const std::string& path, std::vector<std::string>* unknown);

// Makes ReadNet pass files with this extension, such as ".onnx", to `read`, which returns a net
// that includes its weights. Call it during static initialisation. Returns true, so that it can
// initialise a constant.
bool RegisterNetFormat(const std::string& extension, NetParameter (*read)(const std::string& path));
// Whether the extension of `path` was given to RegisterNetFormat.
bool HasRegisteredNetFormat(const std::string& path);

// These parse any message, without upgrading it.
void ReadPrototxt(const std::string& path, google::protobuf::Message* message);
void ParsePrototxt(const std::string& text, google::protobuf::Message* message,
                   const std::string& name = "<text>");

// These leave out every `source_location`.
std::string ToPrototxt(const google::protobuf::Message& message);
void WritePrototxt(const google::protobuf::Message& message, const std::string& path);

}  // namespace caffe
