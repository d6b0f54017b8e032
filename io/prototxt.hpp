// Protocol buffers as text. Errors are "FILE:LINE: cause"; `name` stands for the file of a text.
#pragma once

#include <string>
#include <vector>

#include "io/text/source_location.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// These four upgrade what they read, and set the `source_location` of each layer, net and solver.
// That of a whole file has no line, unless it is a net with `input` fields: then it is theirs.
// An extension of the schema is read, and written, under its plain name, like any other field.
NetParameter ReadNet(const std::string& path);
NetParameter ParseNet(const std::string& text, const std::string& name = "<text>");
// As in Caffe, a `snapshot_prefix` that is unset, or is a folder, takes the name of the file.
SolverParameter ReadSolver(const std::string& path);
SolverParameter ParseSolver(const std::string& text, const std::string& name = "<text>");

// Like ReadNet, but passes over the fields and values that the schema does not allow, and adds a
// message to `unknown` for the first use of each. So a caller can report them all, with whatever
// else it finds. Those of a fork's data layer (io/text/forks.hpp) get no message: they are kept in
// the layer's `source_location`, and the layer is refused or replaced as a whole.
NetParameter ReadNet(const std::string& path, std::vector<std::string>* unknown);

// Has ReadNet pass the files with this extension, such as ".onnx", to `read`, which gives a net
// with its weights inside. Call it while a program loads. Returns true, to initialise a constant.
bool RegisterNetFormat(const std::string& extension, NetParameter (*read)(const std::string& path));
// Whether `path` has an extension that was registered so.
bool HasRegisteredNetFormat(const std::string& path);

// Any message, just as it is written.
void ReadPrototxt(const std::string& path, google::protobuf::Message* message);
void ParsePrototxt(const std::string& text, google::protobuf::Message* message,
                   const std::string& name = "<text>");

// These leave out every `source_location`.
std::string ToPrototxt(const google::protobuf::Message& message);
void WritePrototxt(const google::protobuf::Message& message, const std::string& path);

}  // namespace caffe
