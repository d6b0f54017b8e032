// Recognising the names of data set splits.
#pragma once

#include <string_view>

#include "finetune/layouts/folders.hpp"

namespace caffe {

// The split that an image belongs to.
enum class Part { kUnspecified, kTraining, kValidation, kTest, kLeftOut };

// The split named by the letters of one word, such as "train", "Valid" or "test2017".
Part PartNamed(std::string_view word);

// The split named by the last such word in `path`, as in "images/val2017" or "instances_train".
Part PartNamedIn(const Path& path);

}  // namespace caffe
