#pragma once

#include <string>

namespace caffe::db {

// LevelDB takes a manifest or a log that ends early, or a log that is missing, for the work of a
// crash, and serves fewer records. This throws for a database in that state.
void RequireWholeLogs(const std::string& folder);

}  // namespace caffe::db
