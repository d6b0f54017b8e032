// Rewriting the syntax of Caffe's forks, where it uses names that the schema does not have.
#pragma once

#include <string>

#include <google/protobuf/descriptor.h>

namespace caffe {

// `text`, which is a message of `type`, as protobuf's parser needs it. Lines keep their numbers.
//
//   A user's extension:   foo_param { }    becomes   [caffe.foo_param] { }
//   In an old `layers`:   type: CROP       becomes   newer { type: "CROP" }
//                         crop_param { }   becomes   newer { crop_param { } }
//   In a pooling_param:   pad: 0 pad: 1    becomes   pads: 0 pads: 1
std::string Respelled(const std::string& text, const google::protobuf::Descriptor& type);

}  // namespace caffe
