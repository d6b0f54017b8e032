#include "framework/finite_differences.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sampling.hpp"

namespace caffe {
namespace {

constexpr ElementType kDouble = ElementType::kFloat64;
constexpr double kStep = 1e-6;
// How many roundings the error of one top may add up to.
constexpr double kRoundings = 32;

// A bottom or a weight.
struct Variable {
  string name;
  Blob<double>* blob;
  bool checked;
  Tensor value;
  vector<double> gradient;
};

class Checker {
 public:
  Checker(Layer<double>* layer, const Blobs<double>& bottom, const Blobs<double>& top,
          const GradientCheck& options)
      : layer_(layer), bottom_(bottom), top_(top), options_(options), stream_(layer->random()) {
    for (size_t i = 0; i < bottom.size(); ++i) {
      propagate_down_.push_back(options.propagate_down.empty() ? layer->AllowForceBackward(i)
                                                               : options.propagate_down.at(i));
      AddVariable(fmt::format("bottom {}", i), bottom[i], propagate_down_[i]);
    }
    const bool has_gradient = !IsKind(layer->layer_param(), LayerKind::kSurrogateWeightGradient);
    const auto& specs = layer->layer_param().param();
    for (int i = 0; i < static_cast<int>(layer->blobs().size()); ++i) {
      const bool learns = i >= specs.size() || specs[i].lr_mult() != 0;
      AddVariable(fmt::format("weight {}", i), layer->blobs()[i].get(),
                  has_gradient && learns && layer->param_propagate_down(i));
    }
  }

  GradientReport Run() {
    Forward();
    for (const Blob<double>* blob : top_) {
      const bool counts = top_weights_.size() < options_.tops;
      top_weights_.push_back(counts ? Noise(blob->dims()) : Tensor::Full(blob->dims(), kDouble, 0));
      outputs_.push_back(blob->data_tensor().ToVector<double>());
    }
    Backward();
    GradientReport report;
    for (Variable& variable : variables_) {
      if (variable.checked) {
        Compare(&variable, &report);
      }
    }
    Forward();
    for (size_t i = bottom_.size(); i < variables_.size(); ++i) {
      variables_[i].blob->set_data(variables_[i].value);
    }
    return report;
  }

 private:
  // How far the objective moved from its first value, and how much of that may be rounding.
  struct Change {
    double amount = 0;
    double noise = 0;
  };

  void AddVariable(const string& name, Blob<double>* blob, bool checked) {
    variables_.push_back({name, blob, checked, blob->data_tensor().Clone(), {}});
  }

  Tensor Noise(const Shape& shape) {
    return kernels::SampleUniform(Caffe::context(kDouble), shape, kDouble, -1, 1, draws_.Fork());
  }

  // Every pass starts from the same weights, state and random numbers.
  void Forward() {
    for (const Variable& variable : variables_) {
      variable.blob->set_data(variable.value);
    }
    layer_->ClearState();
    layer_->random() = stream_;
    layer_->Forward(bottom_, top_);
  }

  // Runs twice over dirty diffs: the bottoms' must come out once, the weights' twice.
  void Backward() {
    for (size_t i = 0; i < variables_.size(); ++i) {
      Blob<double>* const blob = variables_[i].blob;
      i < bottom_.size() ? blob->set_diff(Noise(blob->dims())) : blob->diff()->Clear();
    }
    for (int pass = 0; pass < 2; ++pass) {
      Forward();
      for (size_t i = 0; i < top_.size(); ++i) {
        top_[i]->set_diff(top_weights_[i]);
      }
      layer_->Backward(top_, propagate_down_, bottom_);
    }
    for (size_t i = 0; i < variables_.size(); ++i) {
      const Tensor once = kernels::Scaled(
          Caffe::context(kDouble), variables_[i].blob->diff_tensor(), i < bottom_.size() ? 1 : 0.5);
      variables_[i].gradient = once.ToVector<double>();
    }
  }

  // Sums the changes, not the tops, so that tops that did not move add no rounding.
  Change Nudge(Variable* variable, int64_t index, double step) {
    double& element = variable->value.data<double>()[index];
    const double original = std::exchange(element, element + step);
    Forward();
    Change change;
    for (size_t t = 0; t < top_.size(); ++t) {
      const vector<double> moved = top_[t]->data_tensor().ToVector<double>();
      const double* const weights = top_weights_[t].data<double>();
      for (size_t i = 0; i < std::min(moved.size(), outputs_[t].size()); ++i) {
        if (moved[i] != outputs_[t][i]) {
          change.amount += weights[i] * (moved[i] - outputs_[t][i]);
        }
        change.noise = std::max(change.noise, std::abs(moved[i]));
      }
    }
    change.noise *= kRoundings * DBL_EPSILON;
    element = original;
    return change;
  }

  void Compare(Variable* variable, GradientReport* report) {
    const int64_t count = variable->value.count();
    const bool all = count <= options_.elements_per_blob;
    for (int64_t n = 0; n < std::min(count, options_.elements_per_blob); ++n) {
      const int64_t index = all ? n : draws_.Below(count);
      const double step = kStep * std::max(1.0, std::abs(variable->value.data<double>()[index]));
      const Change up = Nudge(variable, index, step);
      const Change down = Nudge(variable, index, -step);
      const double measured = (up.amount - down.amount) / (2 * step);
      const double claimed = variable->gradient[index];
      const double error = std::abs(claimed - measured);
      const double allowed = options_.tolerance * std::abs(measured) + up.noise / step;
      // A corner within the step parts the two one-sided slopes by at least the error it causes.
      const double bend = std::abs(up.amount + down.amount) / step;
      if (error <= allowed) {
        ++report->compared;
      } else if (error <= bend) {
        ++report->at_kinks;
      } else {
        report->failures.push_back(fmt::format(
            "{}, element {}: Backward gives {:.6g}, but finite differences give {:.6g}.",
            variable->name, index, claimed, measured));
        return;
      }
    }
  }

  Layer<double>* layer_;
  const Blobs<double>& bottom_;
  const Blobs<double>& top_;
  const GradientCheck& options_;
  const Random stream_;
  Random draws_{1};
  vector<bool> propagate_down_;
  vector<Variable> variables_;  // The bottoms, then the weights.
  vector<Tensor> top_weights_;
  vector<vector<double>> outputs_;
};

}  // namespace

GradientReport CheckGradients(Layer<double>* layer, const Blobs<double>& bottom,
                              const Blobs<double>& top, const GradientCheck& options) {
  return Checker(layer, bottom, top, options).Run();
}

}  // namespace caffe
