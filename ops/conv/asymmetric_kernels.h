/* What ASYMMETRIC_CONV adds to CONV's kernels. */
#ifndef CHM_ASYMMETRIC_KERNELS_H
#define CHM_ASYMMETRIC_KERNELS_H

#include "ops/conv/conv_kernels.h"

typedef struct chm_asymmetric_kernels {
    /* Adds to each of `count` totals a run of `bytes` unsigned bytes, each XORed with `flip`. The
     * runs are `pitch` apart. Sums wrap. */
    void (*total)(uint32_t *totals, size_t count, const uint8_t *runs, size_t bytes, size_t pitch,
                  uint8_t flip);
    /* Takes each pixel's total times each channel's zero point, in `drops`, from the sums. */
    void (*subtract)(const chm_block *block, const uint32_t *totals);
} chm_asymmetric_kernels;

extern const chm_asymmetric_kernels chm_asymmetric_portable;

#endif
