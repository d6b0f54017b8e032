// Operators that put the contents of windows back into an image.
#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/spatial/patches.hpp"
#include "layers/operators/table.hpp"
#include "layers/operators/vision/pixels.hpp"
#include "layers/operators/vision/windows.hpp"

namespace caffe::operators {
namespace {

Values LowerMaxUnpool(const Node& node) {
  const Value x = node.real(0);
  const Value indices = node.input(1);
  DOPPIO_REQUIRE(indices.shape() == x.shape(), "indices of {} do not fit an input of {}.",
                 indices.shape(), x.shape());
  const Shape size = SpatialSize(x.shape());
  Shape shape = x.shape().Sub(0, 2);
  for (const Window& window : GivenWindows(node, size, PoolingKernel(node, size.rank()))) {
    shape.Append(window.Start(window.input - 1) + window.kernel - window.pad_after);
  }
  DOPPIO_REQUIRE(!node.has_input(2) || node.ReadShape(2) == shape,
                 "an output_shape of {}, where its attributes give {}, is not supported: ONNX's "
                 "tests and runtimes disagree on what the indices then mean. Leave it out and Pad "
                 "the result, or use ScatterElements.",
                 node.ReadShape(2), shape);
  const Value placed =
      graph::ScatterElements(graph::Full(x, {shape.count()}, 0),
                             graph::Positions(graph::Reshape(indices, {x.count()}), shape.count()),
                             graph::Reshape(x, {x.count()}), 0, kernels::ScatterRule::kReplace);
  return {graph::Reshape(placed, shape)};
}

Values LowerCol2Im(const Node& node) {
  const Value columns = node.real(0);
  const Shape size = SpatialSize(Shape{1, 1}.Append(node.ReadShape(1)));
  const Shape block = node.ReadShape(2);
  Windows windows = WindowsOf(node, size, block);
  const Shape blocks = Each(windows, &Window::output);
  DOPPIO_REQUIRE(
      columns.rank() == 3 && columns.size(1) % block.count() == 0 &&
          columns.size(2) == blocks.count(),
      "its input is {}, but an image of {} in blocks of {} needs N x (a multiple of {}) x {}.",
      columns.shape(), size, block, block.count(), blocks.count());
  const Shape output = Shape{columns.size(0), columns.size(1) / block.count()}.Append(size);
  if (output.count() == 0) {
    return {RoundToImageType(graph::Full(columns, output, 0), node.input(0))};
  }
  const Shape starts = MakePaddingSymmetric(&windows);
  const Value padded =
      graph::Col2Im(graph::Reshape(columns, columns.shape().Sub(0, 2).Append(blocks)),
                    GeometryOf(windows, 1), output.Sub(0, 2).Append(Each(windows, &Window::input)));
  return {RoundToImageType(graph::Slice(padded, starts, output), node.input(0))};
}

const Registration kUnpooling({
    {"Col2Im", LowerCol2Im, 3, {"dilations", "pads", "strides"}},
    {"MaxUnpool", LowerMaxUnpool, 3, {"kernel_shape", "pads", "strides"}},
});

}  // namespace
}  // namespace caffe::operators
