#include "solvers/epochs.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <string>

#include "base/text.hpp"
#include "framework/dataset.hpp"
#include "framework/definition/pair_lists.hpp"
#include "framework/layer_kinds.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;

struct Twins {
  const char* epochs;
  const char* iterations;
};

constexpr Twins kLengthOptions[] = {
    {"max_epochs", "max_iter"},
    {"warmup_epochs", "warmup_iter"},
    {"test_interval_epochs", "test_interval"},
    {"snapshot_epochs", "snapshot"},
    {"stepsize_epochs", "stepsize"},
    {"stepvalue_epochs", "stepvalue"},
};

const FieldDescriptor* SolverField(const char* name) {
  return SolverParameter::descriptor()->FindFieldByName(name);
}

bool IsGiven(const SolverParameter& solver, const char* name) {
  const FieldDescriptor* field = SolverField(name);
  return field->is_repeated() ? SolverParameter::GetReflection()->FieldSize(solver, field) > 0
                              : SolverParameter::GetReflection()->HasField(solver, field);
}

// At least 1, unless `epochs` is 0.
int IterationsIn(const SolverParameter& solver, const char* option, float epochs,
                 int64_t epoch_length) {
  const double iterations = std::round(double{epochs} * epoch_length);
  DOPPIO_REQUIRE_OPTION(solver, option, epochs >= 0 && iterations <= INT_MAX,
                        "{} is {}, but must come to between 0 and {} iterations.", option, epochs,
                        INT_MAX);
  return std::max(static_cast<int>(iterations), epochs > 0 ? 1 : 0);
}

void TurnIntoIterations(const Twins& option, int64_t epoch_length, SolverParameter* solver) {
  DOPPIO_REQUIRE_OPTION(*solver, option.epochs, !IsGiven(*solver, option.iterations),
                        "it has both {} and {}. Keep one.", option.epochs, option.iterations);
  const google::protobuf::Reflection& fields = *SolverParameter::GetReflection();
  const FieldDescriptor* from = SolverField(option.epochs);
  const FieldDescriptor* to = SolverField(option.iterations);
  const auto iterations_in = [&](float epochs) {
    return IterationsIn(*solver, option.epochs, epochs, epoch_length);
  };
  if (from->is_repeated()) {
    for (int i = 0; i < fields.FieldSize(*solver, from); ++i) {
      fields.AddInt32(solver, to, iterations_in(fields.GetRepeatedFloat(*solver, from, i)));
    }
  } else if (to->cpp_type() == FieldDescriptor::CPPTYPE_UINT32) {
    fields.SetUInt32(solver, to, iterations_in(fields.GetFloat(*solver, from)));
  } else {
    fields.SetInt32(solver, to, iterations_in(fields.GetFloat(*solver, from)));
  }
  fields.ClearField(solver, from);
}

struct CountedSource {
  int layer;
  int64_t records;
  int64_t batch_size;
};

// The layers that make passes over a set of records.
template <typename Dtype>
vector<CountedSource> CountedSourcesOf(const Net<Dtype>& net) {
  vector<CountedSource> sources;
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    auto* const dataset = dynamic_cast<ReadsDataset*>(net.layers()[layer].get());
    if (const int64_t records = dataset != nullptr ? dataset->CountRecords() : 0; records > 0) {
      sources.push_back({static_cast<int>(layer), records, net.top_vecs()[layer][0]->dims()[0]});
    }
  }
  return sources;
}

// objects: (1, 1, rows, width), in the order of their images, whose index comes first in each row.
Tensor ObjectsOfFirstImages(const Tensor& objects, int64_t count) {
  const vector<double> images = objects.Slice(3, 0, 1).ToVector<double>();
  const int64_t rows = std::lower_bound(images.begin(), images.end(), count) - images.begin();
  return rows > 0 ? objects.Slice(2, 0, rows)
                  : Tensor::Full({1, 1, 1, objects.size(3)}, objects.type(), -1);
}

}  // namespace

template <typename Dtype>
int64_t EpochLength(const SolverParameter& solver, const Net<Dtype>& train_net) {
  const Twins* const given =
      std::find_if(std::begin(kLengthOptions), std::end(kLengthOptions),
                   [&](const Twins& option) { return IsGiven(solver, option.epochs); });
  if (given == std::end(kLengthOptions)) {
    return 1;
  }
  const vector<CountedSource> sources = CountedSourcesOf(train_net);
  DOPPIO_REQUIRE_OPTION(solver, given->epochs, !sources.empty(),
                        "{} counts passes over the data, but the training net has no Data, "
                        "ImageData, HDF5Data or AnnotatedData layer. Give {} instead.",
                        given->epochs, given->iterations);
  const int64_t each = sources[0].batch_size * solver.iter_size() * Caffe::solver_count();
  return (sources[0].records + each - 1) / each;
}

