// Models by their names on huggingface.co.
#pragma once

#include <string>

namespace caffe {

// Whether `source` is not an existing path, and looks like OWNER/MODEL rather than a file name.
bool IsHubName(const std::string& source);

// Calls the downloader and returns the model's folder. If there is no downloader, throws an Error
// that gives the command to download the model.
std::string FetchFromHub(const std::string& name);

// ` Did you mean "PATH"?` if a similar name exists beside the missing `path`; otherwise "".
std::string DidYouMeanPath(const std::string& path);

}  // namespace caffe
