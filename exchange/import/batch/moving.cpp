// The rules for operators that move or pick elements.
#include "exchange/axes.hpp"
#include "exchange/import/batch/site.hpp"

namespace caffe::from_onnx {
namespace {

BatchAxis Slicing(const Site& site) {
  const Integers given = site.Ints(3);
  const auto count = static_cast<int>(site.Ints(1).size());
  return site.Beside(given.empty() ? AxesBetween(0, count) : AxesOf(given, site.shape(0).rank()));
}

// Pad and Tile, whose results show whether they leave the batch alone.
BatchAxis Growing(const Site& site) {
  const BatchAxis place = site.OnlyFirst();
  const Integers amounts = site.Ints(1);
  RequireIndependentItems(
      site.result()[place.axis] == site.shape(0)[place.axis] &&
      std::all_of(amounts.begin(), amounts.end(), [](int64_t n) { return n >= 0; }));
  return place;
}

BatchAxis Transposing(const Site& site) {
  const int rank = site.shape(0).rank();
  const Shape order = AxesOf(site.attributes().Ints("perm"), rank);
  BatchAxis place = site.OnlyFirst();
  place.axis =
      order.rank() == 0
          ? rank - 1 - place.axis
          : static_cast<int>(std::find(order.begin(), order.end(), place.axis) - order.begin());
  return place;
}

// The axis of the result that holds the same elements. A batch of 1 lies between two axes, and is
// taken for the first of size 1 there; or else for a part of the later, unless that is the last.
BatchAxis PlaceAfterReshaping(const Site& site) {
  const BatchAxis before = site.OnlyFirst();
  const int64_t stride = before.inner * site.shape(0).count(before.axis + 1);
  const Shape& shape = site.result();
  std::optional<BatchAxis> place;
  for (int axis = 0; axis < shape.rank() && shape.count() > 0; ++axis) {
    const int64_t step = shape.count(axis + 1);
    const bool is_own = place && shape[place->axis] == site.graph.batch();
    if (stride % step == 0 && shape.count(axis) % (stride * site.graph.batch()) == 0 && !is_own &&
        (!place || axis < shape.rank() - 1)) {
      place = {axis, stride / step};
    }
  }
  DOPPIO_REQUIRE(place.has_value(), "it spreads the items over several axes.");
  return *place;
}

// A size of -1 would hide any other change of the input, so the batch size is spelt out.
BatchAxis Reshaping(const Site& site) {
  const BatchAxis place = PlaceAfterReshaping(site);
  Integers sizes = site.Ints(1);
  if (!site.IsShared(1) || sizes[place.axis] <= 0) {
    return place;
  }
  const int axis = place.axis;
  if (axis == site.PlaceOf(0)->axis && site.shape(0)[axis] == sizes[axis] &&
      sizes[axis] == site.graph.batch()) {
    sizes[axis] = 0;
    operators::RemoveAttribute("allowzero", site.node.mutable_operator_param());
    site.node.set_input(1, site.graph.model().AddConstant(sizes));
  } else {
    site.node.set_input(1, site.graph.SizesFor(site.node, sizes, axis));
  }
  return place;
}

BatchAxis Flattening(const Site& site) {
  const BatchAxis before = site.OnlyFirst();
  const int64_t given = site.attributes().Int("axis", 1);
  const int cut = static_cast<int>(given < 0 ? given + site.shape(0).rank() : given);
  const int end = before.axis < cut ? cut : site.shape(0).rank();
  return {before.axis < cut ? 0 : 1, before.inner * site.shape(0).count(before.axis + 1, end)};
}

// With no axes it removes each of size 1.
BatchAxis Squeezing(const Site& site) {
  const Shape& shape = site.shape(0);
  Integers axes = site.Ints(1);
  for (int axis = 0; axis < shape.rank() && site.Ints(1).empty(); ++axis) {
    if (shape[axis] == 1) {
      axes.push_back(axis);
    }
  }
  const Shape removed = AxesOf(axes, shape.rank());
  return Without(removed, site.Beside(removed));
}

BatchAxis Unsqueezing(const Site& site) {
  BatchAxis place = site.OnlyFirst();
  const int rank = site.result().rank();
  place.axis =
      static_cast<int>(WithoutAxes(AxesBetween(0, rank), AxesOf(site.Ints(1), rank))[place.axis]);
  return place;
}

BatchAxis Expanding(const Site& site) {
  const BatchAxis place = Broadcasting(site, 1);
  Integers sizes = site.Ints(1);
  const int at = place.axis - (site.result().rank() - static_cast<int>(sizes.size()));
  if (site.IsShared(1) && at >= 0 && sizes[at] != 1) {
    sizes[at] = 1;
    site.node.set_input(1, site.graph.model().AddConstant(sizes));
  }
  return place;
}

BatchAxis Resizing(const Site& site) {
  const BatchAxis place = site.OnlyFirst();
  RequireIndependentItems(site.result()[place.axis] == site.shape(0)[place.axis]);
  const Shape axes = AxesOf(site.attributes().Ints("axes"), site.result().rank());
  RequireIndependentItems(std::count(axes.begin(), axes.end(), place.axis) == 0);
  if (site.IsShared(3) && axes.rank() == 0) {
    site.node.set_input(3, site.graph.SizesFor(site.node, site.Ints(3), place.axis));
  }
  return place;
}

// For operators whose inputs all have the batch at one axis.
BatchAxis SideBySide(const Site& site) {
  const BatchAxis place = *FirstPlace(site);
  const bool samples = OpOf(site.node) == "GridSample";
  RequireIndependentItems(samples ? place.axis == 0 : place.axis != site.Axis("axis", 0));
  for (int input = 0; input < site.node.input_size(); ++input) {
    // Indices may reach only the first items.
    RequireIndependentItems(site.shape(input)[place.axis] == site.shape(0)[place.axis]);
    site.MakeBatched(input, place);
  }
  return place;
}

BatchAxis Gathering(const Site& site) {
  const int axis = site.Axis("axis", 0);
  if (std::optional<BatchAxis> place = site.PlaceOf(1); place && !site.PlaceOf(0)) {
    place->axis += axis;
    return *place;
  }
  BatchAxis place = site.Beside({axis});
  place.axis += place.axis > axis ? site.shape(1).rank() - 1 : 0;
  return place;
}

// Where constant indices begin with the number of their own item, `batch_dims` says the same.
BatchAxis GatheringByTuples(const Site& site) {
  const BatchAxis place = site.OnlyFirst();
  const Constant* const constant = site.graph.model().FindConstant(site.node.input(1));
  const Shape& shape = site.shape(1);
  RequireIndependentItems(place.axis == 0 && constant != nullptr &&
                          !site.attributes().Flag("batch_dims") && shape.rank() > 1 &&
                          shape[0] == site.shape(0)[0] && shape.end()[-1] > 1);
  const int last = shape.rank() - 1;
  const Tensor items = constant->value.Slice(last, 0, 1);
  const Tensor own =
      Tensor::FromVector(Shape::Filled(shape.rank(), 1).With(0, shape[0]), Positions(0, shape[0]));
  RequireIndependentItems(items.ToVector<int64_t>() ==
                          own.Broadcast(items.shape()).ToVector<int64_t>());
  site.node.set_input(
      1, site.graph.AddConstant(constant->value.Slice(last, 1, shape[last] - 1).Clone()));
  SetAttribute("batch_dims", &site.node)->set_i(1);
  site.MakeBatched(1, place);
  return place;
}

}  // namespace

RuleRows MovingRules() {
  return {
      {Slicing, "Slice"},         {Growing, "Pad Tile"},
      {Transposing, "Transpose"}, {Reshaping, "Reshape"},
      {Flattening, "Flatten"},    {Squeezing, "Squeeze"},
      {Unsqueezing, "Unsqueeze"}, {Expanding, "Expand"},
      {Resizing, "Resize"},       {SideBySide, "Concat GatherElements GridSample ScatterElements"},
      {Gathering, "Gather"},      {GatheringByTuples, "GatherND"},
  };
}

}  // namespace caffe::from_onnx
