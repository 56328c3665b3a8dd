/* Cleans one channel of bare floats from stdin to stdout, block by block as an audio callback
 * would:
 *
 *   sox noisy.wav -t f32 -r 48000 -c 1 - | ./denoise 48000 | play -t f32 -r 48000 -c 1 -
 */
#include <stdio.h>
#include <stdlib.h>
#include <tutti/tutti.h>

enum { kBlock = 480 };

static void check(tutti_status status) {
  if (status == TUTTI_OK) return;
  fprintf(stderr, "%s\n", tutti_last_error());
  exit(1);
}

/* Leaves out the first `*late` frames, so that the output is aligned with the input. */
static void write_frames(const float* frames, int64_t count, int64_t* late) {
  const int64_t skipped = count < *late ? count : *late;
  *late -= skipped;
  fwrite(frames + skipped, sizeof(float), (size_t)(count - skipped), stdout);
}

int main(int argc, char** argv) {
  if (argc < 2 || argc > 3) {
    fprintf(stderr, "usage: denoise RATE [MODEL] < noisy.f32 > clean.f32\n");
    return 2;
  }
  tutti_model* model = NULL;
  tutti_stream* stream = NULL;
  check(tutti_model_open(argc > 2 ? argv[2] : "builtin:speech", &model));
  check(tutti_stream_open(model, 1, atoi(argv[1]), &stream));
  const int64_t latency = tutti_stream_latency(stream);
  int64_t late = latency;

  float block[kBlock];
  for (int64_t count; (count = (int64_t)fread(block, sizeof(float), kBlock, stdin)) > 0;) {
    check(tutti_stream_push(stream, block, block, count));
    write_frames(block, count, &late);
  }

  float* rest = malloc((size_t)latency * sizeof(float));
  check(tutti_stream_finish(stream, rest));
  write_frames(rest, latency, &late);
  free(rest);
  tutti_stream_close(stream);
  tutti_model_close(model);
  return ferror(stdin) != 0 || fflush(stdout) != 0 || ferror(stdout) != 0;
}
