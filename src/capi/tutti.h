/* tutti for C programs: cleaning speech with a trained model, and the STFT loss.
 * c-interface.md, among tutti's docs, says more. */
#ifndef TUTTI_H
#define TUTTI_H

/* NOLINTBEGIN: this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum tutti_status {
  TUTTI_OK = 0,
  /* A pointer, size, key, device, model or sample that the caller can correct. */
  TUTTI_BAD_ARGUMENT = 1,
  TUTTI_OUT_OF_MEMORY = 2,
  TUTTI_FAILURE = 3
} tutti_status;

/* Why this thread's last failed call failed. The text lasts until its next failure. */
const char* tutti_last_error(void);
const char* tutti_version(void);

/* Models. They run on the CPU, and threads may share one. Sound is floats at any rate, with full
 * scale at 1 and the channels interleaved. An output may be the input's own memory.
 * `max_reduction_db` is the most that is taken away, or INFINITY. */
typedef struct tutti_model tutti_model;

/* `name` is "builtin:speech" or the path of a model file. */
tutti_status tutti_model_open(const char* name, tutti_model** model);
/* Its streams stay usable. Here and in the other two that close, null is allowed. */
void tutti_model_close(tutti_model* model);
/* The rate that the model itself works at. */
int32_t tutti_model_rate(const tutti_model* model);

/* Cleans a whole recording. The output is aligned with the input. */
tutti_status tutti_enhance(tutti_model* model, const float* input, float* output, int64_t frames,
                           int32_t channels, int32_t rate, double max_reduction_db);

/* Streams. One thread may use a stream at a time. */
typedef struct tutti_stream tutti_stream;

tutti_status tutti_stream_open(tutti_model* model, int32_t channels, int32_t rate,
                               tutti_stream** stream);
void tutti_stream_close(tutti_stream* stream);
/* The frames by which the output is late. It starts with so many of silence. */
int64_t tutti_stream_latency(const tutti_stream* stream);

/* These two neither allocate nor lock, unless they fail. A block may have any size. */
tutti_status tutti_stream_push(tutti_stream* stream, const float* input, float* output,
                               int64_t frames);
tutti_status tutti_stream_set_max_reduction(tutti_stream* stream, double max_reduction_db);

/* Ends the input, and gives the frames that are still due: as many as the latency. */
tutti_status tutti_stream_finish(tutti_stream* stream, float* output);

/* The multi-resolution STFT loss. One thread may use it at a time. */
typedef struct tutti_loss tutti_loss;

/* `keys` is TOML: the keys of a recipe's [loss.stft]. `device` is "cpu" or "cuda:N". */
tutti_status tutti_loss_open(const char* keys, const char* device, tutti_loss** loss);
void tutti_loss_close(tutti_loss* loss);
/* How many threads share the examples on the CPU; 1 at first. No bit depends on it. */
tutti_status tutti_loss_set_threads(tutti_loss* loss, int32_t threads);

/* Signals are [examples][channels][samples]. It writes one float to `value`, and d loss / d
 * estimate to `gradient` unless that is null. All four lie in the device's memory. On a GPU the
 * call only queues the work, in the order of `cuda_stream`, a cudaStream_t; for the CPU that is
 * null. */
tutti_status tutti_loss_run(tutti_loss* loss, const float* estimate, const float* reference,
                            int64_t examples, int64_t channels, int64_t samples, float* value,
                            float* gradient, void* cuda_stream);
/* An unweighted term of the last run, such as "convergence", into host memory. It waits. */
tutti_status tutti_loss_term(tutti_loss* loss, const char* name, double* value);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
