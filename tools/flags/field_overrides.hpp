// Changing one field of a message from the command line.
#pragma once

#include <string>

#include <google/protobuf/message.h>

namespace caffe {

// `assignment` is PATH=VALUE, and the path is names with dots between, as in train_state.level.
//
//   lr_policy=step           A string needs no quotes, and may hold commas.
//   stepvalue=100,200        A repeated field takes its whole list; brackets are optional.
//   stepvalue[1]=300         An index chooses one element, or adds one after the last.
//   train_state={level: 1}   A message is written as in a file.
//   test_interval=           No value clears the field.
void OverrideField(const std::string& assignment, google::protobuf::Message* message);

}  // namespace caffe
