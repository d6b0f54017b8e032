#include "tools/nets/model_metadata.hpp"

#include <utility>

#include "framework/net/weight_files.hpp"
#include "models/metadata.hpp"
#include "tools/flags/net_flags.hpp"

namespace caffe {

void TakeStoredMetadata(NetParameter* net) {
  TakeStoredMetadata(SplitWeightFiles(FLAGS_weights), net);
}

NetParameter FilteredWithMetadata(NetParameter definition) {
  return FilteredWithMetadata(std::move(definition), SplitWeightFiles(FLAGS_weights));
}

}  // namespace caffe
