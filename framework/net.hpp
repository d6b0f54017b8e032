#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "framework/blob.hpp"
#include "framework/definition/sharing.hpp"
#include "framework/layer.hpp"
#include "framework/net/parts.hpp"
#include "io/weights/weights.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

template <typename Dtype>
class Runner;

// The result of loading weights, as lists of layer names.
struct LoadReport {
  vector<string> loaded;
  vector<string> fresh;            // Need weights, but got none from the source or the definition.
  vector<string> unused;           // In the source with weights, and not in the net.
  vector<string> unmatched_files;  // From LoadWeightFiles: the files of which nothing was loaded.
};

// The layers of a definition, connected by blobs. Building a net infers every shape and allocates
// no tensor. Only one thread at a time may use a net. Errors name the layer and its line in the
// file.
template <typename Dtype>
class Net {
 public:
  // `param.state` selects the layers. Old formats are upgraded.
  explicit Net(const NetParameter& param);
  // Moves the weights out of an imported model, so that they are never held twice.
  explicit Net(NetParameter&& param);
  Net(const string& param_file, Phase phase, int level = 0, const vector<string>* stages = nullptr);
  Net(const Net&) = delete;
  Net& operator=(const Net&) = delete;
  virtual ~Net();

  // Running. Ranges are of layers, and include both ends. Each forward pass reshapes as it goes.

  // Returns the output blobs.
  const Blobs<Dtype>& Forward(Dtype* loss = nullptr);
  Dtype ForwardFromTo(int start, int end);
  Dtype ForwardFrom(int start) { return ForwardFromTo(start, last_layer()); }
  Dtype ForwardTo(int end) { return ForwardFromTo(0, end); }
  // Starts a forward pass, which on a GPU is only queued. The returned function waits for the pass,
  // and returns the loss.
  std::function<Dtype()> StartForward();
  // Adds to the weights' diffs. A net with no loss starts from the diffs that its caller has set.
  void Backward() { BackwardFromTo(last_layer(), 0); }
  void BackwardFromTo(int start, int end);
  void BackwardFrom(int start) { BackwardFromTo(start, 0); }
  void BackwardTo(int end) { BackwardFromTo(last_layer(), end); }
  // Like Backward, but calls `finished` with each index into learnable_params() as soon as that
  // weight's diff is complete and the pass no longer reads the weight. The order depends only on
  // the net's structure. A net with callbacks or debug_info reports all weights at the end. With
  // `factored`, a diff may be stored as two factors: see factored_gradient.hpp.
  void BackwardReporting(const std::function<void(int)>& finished, bool factored = false);
  // Returns the loss.
  Dtype ForwardBackward();
  // Propagates a change of an input's shape through the net, without running it.
  void Reshape();

  // The programs that the passes are compiled to.

  enum Passes { kForwardOnly, kForwardAndBackward };
  // Promises that the caller reads only these blobs and the net's inputs, and runs only these
  // passes. The memory of the other blobs is then reused, and reading one throws. It saves the
  // most when called before the first pass.
  void KeepOnly(const vector<string>& blob_names, Passes passes);
  // The same for the output blobs.
  void KeepOnlyOutputs(Passes passes);
  // Undoes KeepOnly. A blob whose memory was reused can be read again after the next pass.
  void KeepAll();
  // Gradient checkpointing: the forward pass keeps only a few activations, and the backward pass
  // recomputes the rest. This saves memory only after KeepOnly or KeepOnlyOutputs.
  void set_recompute(bool recompute);
  // These three describe whole passes at the blobs' current shapes, and run nothing.
  // The layers, grouped so that no fused kernel spans two groups.
  vector<Step> steps() const;
  // The peak memory of the blobs, the intermediate values and the kernels' scratch space.
  size_t planned_bytes() const;
  // The graph after each of the compiler's passes, as text.
  string DescribeGraph() const;
  // `observer` is called after each kernel of either pass, with the first layer that the kernel
  // computes. Unlike a Callback, it does not change the compiled programs, and so cannot read
  // blobs.
  void set_kernel_observer(std::function<void(int)> observer);
  // The back end and the memory that the layers run with.
  const Context& context() const { return runtime_->context; }
  // Runs on `device` from now on, or on the CPU if that is null; the weights move at the next pass.
  // A net starts on its thread's device, and follows Caffe::set_mode on the thread that runs it.
  void set_device(Device* device);
  // Applies this thread's latest set_mode and set_random_seed, as each forward pass does.
  void FollowThreadSettings();
  Precision precision() const { return precision_; }
  // Makes a quantisable layer simulate int8, with `rounding` as the quantisation of its input; a
  // `rounding` with no scales turns that off. Loading or sharing weights also sets it. Has no
  // effect unless the net's precision is INT8.
  void set_input_quantization(int layer, const Quantization& rounding);
  // Lets nets that never run at the same time, such as a solver's, share their working memory.
  void set_allocator(std::shared_ptr<Allocator> allocator);
  Random& random() { return runtime_->random; }
  // Replaces the net's random stream. Only a later Caffe::set_random_seed reseeds it.
  void set_random(Random stream);

