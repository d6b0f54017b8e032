/* Fine-tunes a classifier, saves it, and prints its outputs for the first batch.
 *
 *   cc -std=c99 finetune.c $(pkg-config --cflags --libs doppio) -o finetune
 *   ./finetune model.onnx inputs.npy labels.npy tuned.onnx
 *
 * The inputs are a NumPy array of float32, and the labels one of int64, with an item in each row.
 * Shuffle them before saving them: batches are taken in order.
 */
#include <doppio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EPOCHS = 5, BATCH = 32 };

static void fail(const char* message, const char* path) {
  fprintf(stderr, "error: %s%s\n", message, path);
  exit(EXIT_FAILURE);
}

static void check(doppio_status status) {
  if (status != DOPPIO_OK) {
    fail(doppio_last_error(), "");
  }
}

/* Reads what numpy.save wrote. `descr` is NumPy's code for `type`. The caller frees the data. */
static doppio_tensor read_npy(const char* path, doppio_type type, const char* descr) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) {
    fail("cannot open ", path);
  }
  char start[10];
  char header[256];
  char* sizes = NULL;
  if (fread(start, 1, sizeof start, file) == sizeof start && memcmp(start, "\x93NUMPY\1", 7) == 0 &&
      fgets(header, sizeof header, file) != NULL) {
    sizes = strchr(header, '(');
  }
  if (sizes == NULL || !strstr(header, descr) || !strstr(header, "'fortran_order': False")) {
    fail("expected row-major .npy files, of float32 inputs and int64 labels: ", path);
  }

  doppio_tensor array = {.type = type};
  while (array.rank < DOPPIO_MAX_RANK && (*sizes == '(' || *sizes == ',') && sizes[1] != ')') {
    array.shape[array.rank++] = strtoll(sizes + 1, &sizes, 10);
  }
  const size_t bytes = doppio_tensor_bytes(&array);
  void* data = malloc(bytes);
  if (array.rank == 0 || bytes == 0 || data == NULL || fread(data, 1, bytes, file) != bytes) {
    fail("cannot read the elements of ", path);
  }
  fclose(file);
  array.data = data;
  return array;
}

/* A view of up to BATCH items, from the item `first` on. */
static doppio_tensor batch_of(doppio_tensor array, int64_t first) {
  const int64_t items = array.shape[0];
  array.data = (const char*)array.data + doppio_tensor_bytes(&array) / items * first;
  array.shape[0] = items - first < BATCH ? items - first : BATCH;
  return array;
}

static void train(doppio_model* model, doppio_tensor inputs, doppio_tensor labels) {
  const doppio_train_options options = {.loss = DOPPIO_LOSS_CROSS_ENTROPY,
                                        .optimizer = DOPPIO_OPTIMIZER_ADAMW,
                                        .learning_rate = 1e-3,
                                        .weight_decay = 0.01};
  doppio_trainer* trainer;
  check(doppio_trainer_create(model, &options, &trainer));
  for (int epoch = 1; epoch <= EPOCHS; ++epoch) {
    double total = 0;
    for (int64_t first = 0; first < inputs.shape[0]; first += BATCH) {
      const doppio_tensor x = batch_of(inputs, first);
      const doppio_tensor y = batch_of(labels, first);
      float loss;
      check(doppio_model_set_input(model, NULL, &x));
      check(doppio_trainer_step(trainer, &y, &loss));
      total += (double)loss * x.shape[0];
    }
    fprintf(stderr, "Epoch %d: loss %.4f\n", epoch, total / inputs.shape[0]);
  }
  doppio_trainer_free(trainer);
}

/* One line for each item. */
static void print_outputs(doppio_model* model, doppio_tensor batch) {
  doppio_tensor output;
  check(doppio_model_set_input(model, NULL, &batch));
  check(doppio_model_run(model));
  check(doppio_model_get_output(model, NULL, &output));
  if (output.type != DOPPIO_FLOAT32) {
    fail("expected an output of float32, not ", doppio_type_name(output.type));
  }
  const float* scores = output.data;
  const size_t count = doppio_tensor_count(&output);
  const size_t per_item = count / batch.shape[0];
  for (size_t i = 0; i < count; ++i) {
    printf("%.9g%c", scores[i], (i + 1) % per_item == 0 ? '\n' : ' ');
  }
}

int main(int argc, char** argv) {
  if (argc != 5) {
    fprintf(stderr, "usage: %s MODEL.onnx INPUTS.npy LABELS.npy TUNED.onnx\n", argv[0]);
    return EXIT_FAILURE;
  }
  const doppio_tensor inputs = read_npy(argv[2], DOPPIO_FLOAT32, "<f4");
  const doppio_tensor labels = read_npy(argv[3], DOPPIO_INT64, "<i8");
  if (labels.shape[0] != inputs.shape[0]) {
    fail("expected one label for each input in ", argv[3]);
  }

  doppio_model* model;
  check(doppio_set_seed(1));
  check(doppio_model_load(argv[1], NULL, &model));
  train(model, inputs, labels);
  check(doppio_model_save(model, argv[4]));
  print_outputs(model, batch_of(inputs, 0));

  doppio_model_free(model);
  free((void*)inputs.data);
  free((void*)labels.data);
  return EXIT_SUCCESS;
}
