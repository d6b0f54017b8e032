// Values as the data of the report's page holds them.
#pragma once

#include <string>

namespace caffe {

// `type` is a media type, such as "image/png".
std::string DataUrl(const char* type, const std::string& bytes);

// Rounds to six digits, which is more than a chart shows and takes a third of the bytes.
double Rounded(double value);

}  // namespace caffe
