// Models by their names on huggingface.co.
#pragma once

#include <string>

namespace caffe {

// Whether there is no such file or folder, and it reads as OWNER/MODEL rather than as a file's
// name.
bool IsHubName(const std::string& source);

// The folder that the downloader gives. Without a downloader, throws the command that fetches it.
std::string FetchFromHub(const std::string& name);

// ` Did you mean "PATH"?` for a file or folder beside a `path` that is absent, or nothing.
std::string DidYouMeanPath(const std::string& path);

}  // namespace caffe
