/* Loops over windows of pixels. Each gives out[pixels][channels]. */
#ifndef CHM_POOL_KERNELS_H
#define CHM_POOL_KERNELS_H

#include "ops/core/words.h"

/* A row of `pixels` windows, each of rows x columns taps, which may be none. A tap is `channels`
 * signed elements of `size` bytes. */
typedef struct chm_patch {
    const uint8_t *corner;
    uint32_t size;
    uint32_t channels;
    uint32_t pixels;
    uint32_t rows;
    uint32_t columns;
    /* From one to the next. Each means something only where there is a next. */
    uint32_t pixel_bytes;
    uint32_t row_bytes;
    uint32_t column_bytes;
} chm_patch;

static inline const uint8_t *chm_pool_tap(const chm_patch *patch, size_t pixel, size_t row,
                                          size_t column)
{
    return patch->corner + pixel * patch->pixel_bytes + row * patch->row_bytes +
           column * patch->column_bytes;
}

typedef struct chm_pool_kernels {
    /* min(max(taps..., low), high), in the patch's type. The limits are truncated to it. */
    void (*largest)(void *out, const chm_patch *patch, int32_t low, int32_t high);
    /* start + the wrapping sum of tap >> drop. */
    void (*sum)(int32_t *out, const chm_patch *patch, int32_t start, uint32_t drop);
} chm_pool_kernels;

extern const chm_pool_kernels chm_pool_portable;

#endif
