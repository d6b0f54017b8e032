// Models by their names on huggingface.co.
#pragma once

#include <string>

namespace caffe {

// Whether `source`, which is no file or folder here, reads as OWNER/MODEL rather than as a path.
bool IsHubName(const std::string& source);

// The folder that the downloader gives. Without a downloader, throws the command that fetches it.
std::string FetchFromHub(const std::string& name);

}  // namespace caffe
