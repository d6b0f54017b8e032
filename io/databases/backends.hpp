// Internal functions shared by the database back ends.
#pragma once

#include <string>

#include "io/databases/database.hpp"

namespace caffe::db {

DB* NewLmdb();
DB* NewLevelDb();

// Throws unless a database of this kind can be opened at `source`. Makes the folder for a writer.
void PrepareFolder(const std::string& source, DataParameter::DB backend, Mode mode);

}  // namespace caffe::db
