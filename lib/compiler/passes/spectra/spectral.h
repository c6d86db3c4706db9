/* The parts of chm_fuse_spectra. They follow each element, so how a model spells its slices,
 * transpositions and sums does not matter. */
#ifndef CHM_SPECTRAL_H
#define CHM_SPECTRAL_H

#include "lib/compiler/ir/ir.h"

/* ---- Before a transform ---- */

/* A transform's frames as those of signal[clips,samples], `frames` of them in each clip. */
typedef struct chm_framed {
    chm_tensor *signal;
    chm_tensor *window;
    int64_t hop;
    int64_t frames;
} chm_framed;

/* From the earliest tensor that has them, with any new nodes at the cursor; at worst its own. */
chm_framed chm_trace_frames(chm_graph *graph, const chm_node *transform);

/* The input of a transform as `gain` times `source`, pre-emphasised and padded as in chm_spectrum.
 */
typedef struct chm_signal {
    chm_tensor *source;
    int64_t before;
    double emphasis;
    double gain;
} chm_signal;

/* The earliest source of x[clips,samples]; at worst x itself. */
chm_signal chm_trace_signal(chm_tensor *x);

/* ---- After it ---- */

/* What a tensor holds. Element i belongs to frame cells[i].frame, counted through all clips, and is
 * the result of filter cells[i].row of `spectrum`. Here filters weigh the squares of parts: "bin"
 * 2k is the real part of bin k and 2k + 1 the imaginary. Before squaring, a row is such a part.
 * With `magnitudes`, both parts of a bin carry the weight of its magnitude. */
typedef struct chm_spectral {
    const chm_node *transform;
    bool squared;
    chm_spectrum spectrum;
    struct chm_spectral_cell {
        uint32_t frame;
        uint32_t row;
    } * cells;
} chm_spectral;

bool chm_differ_only_in_filters(const chm_spectral *a, const chm_spectral *b);

/* NULL if no spectrum could give the result. */
chm_spectral *chm_apply_to_spectrum(chm_job *job, const chm_spectral *in, chm_unary f);

/* If `in` holds the magnitudes of single bins, the same with the root taken before its filters, so
 * that sums of them can be followed. Otherwise `in`. */
const chm_spectral *chm_before_filters(chm_job *job, const chm_spectral *in);

/* By tensor id: what the layers that spell a transform give, and otherwise NULL. Adds a transform
 * node for each, which nothing reads. */
const chm_spectral **chm_find_spelt_transforms(chm_graph *graph, chm_job *job);

/* What a node's output holds, given that of earlier tensors by id; NULL if no spectrum could. */
const chm_spectral *chm_follow_spectrum(chm_job *job, const chm_node *node,
                                        const chm_spectral *const *known);

#endif
