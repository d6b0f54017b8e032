#include "io/databases/database.hpp"

#include <filesystem>
#include <optional>

#include <strings.h>

#include "base/check.hpp"
#include "io/databases/backends.hpp"
#include "io/input_guard.hpp"

namespace caffe::db {
namespace {

std::optional<DataParameter::DB> FindBackend(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder / "data.mdb", ignored)) {
    return DataParameter::LMDB;
  }
  if (std::filesystem::exists(folder / "CURRENT", ignored)) {
    return DataParameter::LEVELDB;
  }
  return std::nullopt;
}

}  // namespace

DB* GetDB(DataParameter::DB backend) {
  return backend == DataParameter::LMDB ? NewLmdb() : NewLevelDb();
}

DB* GetDB(const std::string& backend) {
  const bool lmdb = strcasecmp(backend.c_str(), "lmdb") == 0;
  DOPPIO_REQUIRE(lmdb || strcasecmp(backend.c_str(), "leveldb") == 0,
                 "there is no database backend \"{}\". Use lmdb or leveldb.", backend);
  return lmdb ? NewLmdb() : NewLevelDb();
}

DataParameter::DB BackendOf(const std::string& source) {
  if (const std::optional<DataParameter::DB> backend = FindBackend(source)) {
    return *backend;
  }
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(source, error);
  DOPPIO_REQUIRE(!error, "{}: cannot open the database: {}.", source, error.message());
  DOPPIO_REQUIRE(std::filesystem::is_directory(status),
                 "{}: this is a file. A database is named by its folder.", source);
  Fail("{}: this folder has no database: no data.mdb (LMDB) and no CURRENT (LevelDB).", source);
}

void PrepareFolder(const std::string& source, DataParameter::DB backend, Mode mode) {
  const std::optional<DataParameter::DB> found =
      mode == READ ? BackendOf(source) : FindBackend(source);
  if (!found) {
    std::error_code error;
    std::filesystem::create_directories(source, error);
    DOPPIO_REQUIRE(!error, "{}: cannot make the folder: {}.", source, error.message());
    return;
  }
  DOPPIO_REQUIRE(mode != NEW, "{}: there is a database here. Remove it, or choose another name.",
                 source);
  DOPPIO_REQUIRE(found == backend, "{0}: this database is {1}, not {2}. Set the backend to {1}.",
                 source, DataParameter::DB_Name(*found), DataParameter::DB_Name(backend));
  InputGuard::NoteRead(source);
}

}  // namespace caffe::db
