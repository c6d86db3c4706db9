#ifndef CHM_SPECTRA_BASIS_H
#define CHM_SPECTRA_BASIS_H

#include "lib/base/job.h"

typedef struct chm_filter_set {
    const double **filters; /* at least two */
    size_t count;
    size_t taps;
} chm_filter_set;

/* The square of a filter's result is `power` times that of one part of a bin. */
typedef struct chm_filter_role {
    size_t bin;
    bool imaginary;
    double power; /* 0 for a filter of zeros */
} chm_filter_role;

typedef struct chm_basis {
    size_t length;
    double *window; /* of that length */
    chm_filter_role *roles;
} chm_basis;

/* False unless the filters are those of a Fourier transform, in any order and with any signs. */
bool chm_find_basis(chm_job *job, const chm_filter_set *set, chm_basis *basis);

#endif
