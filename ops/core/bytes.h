/* Byte copies for freestanding code, where <string.h> may be missing and calls are not inlined. */
#ifndef CHM_BYTES_H
#define CHM_BYTES_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __GNUC__
#define chm_memcpy __builtin_memcpy
#define chm_memmove __builtin_memmove
#define chm_memset __builtin_memset
#ifdef __OPTIMIZE__
#define CHM_INLINE static inline __attribute__((always_inline))
#else
/* Without optimisation, each inlined copy would have stack of its own. */
#define CHM_INLINE static inline
#endif
/* For a function with a large frame, which its callers must not carry while they call others. */
#define CHM_OWN_FRAME __attribute__((noinline))
/* For code that runs so seldom that its size matters more than its speed. */
#define CHM_SELDOM __attribute__((cold))
#else
#include <string.h>
#define chm_memcpy memcpy
#define chm_memmove memmove
#define chm_memset memset
#define CHM_INLINE static inline
#define CHM_OWN_FRAME
#define CHM_SELDOM
#endif

/* For a kernel whose sums are in registers only once its short loops are unrolled, which gcc's -O2
 * would not do. Before gcc 12, the attribute undoes the command line's other options. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !defined(__clang__) && __GNUC__ >= 12
#define CHM_UNROLLING __attribute__((optimize("O3")))
#else
#define CHM_UNROLLING
#endif

static inline bool chm_same_text(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

#endif
