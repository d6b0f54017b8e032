// Values as the data of the report's page holds them.
#pragma once

#include <string>

namespace caffe {

// `type` is a media type, such as "image/png".
std::string DataUrl(const char* type, const std::string& bytes);

// To six digits, which are more than a chart shows, in a third of the bytes.
double Rounded(double value);

}  // namespace caffe
