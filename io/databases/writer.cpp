#include "io/databases/writer.hpp"

#include <filesystem>

#include "base/check.hpp"
#include "io/partial_files.hpp"

namespace caffe::db {
namespace {

constexpr size_t kTransactionBytes = size_t{32} << 20;

}  // namespace

Writer::Writer(const std::string& path, const std::string& backend)
    : path_(path), database_(GetDB(backend)) {
  namespace fs = std::filesystem;
  DOPPIO_REQUIRE(!path.empty(), "the path of the database to write is empty.");
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path, error), error);
  DOPPIO_REQUIRE(!error, "{}: cannot write the database: {}.", path, error.message());
  const fs::path target = folder.has_filename() ? folder : folder.parent_path();
  DOPPIO_REQUIRE(!fs::exists(target, error) ||
                     (fs::is_directory(target, error) && fs::is_empty(target, error)),
                 "{} already exists. Remove it, or choose another name.", path);
  target_ = target;
  temporary_path_ = PartialPathIn(target.parent_path());
  try {
    At(path, [&] { database_->Open(temporary_path_, NEW); });
    transaction_.reset(database_->NewTransaction());
  } catch (...) {
    Abandon();
    throw;
  }
}

void Writer::PutBytes(const std::string& key, const std::string& value) {
  transaction_->Put(key, value);
  pending_bytes_ += key.size() + value.size();
  if (pending_bytes_ >= kTransactionBytes) {
    At(path_, [&] { transaction_->Commit(); });
    pending_bytes_ = 0;
  }
}

void Writer::Commit() {
  At(path_, [&] { transaction_->Commit(); });
  transaction_.reset();
  // Opening a LevelDB moves its last records out of its log, where a cut can go unnoticed.
  At(path_, [&] { database_->Open(temporary_path_, WRITE); });
  database_.reset();
  std::error_code error;
  std::filesystem::rename(temporary_path_, target_, error);
  DOPPIO_REQUIRE(!error, "{}: cannot write the database: {}.", path_, error.message());
}

void Writer::Abandon() {
  transaction_.reset();
  database_.reset();
  std::error_code ignored;
  std::filesystem::remove_all(temporary_path_, ignored);
}

}  // namespace caffe::db
