/* Loops between elements of any type and words. */
#ifndef CHM_WORDS_KERNELS_H
#define CHM_WORDS_KERNELS_H

#include "ops/core/words.h"

typedef struct chm_words_kernels {
    /* Applies the rule to 32-bit elements too. */
    void (*widen)(int32_t *words, const void *in, uint32_t type, size_t count, chm_widening rule);
    /* To elements of `size` bytes. `out` may be exactly `words`. */
    void (*narrow)(void *out, uint32_t size, const int32_t *words, size_t count,
                   const chm_narrowing *rule);
    void (*fill)(int32_t *words, int32_t value, size_t count);
} chm_words_kernels;

extern const chm_words_kernels chm_words_portable;

#endif