  // Weights. Layers are matched by name; a layer that the source lacks keeps its current weights.

  // Throws, with nothing changed, if a matched layer's weights do not fit. Weights from the old FCN
  // fork also switch Crop layers to that fork's behaviour, unless the definition sets `fcn_crop`.
  LoadReport LoadWeights(vector<LayerWeights> weights, const string& source_name,
                         const vector<string>& files = {});
  // Takes any file that ReadWeights reads, or a comma-separated list of them. Both overloads also
  // log the report.
  LoadReport CopyTrainedLayersFrom(const string& trained_filename);
  LoadReport CopyTrainedLayersFrom(const NetParameter& param);
  // The absolute paths of the files that the weights were loaded from, including by a net whose
  // weights this one shares.
  const vector<string>& weight_files() const { return weight_files_; }
  // From now on this net uses the other's weights, with no copy.
  void ShareTrainedLayersWith(const Net* other);
  void ToProto(NetParameter* param, bool write_diff = false) const;
  // A file name with another format's extension selects that format, as in WriteWeights.
  void ToHDF5(const string& filename, bool write_diff = false) const;
  // What ToHDF5 writes: the weights that each layer owns, on the host. Further training does not
  // change the result.
  vector<LayerWeights> OwnedWeights(bool with_diffs) const;
  // Makes layers with the same weight name use the owner's memory, as the constructor does.
  void ShareWeights();
  // Treats the weights of these layers as having an lr_mult of 0, also in layers that share them.
  // Like KeepAll, this undoes KeepOnly.
  void Freeze(const vector<int>& layers);
  void ClearParamDiffs();
  // Subtracts each weight's diff from it.
  void Update();

  // params() lists every layer's weights in order. learnable_params() lists a shared weight once.
  const vector<shared_ptr<Blob<Dtype>>>& params() const { return params_; }
  const Blobs<Dtype>& learnable_params() const { return learnable_params_; }
  // For each of params().
  const vector<int>& param_owners() const { return sharing_.owners; }
  const vector<string>& param_display_names() const { return sharing_.display_names; }
  const map<string, int>& param_names_index() const { return sharing_.owners_by_name; }
  // For each of learnable_params().
  const vector<float>& params_lr() const { return sharing_.lr_mults; }
  const vector<bool>& has_params_lr() const { return sharing_.has_lr_mult; }
  const vector<float>& params_weight_decay() const { return sharing_.decay_mults; }
  const vector<bool>& has_params_decay() const { return sharing_.has_decay_mult; }

  // Structure, with the splits that were inserted.

  const string& name() const { return name_; }
  Phase phase() const { return phase_; }
  // Indexed by label. The names come from a data layer, or else from the definition, and are saved
  // with the weights.
  const vector<string>& class_names() const { return class_names_; }
  // What is saved with the weights besides the layers: `class_name` and `preprocessing`.
  NetParameter metadata() const;
  // Overrides the definition's preprocessing. A solver sets that of its test data on its nets.
  void set_preprocessing(const vector<Preprocessing>& inputs) { preprocessing_ = inputs; }

  const vector<shared_ptr<Layer<Dtype>>>& layers() const { return parts_.layers; }
  const vector<string>& layer_names() const { return layer_names_; }
  bool has_layer(const string& layer_name) const { return layer_ids_.count(layer_name) > 0; }
  // The last layer with that name, or null.
  shared_ptr<Layer<Dtype>> layer_by_name(const string& layer_name) const;

  const vector<shared_ptr<Blob<Dtype>>>& blobs() const { return parts_.blobs; }
  const vector<string>& blob_names() const { return parts_.wiring.blob_names; }
  bool has_blob(const string& blob_name) const {
    return parts_.wiring.blob_ids.count(blob_name) > 0;
  }
  // Null if there is none.
  shared_ptr<Blob<Dtype>> blob_by_name(const string& blob_name) const;
  // Throws if there is no such blob, and suggests the most similar name.
  Blob<Dtype>& blob(const string& blob_name) const { return *parts_.blobs[BlobId(blob_name)]; }
  // The blob's value, row-major and in its own element type. Later passes do not change the result.
  // The tensor may share the net's memory, so write only to a Clone().
  Tensor tensor(const string& blob_name) const;
  // Gives the blob the shape and the values of `value`, converted to its own element type. If the
  // types match, nothing is copied, so `value` must not change while the net may read it.
  void set_tensor(const string& blob_name, const Tensor& value);
  const vector<Dtype>& blob_loss_weights() const { return blob_loss_weights_; }

