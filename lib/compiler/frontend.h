/* The built-in audio front end. Those that come from files are in join/. */
#ifndef CHM_FRONTEND_H
#define CHM_FRONTEND_H

#include "lib/compiler/ir/ir.h"

/* Linear-frequency cepstral coefficients. Frame t is a periodic Hamming window centred on sample
 * t * hop. The filters are triangles spread evenly over the lowest `bins` bins of the power
 * spectrum. The coefficients are the DCT of their log10, the first replaced by the log10 of those
 * bins' energy over `length`; their first and second differences follow. */
typedef struct chm_lfcc_sizes {
    int64_t window;
    int64_t hop;
    int64_t length; /* of the transform */
    int64_t bins;
    int64_t filters;
    double emphasis;
} chm_lfcc_sizes;

/* Those of `--frontend lfcc`, for 16 kHz. */
extern const chm_lfcc_sizes chm_standard_lfcc;

/* From waveform[B,samples] within +-1 to [B, samples / hop + 1, 3 * filters]. */
chm_tensor *chm_lfcc(chm_graph *graph, chm_tensor *waveform, const chm_lfcc_sizes *sizes);

/* Replaces the graph's input with `waveform`, 16 kHz PCM that is long enough for its frames. */
void chm_add_lfcc(chm_graph *graph);

#endif
