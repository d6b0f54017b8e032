/* Doppio's C API: load a model, run it, train it and save it, on the CPU.
 *
 *   doppio_model* model;
 *   doppio_tensor input = {DOPPIO_FLOAT32, 4, {1, 3, 224, 224}, pixels};
 *   doppio_tensor output;
 *   if (doppio_model_load("resnet.onnx", NULL, &model) ||
 *       doppio_model_set_input(model, NULL, &input) || doppio_model_run(model) ||
 *       doppio_model_get_output(model, NULL, &output)) {
 *     fprintf(stderr, "%s\n", doppio_last_error());
 *   } else {
 *     const float* scores = output.data;
 *   }
 *   doppio_model_free(model);
 *
 * Errors. A function that can fail returns a doppio_status, which is 0 on success. The library
 * throws no exception into the caller. After an error, every handle can still be used.
 *
 * Ownership. The library copies what it is given, so the caller's memory can be reused as soon as
 * a call returns. The caller frees only handles. Strings from a model live as long as the model.
 *
 * Threads. One thread at a time may use a model and its trainers; it need not always be the same
 * thread. Different models may be used at the same time. Do not cancel a thread during a call, and
 * give it a stack of at least 512 KiB.
 *
 * Logs. Notes about a model's files go to standard error, through glog. To silence them, start the
 * program with GLOG_minloglevel=2 in its environment.
 */
#ifndef DOPPIO_H_
#define DOPPIO_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The N of libdoppio.so.N. It changes when a program has to be compiled again. */
#define DOPPIO_ABI_VERSION 1

/* The version of the library that is loaded, such as "0.2.0". */
const char* doppio_version(void);

/* ---- Errors and settings ---- */

typedef enum doppio_status {
  DOPPIO_OK = 0,
  DOPPIO_ERROR_ARGUMENT = 1, /* A null pointer, an unknown name, or a value that does not fit. */
  DOPPIO_ERROR_LOAD = 2,     /* A model or its weights are missing, damaged or unsupported. */
  DOPPIO_ERROR_RUN = 3,      /* The model cannot run, or train, on these inputs. */
  DOPPIO_ERROR_SAVE = 4,     /* The file cannot be written, or its format cannot hold the model. */
  DOPPIO_ERROR_MEMORY = 5,   /* An allocation failed. */
  DOPPIO_ERROR_INTERNAL = 6  /* A bug in Doppio. */
} doppio_status;

/* The message of this thread's latest error, or "". It is valid until this thread's next error. */
const char* doppio_last_error(void);

/* Sets how many threads each call computes on, for the whole process. The default is
 * OMP_NUM_THREADS, or else the number of usable cores. Call it while no model is running. */
doppio_status doppio_set_threads(int count);

/* Seeds the random numbers, such as new weights and dropout masks, of the models that this thread
 * loads, runs or trains from now on. */
doppio_status doppio_set_seed(uint64_t seed);

/* ---- Tensors ---- */

/* The numbers are those of ONNX's TensorProto.DataType. */
typedef enum doppio_type {
  DOPPIO_FLOAT32 = 1,
  DOPPIO_UINT8 = 2,
  DOPPIO_INT8 = 3,
  DOPPIO_UINT16 = 4,
  DOPPIO_INT16 = 5,
  DOPPIO_INT32 = 6,
  DOPPIO_INT64 = 7,
  DOPPIO_BOOL = 9, /* One byte. */
  DOPPIO_FLOAT16 = 10,
  DOPPIO_FLOAT64 = 11,
  DOPPIO_UINT32 = 12,
  DOPPIO_UINT64 = 13,
  DOPPIO_BFLOAT16 = 16
} doppio_type;

#define DOPPIO_MAX_RANK 8

/* A view of an array in row-major order. It owns nothing. A scalar has the rank 0. */
typedef struct doppio_tensor {
  doppio_type type;
  int rank;
  int64_t shape[DOPPIO_MAX_RANK];
  const void* data;
} doppio_tensor;

