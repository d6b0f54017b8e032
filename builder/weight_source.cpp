#include "builder/weight_source.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"

namespace caffe::builder {
namespace {

WeightSource FilledBy(const char* type) {
  WeightSource source;
  source.filler.set_type(type);
  return source;
}

}  // namespace

WeightSource Npy(const std::string& path) {
  DOPPIO_REQUIRE(!path.empty(), "Npy needs the path of a file, not an empty string.");
  return {path, {}, {}};
}

WeightSource Values(const Tensor& values) {
  DOPPIO_REQUIRE(values.defined(), "Values needs a tensor that is defined.");
  return {"", values.Clone(), {}};
}

WeightSource Filled(const FillerParameter& filler) { return {"", {}, filler}; }

WeightSource Constant(float value) { return Filled(ConstantFill(value)); }

WeightSource Uniform(float min, float max) {
  WeightSource source = FilledBy("uniform");
  source.filler.set_min(min);
  source.filler.set_max(max);
  return source;
}

WeightSource Gaussian(float std, float mean) {
  WeightSource source = FilledBy("gaussian");
  source.filler.set_std(std);
  source.filler.set_mean(mean);
  return source;
}

WeightSource Xavier() { return FilledBy("xavier"); }

WeightSource Msra() { return FilledBy("msra"); }

}  // namespace caffe::builder
