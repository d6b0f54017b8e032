#include "kernels/cuda/runtime/cudnn_graph.hpp"

#include <algorithm>
#include <numeric>

namespace caffe::kernels::cuda {
namespace {

// Each pass has names of its own for the same six attributes.
struct OperationNames {
  cudnnBackendDescriptorType_t kind;
  cudnnBackendAttributeName_t alpha;
  cudnnBackendAttributeName_t beta;
  cudnnBackendAttributeName_t geometry;
  cudnnBackendAttributeName_t x;
  cudnnBackendAttributeName_t weights;
  cudnnBackendAttributeName_t y;
};

#define DOPPIO_OPERATION_NAMES(kind, pass, x, weights, y)    \
  OperationNames {                                           \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_ALPHA,     \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_BETA,      \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_CONV_DESC, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##x,       \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##weights, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##y        \
  }
// By ConvolutionPass::Result.
constexpr OperationNames kOperationNames[] = {
    DOPPIO_OPERATION_NAMES(FORWARD, FORWARD, X, W, Y),
    DOPPIO_OPERATION_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
    DOPPIO_OPERATION_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
};
#undef DOPPIO_OPERATION_NAMES

// One that is `inner` only passes from one operation to the next.
Descriptor DescribeTensor(const Tensor& tensor, int64_t name, bool inner = false) {
  // An axis of size 1 may have any stride, but cuDNN tells the layout from them all.
  const Shape strides =
      Tensor::Borrow(nullptr, tensor.shape(), tensor.type(), Layout::kChannelsLast).strides();
  const bool narrow = tensor.type() == ElementType::kBFloat16;
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .Set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
           narrow ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT)
      .Set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.shape())
      .Set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .Set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, name)
      .Set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, AlignmentOf(tensor))
      .Set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, inner)
      .Finalized();
}

// The groups follow from the channels of the input and of the weights.
Descriptor DescribeGeometry(const ConvolutionGeometry& geometry) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .Set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .Set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .Set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, int64_t{geometry.kernel.rank()})
      .Set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, geometry.pad)
      .Set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, geometry.PadAfter())
      .Set(CUDNN_ATTR_CONVOLUTION_DILATIONS, geometry.dilation)
      .Set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, geometry.stride)
      .Finalized();
}

Descriptor DescribeFunction(cudnnPointwiseMode_t mode) {
  Descriptor function(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  function.Set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
      .Set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
  if (mode == CUDNN_POINTWISE_RELU_FWD) {
    // Deprecated, but nothing else asks that NaN stay NaN.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    function.Set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION, CUDNN_TYPE_NAN_PROPOGATION,
                 CUDNN_PROPAGATE_NAN);
#pragma GCC diagnostic pop
  }
  return function.Finalized();
}

Descriptor DescribeStep(cudnnPointwiseMode_t mode, const Descriptor& x, const Descriptor& y) {
  return Descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .Set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, DescribeFunction(mode))
      .Set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x)
      .Set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y);
}

Descriptor DescribeConvolution(const ConvolutionPass& pass, const Descriptor& y) {
  const OperationNames& names = kOperationNames[pass.result];
  return Descriptor(names.kind)
      .Set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F)
      .Set(names.beta, CUDNN_TYPE_FLOAT, 0.0F)
      .Set(names.geometry, DescribeGeometry(pass.geometry))
      .Set(names.x, DescribeTensor(pass.x, kCudnnX))
      .Set(names.weights, DescribeTensor(pass.weights, kCudnnWeights))
      .Set(names.y, y)
      .Finalized();
}

}  // namespace

Descriptor::Descriptor(cudnnBackendDescriptorType_t kind) {
  cudnnBackendDescriptor_t descriptor = nullptr;
  DOPPIO_CUDNN(cudnnBackendCreateDescriptor, kind, &descriptor);
  descriptor_.reset(descriptor, DOPPIO_FUNCTION_OF(CudnnLibrary(), cudnnBackendDestroyDescriptor));
}

Descriptor& Descriptor::Set(cudnnBackendAttributeName_t name,
                            const std::vector<Descriptor>& others) {
  std::vector<cudnnBackendDescriptor_t> handles;
  for (const Descriptor& other : others) {
    parts_.push_back(other);
    handles.push_back(other.get());
  }
  return Set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles);
}

bool Descriptor::TryFinalize() const {
  return DOPPIO_FUNCTION_OF(CudnnLibrary(), cudnnBackendFinalize)(get()) == CUDNN_STATUS_SUCCESS;
}

Descriptor Descriptor::Finalized() const {
  DOPPIO_CUDNN(cudnnBackendFinalize, get());
  return *this;
}

std::vector<Descriptor> Descriptor::Get(cudnnBackendAttributeName_t name,
                                        cudnnBackendDescriptorType_t kind, int64_t most) const {
  // cuDNN fills in descriptors that the caller has made.
  std::vector<Descriptor> results;
  std::vector<cudnnBackendDescriptor_t> blanks;
  for (int64_t i = 0; i < most; ++i) {
    results.emplace_back(kind).parts_.push_back(*this);
    blanks.push_back(results.back().get());
  }
  const int64_t count = GetAll(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, blanks.data());
  results.erase(results.begin() + count, results.end());
  return results;
}

Descriptor& Descriptor::SetAll(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                               int64_t count, const void* values) {
  DOPPIO_CUDNN(cudnnBackendSetAttribute, get(), name, type, count, values);
  return *this;
}

int64_t Descriptor::GetAll(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                           int64_t most, void* values) const {
  int64_t count = 0;
  DOPPIO_CUDNN(cudnnBackendGetAttribute, get(), name, type, most, &count, values);
  return std::min(count, most);
}

int64_t AlignmentOf(const Tensor& tensor) {
  return std::gcd(reinterpret_cast<uintptr_t>(tensor.raw_data()), uintptr_t{16});
}

std::vector<Descriptor> OperationsOf(const ConvolutionPass& pass) {
  const Descriptor y = DescribeTensor(pass.y, kCudnnY);
  if (!pass.bias_before_relu.defined()) {
    return {DescribeConvolution(pass, y)};
  }
  const Tensor in_float = Tensor::Borrow(nullptr, pass.y.shape(), ElementType::kFloat32);
  const Descriptor sums = DescribeTensor(in_float, 's', /*inner=*/true);
  const Descriptor biased = DescribeTensor(in_float, 'z', /*inner=*/true);
  const Tensor bias =
      pass.bias_before_relu.Reshape(Shape::Filled(pass.y.rank(), 1).With(1, pass.y.size(1)));
  return {DescribeConvolution(pass, sums),
          DescribeStep(CUDNN_POINTWISE_ADD, sums, biased)
              .Set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, DescribeTensor(bias, kCudnnBias))
              .Finalized(),
          DescribeStep(CUDNN_POINTWISE_RELU_FWD, biased, y).Finalized()};
}

}  // namespace caffe::kernels::cuda