/* The number of its elements, and of their bytes. Both are 0 for an invalid type or shape. */
size_t doppio_tensor_count(const doppio_tensor* tensor);
size_t doppio_tensor_bytes(const doppio_tensor* tensor);

/* NumPy's name for a type, such as "float32", or NULL if there is no such type. */
const char* doppio_type_name(doppio_type type);

/* ---- Loading and saving ---- */

typedef struct doppio_model doppio_model;

/* Loads an .onnx file, or a prototxt whose inputs are Input layers. `weights_path` is a
 * .caffemodel or a .safetensors file. For a prototxt it must cover every layer, and if it is NULL,
 * the layers get their fillers' weights. For an .onnx file it replaces the weights of the layers
 * that it names. On failure, *model is NULL. */
doppio_status doppio_model_load(const char* path, const char* weights_path, doppio_model** model);

/* The same for the bytes of those files. The formats are told from the bytes, and `weights` may be
 * NULL. An ONNX model with external data has to be loaded from its file. */
doppio_status doppio_model_load_memory(const void* bytes, size_t size, const void* weights,
                                       size_t weights_size, doppio_model** model);

/* Replaces the weights of the layers that the file names, and leaves the others as they are. */
doppio_status doppio_model_load_weights(doppio_model* model, const char* path);

/* Writes a whole model to an .onnx file, its layers to a .prototxt, or its weights to a .caffemodel
 * or a .safetensors file. An older file of that name is replaced only once the new one is whole. */
doppio_status doppio_model_save(const doppio_model* model, const char* path);

/* Does nothing for NULL. */
void doppio_model_free(doppio_model* model);

/* ---- Names ---- */

/* A count is 0, and a name is NULL, for a null model or an index that is out of range. */

size_t doppio_model_input_count(const doppio_model* model);
const char* doppio_model_input_name(const doppio_model* model, size_t index);

/* They are sorted by name, unless doppio_model_select_outputs has chosen them. */
size_t doppio_model_output_count(const doppio_model* model);
const char* doppio_model_output_name(const doppio_model* model, size_t index);

/* A weight is named LAYER.INDEX: "conv1.0" is the filters of conv1, and "conv1.1" its bias. */
size_t doppio_model_weight_count(const doppio_model* model);
const char* doppio_model_weight_name(const doppio_model* model, size_t index);

/* The names of the classes, by label, where the model's files have them. */
size_t doppio_model_class_count(const doppio_model* model);
const char* doppio_model_class_name(const doppio_model* model, size_t label);

/* ---- Running ---- */

/* For an input or an output, the name NULL stands for the only one. */

/* Sets an input until it is set again. The shape may differ from call to call. The elements are
 * converted to the input's type; an input of integers must be able to hold them exactly. */
doppio_status doppio_model_set_input(doppio_model* model, const char* name,
                                     const doppio_tensor* tensor);

/* Describes an input. Until it is set, it has its declared shape, and `data` is NULL. Afterwards
 * `data` is valid until the input is set again, or the model is freed. */
doppio_status doppio_model_get_input(const doppio_model* model, const char* name,
                                     doppio_tensor* tensor);

/* Computes the outputs. Every input must have been set. */
doppio_status doppio_model_run(doppio_model* model);

/* Gives an output of the latest run. `data` is valid until the next doppio_model_run,
 * doppio_model_select_outputs or doppio_model_free. If there is no such run, `data` is NULL, and
 * the shape is the one for the declared inputs. */
doppio_status doppio_model_get_output(const doppio_model* model, const char* name,
                                      doppio_tensor* tensor);

/* Makes these blobs the outputs of later runs. Any blob will do, such as a layer of features. */
doppio_status doppio_model_select_outputs(doppio_model* model, const char* const* names,
                                          size_t count);

/* ---- Weights ---- */