  const vector<Blobs<Dtype>>& bottom_vecs() const { return parts_.bottoms; }
  const vector<Blobs<Dtype>>& top_vecs() const { return parts_.tops; }
  const vector<int>& bottom_ids(int layer) const { return parts_.wiring.bottoms.at(layer); }
  const vector<int>& top_ids(int layer) const { return parts_.wiring.tops.at(layer); }
  const vector<bool>& layer_need_backward() const { return backward_.layers; }
  const vector<vector<bool>>& bottom_need_backward() const { return backward_.bottoms; }

  // The inputs are the tops of Input layers. The outputs are the blobs that no layer reads, sorted
  // by name.
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  const Blobs<Dtype>& input_blobs() const { return inputs_; }
  const Blobs<Dtype>& output_blobs() const { return outputs_; }
  const vector<int>& input_blob_indices() const { return parts_.wiring.inputs; }
  const vector<int>& output_blob_indices() const { return parts_.wiring.outputs; }

  // Callbacks. A net with callbacks or debug_info runs layer by layer, so every blob can be read.

  class Callback {
   public:
    virtual ~Callback() = default;

   protected:
    virtual void run(int layer) = 0;
    friend class Net;
  };
  // The caller keeps a callback alive.
  void add_before_forward(Callback* callback) { before_forward_.push_back(callback); }
  void add_after_forward(Callback* callback) { after_forward_.push_back(callback); }
  void add_before_backward(Callback* callback) { before_backward_.push_back(callback); }
  void add_after_backward(Callback* callback) { after_backward_.push_back(callback); }
  // Logs the mean absolute value of every blob and weight during each pass.
  void set_debug_info(bool value) { debug_info_ = value; }

  // The rest of Caffe's API, in net/caffe_api.cpp.

  // Rebuilds the net from another definition.
  void Init(const NetParameter& param);
  // Leaves out the layers that the definition's `state` does not include.
  static void FilterNet(const NetParameter& param, NetParameter* param_filtered);
  static bool StateMeetsRule(const NetState& state, const NetStateRule& rule,
                             const string& layer_name);
  // Copies `bottom` to the input blobs first.
  const Blobs<Dtype>& Forward(const Blobs<Dtype>& bottom, Dtype* loss = nullptr);
  const Blobs<Dtype>& ForwardPrefilled(Dtype* loss = nullptr) { return Forward(loss); }
  Dtype ForwardBackward(const Blobs<Dtype>& bottom);
  void CopyTrainedLayersFromBinaryProto(const string& path) { CopyTrainedLayersFrom(path); }
  void CopyTrainedLayersFromHDF5(const string& path) { CopyTrainedLayersFrom(path); }
  const vector<Callback*>& before_forward() const { return before_forward_; }
  const vector<Callback*>& after_forward() const { return after_forward_; }
  const vector<Callback*>& before_backward() const { return before_backward_; }
  const vector<Callback*>& after_backward() const { return after_backward_; }
  bool debug_info() const { return debug_info_; }

 private:
  // Building, in net/building.cpp.
  void Build(NetParameter param);
  void CreateLayers(const NetParameter& param);
  void CreateBlobs();
  void SetUpLayer(int layer);
  void AlignCrops(bool must_align);
  void CollectWeights();
  void PlanBackward();

  // In net/weights.cpp: records the source files and Crop behaviour of loaded or shared weights.
  void NoteOrigin(const vector<string>& files, bool fcn_crop);

  // In net/int8.cpp.
  void TakeInputQuantization(int layer, const LayerWeights& source);

  int last_layer() const { return parts_.wiring.layer_count() - 1; }
  int BlobId(const string& blob_name) const;
  void CheckRange(int first, int last) const;
  bool watched() const;
  // For each layer, the learnable weights whose diffs are complete after its backward pass.
  vector<vector<int>> WeightsFinishedByLayer() const;
  void Notify(const vector<Callback*>& callbacks, int layer) const;

  string name_;
  Phase phase_ = TEST;
  vector<string> class_names_;
  vector<Preprocessing> preprocessing_;
  vector<string> weight_files_;
  bool defines_fcn_crop_ = false;
  bool weights_need_fcn_crop_ = false;  // Not in the definition, so saved weights must record it.
  bool force_backward_ = false;
  bool fuses_ = Caffe::plan_enabled();
  std::shared_ptr<Runtime> runtime_;
  uint64_t seeding_ = Caffe::seeding();
  uint64_t placement_ = Caffe::placement();
  Precision precision_ = FLOAT32;

  NetParts<Dtype> parts_;
  vector<string> layer_names_;
  map<string, int> layer_ids_;
  vector<Dtype> blob_loss_weights_;
  Blobs<Dtype> inputs_;
  Blobs<Dtype> outputs_;

  vector<shared_ptr<Blob<Dtype>>> params_;
  Blobs<Dtype> learnable_params_;
  Sharing sharing_;

  BackwardWork backward_;
  std::unique_ptr<Runner<Dtype>> runner_;

  vector<Callback*> before_forward_;
  vector<Callback*> after_forward_;
  vector<Callback*> before_backward_;
  vector<Callback*> after_backward_;
  bool debug_info_ = false;
};

}  // namespace caffe
