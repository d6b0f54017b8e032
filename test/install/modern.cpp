// A new program, with Caffe's header beside Doppio's and both namespaces open.
#include <caffe/caffe.hpp>
#include <doppio.hpp>
#include <doppio/base/check.hpp>

using namespace caffe;
using namespace caffe::builder;

int main() {
  Graph graph;
  graph << Input({1, 2}) << Sum(Identity(), Relu()) << Scale().Named("y");
  const auto net = graph.Build();
  net->set_tensor("data", Tensor::FromVector<float>({1, 2}, {-1, 3}));
  net->Forward();
  DOPPIO_REQUIRE(net->has_blob("y"), "the net has {} blobs, and no y.", net->blobs().size());
  return net->tensor("y").ToVector<float>() == std::vector<float>{-1, 6} ? 0 : 1;
}