/* Gives the present value of a weight. Training does not change `data`, which is valid until this
 * weight is asked for again, or the model is freed. */
doppio_status doppio_model_get_weight(doppio_model* model, const char* name, doppio_tensor* tensor);

/* The tensor has the weight's shape, and is converted as an input is. */
doppio_status doppio_model_set_weight(doppio_model* model, const char* name,
                                      const doppio_tensor* tensor);

/* ---- Training ---- */

/* Each is the mean over the batch. Cross-entropy skips a model's final Softmax, and binary
 * cross-entropy a final Sigmoid, because the loss includes it. */
typedef enum doppio_loss {
  /* The targets are class labels, in the output's shape without its class axis. A label of -100 is
   * ignored. */
  DOPPIO_LOSS_CROSS_ENTROPY = 0,
  /* The targets are from 0 to 1, in the output's shape. */
  DOPPIO_LOSS_BINARY_CROSS_ENTROPY = 1,
  /* The mean squared and the mean absolute error. The targets have the output's shape. */
  DOPPIO_LOSS_MSE = 2,
  DOPPIO_LOSS_MAE = 3
} doppio_loss;

/* Adam's decay rates are 0.9 and 0.999, RMSProp's is 0.99, and their epsilon is 1e-8. */
typedef enum doppio_optimizer {
  DOPPIO_OPTIMIZER_ADAMW = 0,
  DOPPIO_OPTIMIZER_ADAM = 1,
  DOPPIO_OPTIMIZER_SGD = 2,
  DOPPIO_OPTIMIZER_NESTEROV = 3,
  DOPPIO_OPTIMIZER_RMSPROP = 4
} doppio_optimizer;

/* Zero is the default of every field but the learning rate, so name only those that you need:
 *
 *   doppio_train_options options = {.loss = DOPPIO_LOSS_MSE, .learning_rate = 1e-4};
 */
typedef struct doppio_train_options {
  doppio_loss loss;
  doppio_optimizer optimizer;
  double learning_rate;
  double momentum; /* For SGD, and for Nesterov, which needs one. */
  double weight_decay;
  double clip_gradients; /* The largest norm of the whole gradient, or 0 for no limit. */
  /* The blob that the loss reads. NULL is the only output, or else the one named "logits". */
  const char* output;
  /* For cross-entropy. 0 stands for the axis of the Softmax that gives the output. Without one, it
   * stands for the last axis of an output with three, and otherwise for axis 1. */
  int class_axis;
  /* The layers that do not train. In a name, * stands for any letters, and ? for one. */
  const char* const* freeze;
  size_t freeze_count;
  uint64_t reserved[8]; /* Room for the options of later versions. It must be zero. */
} doppio_train_options;

/* A loss and an optimizer's state, for one model. Steps change that model's own weights, so it can
 * be run or saved between any two. The model and its trainers may be freed in any order. */
typedef struct doppio_trainer doppio_trainer;

/* On failure, *trainer is NULL. */
doppio_status doppio_trainer_create(doppio_model* model, const doppio_train_options* options,
                                    doppio_trainer** trainer);

/* Trains on one batch: the inputs that the model has now, and these targets, of any type. Dropout
 * is active, and batch normalization updates its statistics. *loss is the loss before the update;
 * `loss` may be NULL. A step that fails changes no weight and no statistic. */
doppio_status doppio_trainer_step(doppio_trainer* trainer, const doppio_tensor* targets,
                                  float* loss);

/* For a warm-up or a schedule. It may be 0. As in Caffe, SGD and Nesterov multiply each gradient by
 * the rate before they add it to the momentum, so earlier steps still move the weights. */
doppio_status doppio_trainer_set_learning_rate(doppio_trainer* trainer, double rate);

/* Does nothing for NULL. */
void doppio_trainer_free(doppio_trainer* trainer);

#ifdef __cplusplus
}
#endif

#endif /* DOPPIO_H_ */
