// Caffe's own tools and tests take these things for granted.
#include <leveldb/db.h>

#include "caffe/caffe.hpp"
#include "caffe/layers/cudnn_deconv_layer.hpp"

int main(int argc, char** argv) {
  caffe::GlobalInit(&argc, &argv);
  leveldb::Options options;
  options.create_if_missing = true;
  leveldb::DB* database = nullptr;
  CHECK(leveldb::DB::Open(options, "tool_leveldb", &database).ok());
  delete database;
  LOG(INFO) << "Opened " << boost::lexical_cast<int>("7");
  return 0;
}
