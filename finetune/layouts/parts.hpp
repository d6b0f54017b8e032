// The words by which people split a data set.
#pragma once

#include <string_view>

#include "finetune/layouts/folders.hpp"

namespace caffe {

// What an image is for.
enum class Part { kUnsaid, kTraining, kValidation, kTest, kLeftOut };

// By the letters of one word, such as "train", "Valid" or "test2017".
Part PartNamed(std::string_view word);

// By the last word of `path` that says so, as in "images/val2017" or "instances_train".
Part PartNamedIn(const Path& path);

}  // namespace caffe
