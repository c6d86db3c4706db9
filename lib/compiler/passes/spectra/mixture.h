/* Follows one element back through moves, gains and short sums. */
#ifndef CHM_SPECTRA_MIXTURE_H
#define CHM_SPECTRA_MIXTURE_H

#include "lib/compiler/ir/ir.h"

enum {
    CHM_MAX_SOURCES = 12
};

/* One element, as a weighted sum of at most two elements of the source. */
typedef struct chm_mixture {
    const chm_tensor *source;
    int visits;
    int count;
    int64_t indices[2];
    double weights[2];
} chm_mixture;

/* False if the element of x is no such sum. */
bool chm_mix(chm_mixture *m, const chm_tensor *source, const chm_tensor *x, int64_t index);

/* The tensors that x may come from, latest first. Returns how many. */
int chm_list_sources(const chm_tensor *x, chm_tensor *sources[CHM_MAX_SOURCES]);

#endif
