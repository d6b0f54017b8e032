#pragma once

#include <string>
#include <vector>

namespace caffe {

// A stricter DidYouMean, for the names of fields and layers: Caffe's forks have many that resemble
// its own and mean something else. It suggests only a name that is one slip of the fingers away.
std::string SuggestIfMisspelt(const std::string& typed, const std::vector<std::string>& names);

}  // namespace caffe
