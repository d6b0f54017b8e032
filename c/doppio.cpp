// The functions of doppio.h for settings, models and trainers.
#include "c/doppio.h"

#include <memory>
#include <optional>

#include "base/threads.hpp"
#include "base/version.hpp"
#include "c/loading.hpp"
#include "c/model.hpp"
#include "c/saving.hpp"
#include "c/status.hpp"
#include "c/tensors.hpp"
#include "c/trainer.hpp"

struct doppio_model {
  std::shared_ptr<caffe::c::Model> shared;  // With its trainers.
};

struct doppio_trainer : caffe::c::Trainer {
  using Trainer::Trainer;
};

namespace {

using caffe::c::Borrowed;
using caffe::c::NotNull;
using caffe::c::StatusOf;
using caffe::c::ViewOf;

caffe::c::Model& ModelIn(const doppio_model* model) { return *NotNull(model, "model")->shared; }

const char* NameAt(const std::vector<std::string>& names, size_t index) {
  return index < names.size() ? names[index].c_str() : nullptr;
}

}  // namespace

const char* doppio_version() { return caffe::kDoppioVersion; }

doppio_status doppio_set_threads(int count) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] { caffe::SetThreadCount(count); });
}

doppio_status doppio_set_seed(uint64_t seed) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] { caffe::Caffe::set_random_seed(seed); });
}

// Loading and saving.

doppio_status doppio_model_load(const char* path, const char* weights_path, doppio_model** model) {
  return StatusOf(DOPPIO_ERROR_LOAD, [&] {
    *NotNull(model, "model") = nullptr;
    const auto weights = weights_path ? std::optional<std::string>(weights_path) : std::nullopt;
    *model = new doppio_model{caffe::c::LoadModel(NotNull(path, "path"), weights)};
  });
}

doppio_status doppio_model_load_memory(const void* bytes, size_t size, const void* weights,
                                       size_t weights_size, doppio_model** model) {
  return StatusOf(DOPPIO_ERROR_LOAD, [&] {
    *NotNull(model, "model") = nullptr;
    const std::string_view definition(static_cast<const char*>(NotNull(bytes, "bytes")), size);
    std::optional<std::string_view> stored;
    if (weights != nullptr || weights_size > 0) {
      stored.emplace(static_cast<const char*>(NotNull(weights, "weights")), weights_size);
    }
    *model = new doppio_model{caffe::c::ParseModel(definition, stored)};
  });
}

doppio_status doppio_model_load_weights(doppio_model* model, const char* path) {
  return StatusOf(DOPPIO_ERROR_LOAD, [&] { ModelIn(model).LoadWeights(NotNull(path, "path")); });
}

doppio_status doppio_model_save(const doppio_model* model, const char* path) {
  return StatusOf(DOPPIO_ERROR_SAVE, [&] { SaveModel(ModelIn(model), NotNull(path, "path")); });
}

void doppio_model_free(doppio_model* model) { delete model; }

// Names.

size_t doppio_model_input_count(const doppio_model* model) {
  return model ? model->shared->input_names().size() : 0;
}

const char* doppio_model_input_name(const doppio_model* model, size_t index) {
  return model ? NameAt(model->shared->input_names(), index) : nullptr;
}

size_t doppio_model_output_count(const doppio_model* model) {
  return model ? model->shared->output_names().size() : 0;
}

const char* doppio_model_output_name(const doppio_model* model, size_t index) {
  return index < doppio_model_output_count(model) ? model->shared->output_names()[index]->c_str()
                                                  : nullptr;
}

size_t doppio_model_weight_count(const doppio_model* model) {
  return model ? model->shared->weight_names().size() : 0;
}

const char* doppio_model_weight_name(const doppio_model* model, size_t index) {
  return model ? NameAt(model->shared->weight_names(), index) : nullptr;
}

size_t doppio_model_class_count(const doppio_model* model) {
  return model ? model->shared->net().class_names().size() : 0;
}

const char* doppio_model_class_name(const doppio_model* model, size_t label) {
  return model ? NameAt(model->shared->net().class_names(), label) : nullptr;
}

// Running.

doppio_status doppio_model_set_input(doppio_model* model, const char* name,
                                     const doppio_tensor* tensor) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT,
                  [&] { ModelIn(model).SetInput(name, Borrowed(tensor, "tensor")); });
}

doppio_status doppio_model_get_input(const doppio_model* model, const char* name,
                                     doppio_tensor* tensor) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT,
                  [&] { *NotNull(tensor, "tensor") = ViewOf(ModelIn(model).Input(name)); });
}

doppio_status doppio_model_run(doppio_model* model) {
  return StatusOf(DOPPIO_ERROR_RUN, [&] { ModelIn(model).Run(); });
}

doppio_status doppio_model_get_output(const doppio_model* model, const char* name,
                                      doppio_tensor* tensor) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT,
                  [&] { *NotNull(tensor, "tensor") = ViewOf(ModelIn(model).Output(name)); });
}

doppio_status doppio_model_select_outputs(doppio_model* model, const char* const* names,
                                          size_t count) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] {
    std::vector<std::string> outputs;
    for (size_t i = 0; i < count; ++i) {
      outputs.emplace_back(NotNull(NotNull(names, "names")[i], "names[i]"));
    }
    ModelIn(model).SelectOutputs(outputs);
  });
}

// Weights.

doppio_status doppio_model_get_weight(doppio_model* model, const char* name,
                                      doppio_tensor* tensor) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] {
    NotNull(tensor, "tensor");
    *tensor = ViewOf(ModelIn(model).Weight(NotNull(name, "name")));
  });
}

doppio_status doppio_model_set_weight(doppio_model* model, const char* name,
                                      const doppio_tensor* tensor) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] {
    ModelIn(model).SetWeight(NotNull(name, "name"), Borrowed(tensor, "tensor"));
  });
}

// Training.

doppio_status doppio_trainer_create(doppio_model* model, const doppio_train_options* options,
                                    doppio_trainer** trainer) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT, [&] {
    *NotNull(trainer, "trainer") = nullptr;
    *trainer = new doppio_trainer(NotNull(model, "model")->shared, *NotNull(options, "options"));
  });
}

doppio_status doppio_trainer_step(doppio_trainer* trainer, const doppio_tensor* targets,
                                  float* loss) {
  return StatusOf(DOPPIO_ERROR_RUN, [&] {
    const float value = NotNull(trainer, "trainer")->Step(Borrowed(targets, "targets"));
    if (loss != nullptr) {
      *loss = value;
    }
  });
}

doppio_status doppio_trainer_set_learning_rate(doppio_trainer* trainer, double rate) {
  return StatusOf(DOPPIO_ERROR_ARGUMENT,
                  [&] { NotNull(trainer, "trainer")->optimizer().set_rate(rate); });
}

void doppio_trainer_free(doppio_trainer* trainer) { delete trainer; }
