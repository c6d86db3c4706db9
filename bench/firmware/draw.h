/* Random sizes and tensors for probes. */
#ifndef BENCH_DRAW_H
#define BENCH_DRAW_H

#include "lib/compiler/ir/build.h"

#define ONE_OF(p, ...)                                                                             \
    ((const int64_t[]){__VA_ARGS__})[below(p, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))]

typedef struct probe {
    chm_graph *graph;
    uint64_t *random;
    int bits;      /* of the nodes */
    double growth; /* of each side of a layer, over what a microcontroller runs */
} probe;

double most_macs(const probe *p);
double most_elements(const probe *p);

int64_t below(const probe *p, size_t limit);
/* Evenly on a log scale. */
int64_t between(const probe *p, double low, double high);
int64_t channels(const probe *p, double most);
chm_tensor *constant(const probe *p, chm_shape shape, double magnitude);
/* Both hold the range that is invented for every tensor. */
chm_format format_of(int bits);
int mostly(const probe *p, int bits);
chm_tensor *input(const probe *p, chm_shape shape);
chm_window window(const probe *p, int64_t height, int64_t width);
chm_tensor *image(const probe *p, const chm_window *w, int64_t depth, double most_pixels);
const chm_quantisation *steps(const probe *p, chimera_type type, double scale, int32_t zero);

/* Each adds one probe to the graph, and may change `bits`. */
typedef chm_tensor *probe_family(probe *p);

probe_family probe_convolution, probe_depthwise, probe_dense, probe_pool, probe_function,
    probe_binary, probe_narrow_sum_or_gate, probe_reduction, probe_normalisation, probe_movement,
    probe_product, probe_attention, probe_tflite_lstm, probe_recurrence, probe_spectrum,
    probe_signal_stage, probe_signal_fft;

#endif
