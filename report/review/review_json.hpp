#pragma once

#include "io/text/json.hpp"
#include "report/review/review.hpp"

namespace caffe {

// For the page's script. Its "kind" is "classifier", "segmenter" or "detector".
Json ReviewJson(const ReviewedSnapshot& snapshot);

}  // namespace caffe
