/* Depthwise windows as lists of pointers to their taps, in the order of the weights: down each
 * column. A tap outside the image points to zero points, so edges cost no more than the middle.
 *
 * One list serves all of a block's channels, and several windows of a row. Those are a dilation
 * apart, so that they share columns. */
#ifndef CHM_TAP_LISTS_H
#define CHM_TAP_LISTS_H

#include "ops/conv/conv_kernels.h"

enum {
    CHM_SPARE_TAPS = 4 /* that a kernel may read after the last window's */
};

/* `job` may be the start of a longer one. There is at least one window. */
struct chm_windows_job;
typedef void chm_windows_kernel(const struct chm_windows_job *job, const int8_t *const *taps,
                                uint32_t windows, void *results);

typedef struct chm_windows_job {
    uint32_t tap_step;    /* bytes of the list from one window to the next */
    uint32_t result_step; /* likewise, of the results */
    chm_windows_kernel *kernel;
    const int8_t *input; /* at the first of up to CHM_BLOCK_CHANNELS channels */
    void *results;
    uint32_t pitch; /* bytes from one pixel's results to the next's */
} chm_windows_job;

/* Sets the steps, and gives the kernel all the block's windows. `taps` has `room` for one at least,
 * and for the spare ones besides. */
void chm_list_windows(const chm_block *block, chm_windows_job *job, const int8_t **taps,
                      uint32_t room);

#endif
