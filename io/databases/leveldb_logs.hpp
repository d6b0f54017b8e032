#pragma once

#include <string>

namespace caffe::db {

// Throws if a LevelDB's manifest or log is truncated, or a log is missing. LevelDB itself treats
// that as the result of a crash, and silently returns fewer records.
void RequireWholeLogs(const std::string& folder);

}  // namespace caffe::db