template <typename Dtype>
int64_t BatchSizeOf(const Net<Dtype>& net) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    const Blobs<Dtype>& tops = net.top_vecs()[layer];
    const bool is_source = net.bottom_ids(layer).empty() && net.layers()[layer]->blobs().empty();
    if (is_source && !tops.empty() && tops[0]->num_axes() > 0) {
      return tops[0]->dims()[0];
    }
  }
  return 1;
}

void ClearEpochCounterpart(const string& option, SolverParameter* solver) {
  for (const Twins& twins : kLengthOptions) {
    if (option == twins.epochs || option == twins.iterations) {
      SolverParameter::GetReflection()->ClearField(
          solver, SolverField(option == twins.epochs ? twins.iterations : twins.epochs));
    }
  }
}

SolverParameter InIterations(SolverParameter solver, int64_t epoch_length) {
  if (solver.test_iter().empty() &&
      (solver.test_interval() > 0 || solver.test_interval_epochs() > 0)) {
    const bool tests_generic_net =
        solver.test_interval_epochs() > 0 && (solver.has_net() || solver.has_net_param());
    const int named = solver.test_net_size() + solver.test_net_param_size();
    solver.mutable_test_iter()->Resize(
        tests_generic_net ? std::max({named, solver.test_state_size(), 1}) : named, 0);
  }
  for (const Twins& option : kLengthOptions) {
    if (IsGiven(solver, option.epochs)) {
      TurnIntoIterations(option, epoch_length, &solver);
    }
  }
  return solver;
}

template <typename Dtype>
FullTestPass::FullTestPass(const Net<Dtype>& net) {
  const vector<CountedSource> sources = CountedSourcesOf(net);
  DOPPIO_REQUIRE(sources.size() == 1,
                 "the net needs one Data, ImageData or HDF5Data layer, but it has {}.",
                 sources.size());
  layer_ = sources[0].layer;
  records_ = sources[0].records;
  batch_size_ = sources[0].batch_size;
  const LayerParameter& param = net.layers()[layer_]->layer_param();
  const auto pairs = PairListOptions(param);
  const bool shuffles = param.data_param().shuffle() || param.image_data_param().shuffle() ||
                        param.hdf5_data_param().shuffle() ||
                        param.detection_data_param().shuffle() || (pairs && pairs->shuffle());
  DOPPIO_REQUIRE(records_ % batch_size_ == 0 || !shuffles,
                 "layer \"{}\" shuffles {} in batches of {}. It needs no shuffle, or a batch_size "
                 "that divides their number.",
                 param.name(), Counted(records_, "record"), batch_size_);
}

template <typename Dtype>
FullTestPass::FullTestPass(const SolverParameter& solver, const Net<Dtype>& net) try
    : FullTestPass(net) {
} catch (const Error& error) {
  throw error.At("with no test_iter, a test reads each record once")
      .At(PlaceOf(solver, "test_net"))
      .WithAdvice("Or give one test_iter for each test net.");
}

int FullTestPass::batches() const {
  return static_cast<int>(std::min<int64_t>((records_ + batch_size_ - 1) / batch_size_, INT_MAX));
}

double FullTestPass::ShareOf(int batch) const {
  return static_cast<double>(std::min(records_ - batch * batch_size_, batch_size_)) / batch_size_;
}

template <typename Dtype>
Dtype FullTestPass::ForwardRemainder(Net<Dtype>* net) const {
  const Dtype loss = net->ForwardTo(layer_);
  const Blobs<Dtype>& tops = net->top_vecs()[layer_];
  const bool lists_objects = IsKind(net->layers()[layer_]->layer_param(), LayerKind::kBoxSource);
  const int64_t count = records_ % batch_size_;
  for (Blob<Dtype>* top : tops) {
    const Tensor all = top->data_tensor();
    const bool is_list = lists_objects && top != tops[0] && all.rank() == 4;
    const Tensor items = is_list ? ObjectsOfFirstImages(all, count) : all.Slice(0, 0, count);
    top->Resize(items.shape());
    top->set_data(items);
  }
  return layer_ + size_t{1} < net->layers().size() ? loss + net->ForwardFrom(layer_ + 1) : loss;
}

template int64_t EpochLength(const SolverParameter&, const Net<float>&);
template int64_t EpochLength(const SolverParameter&, const Net<double>&);
template int64_t BatchSizeOf(const Net<float>&);
template int64_t BatchSizeOf(const Net<double>&);
template FullTestPass::FullTestPass(const Net<float>&);
template FullTestPass::FullTestPass(const Net<double>&);
template FullTestPass::FullTestPass(const SolverParameter&, const Net<float>&);
template FullTestPass::FullTestPass(const SolverParameter&, const Net<double>&);
template float FullTestPass::ForwardRemainder(Net<float>*) const;
template double FullTestPass::ForwardRemainder(Net<double>*) const;

}  // namespace caffe
