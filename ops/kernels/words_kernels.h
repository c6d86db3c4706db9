/* Loops between elements of any type and words. */
#ifndef CHM_WORDS_KERNELS_H
#define CHM_WORDS_KERNELS_H

#include "ops/words.h"

typedef struct chm_words_kernels {
    /* Applies the rule to 32-bit elements too. */
    void (*widen)(int32_t *words, const void *in, uint32_t type, size_t count, chm_widening rule);
    /* To elements of `size` bytes. `out` may be exactly `words`. */
    void (*narrow)(void *out, uint32_t size, const int32_t *words, size_t count,
                   const chm_narrowing *rule);
    void (*fill)(int32_t *words, int32_t value, size_t count);
} chm_words_kernels;

extern const chm_words_kernels chm_words_portable;
extern const chm_words_kernels chm_words_avx2;
extern const chm_words_kernels chm_words_avx512;
extern const chm_words_kernels chm_words_arm128;

static inline const chm_words_kernels *chm_words_kernels_for(chm_backend backend)
{
#if CHM_X86
    if (backend == CHM_AVX512)
        return &chm_words_avx512;
    if (backend != CHM_PORTABLE)
        return &chm_words_avx2;
#elif CHM_ARM128
    if (chm_is_arm128(backend))
        return &chm_words_arm128;
#endif
    (void)backend;
    return &chm_words_portable;
}

#endif
