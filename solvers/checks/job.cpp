#include "solvers/checks/job.hpp"

#include "framework/dataset.hpp"
#include "framework/registry.hpp"
#include "kernels/update.hpp"
#include "layers/data/image_data_layer.hpp"
#include "solvers/solver.hpp"

namespace caffe::checks {
namespace {

template <typename Dtype>
void AddDataFacts(const Layer<Dtype>& layer, LayerView* view) {
  if (const auto* const dataset = dynamic_cast<const ReadsDataset*>(&layer)) {
    view->class_names = dataset->class_names();
  }
  if (const auto* const list = dynamic_cast<const ImageDataLayer<Dtype>*>(&layer)) {
    view->images_sorted_by_class = list->IsSortedByClass() ? list->listed_records() : 0;
    view->find_label = [list](const auto& is_wrong, double* label) {
      return list->FindLabel(is_wrong, label);
    };
  }
}

template <typename Dtype>
void AddWeightFacts(const Context& context, Layer<Dtype>* layer, LayerView* view) {
  view->has_weights = !layer->blobs().empty();
  for (size_t i = 0; i < layer->blobs().size(); ++i) {
    view->is_trainable = view->is_trainable || layer->param_propagate_down(i);
  }
  if (view->has_weights && layer->layer_param().blobs().empty()) {
    view->is_all_zeros = [context, layer] {
      return kernels::SumOfSquares(context, layer->blobs()[0]->data_tensor()) == 0;
    };
  }
}

}  // namespace

template <typename Dtype>
NetView ViewOf(const Net<Dtype>& net) {
  NetView view;
  for (size_t i = 0; i < net.layers().size(); ++i) {
    Layer<Dtype>& layer = *net.layers()[i];
    LayerView& added = view.layers.emplace_back();
    added.param = layer.layer_param();
    added.param.clear_blobs();
    added.bottoms = net.bottom_ids(i);
    added.tops = net.top_ids(i);
    added.is_built_in = LayerRegistry<Dtype>::Has(added.param.type(), kBuiltIn);
    added.gets_gradients = net.layer_need_backward()[i];
    AddWeightFacts(net.context(), &layer, &added);
    AddDataFacts(layer, &added);
  }
  for (const auto& blob : net.blobs()) {
    view.blobs.push_back(blob->shape_knowledge() != ShapeKnowledge::kNothing ? blob->dims()
                                                                             : Shape{0});
  }
  return view;
}

template <typename Dtype>
Job TrainingJob(Solver<Dtype>* solver) {
  Job job = {};
  job.solver = solver->param();
  job.train_net = ViewOf(*solver->net());
  for (const auto& net : solver->test_nets()) {
    job.test_nets.push_back(ViewOf(*net));
  }
  job.iteration = solver->iter();
  job.loads_weights = !solver->param().weights().empty();
  job.unmatched_weight_files = solver->unmatched_weight_files();
  job.has_callbacks = !solver->callbacks().empty();
  return job;
}

Job TestJob(const Net<float>& net, int batches) {
  Job job = {};
  job.solver.add_test_iter(batches);
  job.test_nets.push_back(ViewOf(net));
  return job;
}

template NetView ViewOf(const Net<float>&);
template NetView ViewOf(const Net<double>&);
template Job TrainingJob(Solver<float>*);
template Job TrainingJob(Solver<double>*);

}  // namespace caffe::checks
