#include "layers/recurrent/recurrent_layer.hpp"

#include <boost/make_shared.hpp>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/net.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"

namespace caffe {
namespace {

vector<string> UnrolledInputs(bool with_static) {
  return with_static ? vector<string>{"x", "cont", "x_static"} : vector<string>{"x", "cont"};
}

}  // namespace

template <typename Dtype>
int RecurrentLayer<Dtype>::ExactNumTopBlobs() const {
  return Names(&RecurrentLayer::OutputBlobNames).size() + exposed_count();
}

template <typename Dtype>
int RecurrentLayer<Dtype>::state_count() const {
  return Names(&RecurrentLayer::RecurrentInputBlobNames).size();
}

template <typename Dtype>
void RecurrentLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(bottom[0]->num_axes() >= 2,
                 "its first bottom must be steps x streams x ..., not {}.", bottom[0]->dims());
  T_ = bottom[0]->shape(0);
  N_ = bottom[0]->shape(1);
  expose_hidden_ = options().expose_hidden();
  static_input_ = static_cast<int>(bottom.size()) > MinBottomBlobs();
  unrolled_net_ = boost::make_shared<Net<Dtype>>(UnrolledDefinition(bottom));

  recur_input_blobs_ = BlobsNamed(Names(&RecurrentLayer::RecurrentInputBlobNames));
  recur_output_blobs_ = BlobsNamed(Names(&RecurrentLayer::RecurrentOutputBlobNames));
  output_blobs_ = BlobsNamed(Names(&RecurrentLayer::OutputBlobNames));
  DOPPIO_REQUIRE(recur_input_blobs_.size() == recur_output_blobs_.size(), "it names {}, but {}.",
                 Counted(recur_input_blobs_.size(), "recurrent input"),
                 Counted(recur_output_blobs_.size(), "recurrent output"));
  inner_bottoms_ = BlobsNamed(UnrolledInputs(static_input_));
  inner_tops_ = output_blobs_;
  for (int i = 0; i < exposed_count(); ++i) {
    inner_bottoms_.push_back(recur_input_blobs_[i]);
    inner_tops_.push_back(recur_output_blobs_[i]);
  }
  AdoptWeights();
}

template <typename Dtype>
void RecurrentLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& x = bottom[0]->dims();
  DOPPIO_REQUIRE(x.rank() >= 2 && x[0] == T_,
                 "it was unrolled over {}, but its first bottom is {}.", Counted(T_, "step"), x);
  N_ = x[1];
  vector<BlobShape> state_shapes;
  RecurrentInputShapes(&state_shapes);
  DOPPIO_REQUIRE(state_shapes.size() == recur_input_blobs_.size(), "it gives {} for {}.",
                 Counted(state_shapes.size(), "shape"),
                 Counted(recur_input_blobs_.size(), "recurrent input"));
  for (size_t i = 0; i < state_shapes.size(); ++i) {
    recur_input_blobs_[i]->Reshape(state_shapes[i]);
  }
  for (size_t i = 0; i < bottom.size(); ++i) {
    inner_bottoms_[i]->ReshapeLike(*bottom[i]);
  }
  unrolled_net_->Reshape();
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->ReshapeLike(*inner_tops_[i]);
  }
}

template <typename Dtype>
void RecurrentLayer<Dtype>::Reset() {
  for (Blob<Dtype>* state : recur_output_blobs_) {
    state->data()->Clear();
  }
}

template <typename Dtype>
void RecurrentLayer<Dtype>::SaveState(StatePart* state) const {
  state->add_integer(unrolled_net_->random().state());
  for (const Blob<Dtype>* blob : recur_output_blobs_) {
    blob->ToProto(state->add_blob());
  }
}

template <typename Dtype>
void RecurrentLayer<Dtype>::RestoreState(const StatePart& state) {
  Reset();
  if (!Caffe::root_solver()) {
    return;
  }
  RequireIntact(state, state.blob_size() == static_cast<int>(recur_output_blobs_.size()));
  unrolled_net_->set_random(Random(IntegerOf(state, 0)));
  for (int i = 0; i < state.blob_size(); ++i) {
    if (recur_output_blobs_[i]->ShapeEquals(state.blob(i))) {
      recur_output_blobs_[i]->FromProto(state.blob(i), /*reshape=*/false);
    }
  }
}

template <typename Dtype>
void RecurrentLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  unrolled_net_->ShareWeights();  // An outer net may have given the owners other memory.
  for (size_t i = 0; i < recur_input_blobs_.size(); ++i) {
    recur_input_blobs_[i]->set_data(recur_output_blobs_[i]->data_tensor());
  }
  for (size_t i = 0; i < bottom.size(); ++i) {
    inner_bottoms_[i]->set_data(bottom[i]->data_tensor());
  }
  unrolled_net_->Forward();
  for (size_t i = 0; i < top.size(); ++i) {
    top[i]->set_data(inner_tops_[i]->data_tensor());
  }
}

template <typename Dtype>
void RecurrentLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  for (size_t i = 0; i < output_blobs_.size(); ++i) {
    output_blobs_[i]->set_diff(top[i]->diff_tensor());
  }
  unrolled_net_->Backward();
  const size_t inputs = bottom.size() - exposed_count();
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (propagate_down[i]) {
      i < inputs ? bottom[i]->set_diff(inner_bottoms_[i]->diff_tensor())
                 : bottom[i]->diff()->Clear();
    }
  }
}

template <typename Dtype>
vector<string> RecurrentLayer<Dtype>::Names(NameLister list) const {
  vector<string> names;
  (this->*list)(&names);
  return names;
}

template <typename Dtype>
Blobs<Dtype> RecurrentLayer<Dtype>::BlobsNamed(const vector<string>& names) const {
  Blobs<Dtype> blobs;
  for (const string& name : names) {
    blobs.push_back(&unrolled_net_->blob(name));
  }
  return blobs;
}

template <typename Dtype>
NetParameter RecurrentLayer<Dtype>::UnrolledDefinition(const Blobs<Dtype>& bottom) const {
  NetParameter net;
  net.mutable_state()->set_phase(this->phase_);
  net.set_force_backward(true);
  net.set_debug_info(options().debug_info());
  LayerParameter& input = *net.add_layer();
  input.set_type("Input");
  for (const string& name : UnrolledInputs(static_input_)) {
    const Shape& dims = bottom[input.top_size()]->dims();
    input.mutable_input_param()->add_shape()->mutable_dim()->Add(dims.begin(), dims.end());
    input.add_top(name);
  }
  FillUnrolledNet(&net);
  return net;
}

template <typename Dtype>
void RecurrentLayer<Dtype>::AdoptWeights() {
  vector<shared_ptr<Blob<Dtype>>> weights;
  for (size_t i = 0; i < unrolled_net_->params().size(); ++i) {
    if (unrolled_net_->param_owners()[i] < 0) {
      weights.push_back(unrolled_net_->params()[i]);
    }
  }
  const auto& given = this->blobs_;
  DOPPIO_REQUIRE(given.empty() || given.size() == weights.size(), "it was given {}, but needs {}.",
                 Counted(given.size(), "weight blob"), weights.size());
  for (size_t i = 0; i < given.size(); ++i) {
    weights[i]->CopyFrom(*given[i]);
  }
  this->blobs_ = weights;
  this->param_propagate_down_.resize(weights.size(), true);
}

DOPPIO_INSTANTIATE(RecurrentLayer);

}  // namespace caffe
