/* The loops of the spectrum op. They transform `width` frames at once, one in each SIMD element:
 * word i of frame f is data[i * width + f], and slot s is words 2s (real) and 2s + 1. A power takes
 * the place of its slot, low word first.
 *
 * The product of z with a twiddle w is half of the true one:
 * (hi(z.re, w.re) - hi(z.im, w.im), hi(z.re, w.im) + hi(z.im, w.re)). */
#ifndef CHM_SPECTRUM_KERNELS_H
#define CHM_SPECTRUM_KERNELS_H

#include "ops/spectrum/spectrum.h"

/* `blocks` blocks in a row, each of four quarters a, b, c, d, with three twiddles for each block.
 * With A = a >> 1 and B, C, D the products of b, c, d with the twiddles, quarter j of the result
 * is A + (-i)^j B + (-1)^j C + i^j D. */
typedef struct chm_fft_pass {
    int32_t *to;
    const int32_t *from; /* may be `to` */
    const chm_complex *twiddles;
    uint32_t blocks;
    uint32_t quarter; /* slots */
    uint32_t parts;   /* from 2 to 4: later quarters count as zero and are not read */
} chm_fft_pass;

typedef struct chm_spectrum_kernels {
    uint32_t width;
    /* The taps of the frames that begin at x[starts[f]]. Each has a sample before it. */
    void (*window)(int32_t *data, const void *x, uint32_t type, const uint32_t *starts,
                   const chm_tap *window, uint32_t taps);
    void (*pass)(const chm_fft_pass *pass);
    /* For slots a and b of a pair: E = (a.re + b.re, a.im - b.im) >> 1, and O is the product of
     * (a.im + b.im, b.re - a.re) with the twiddle. The mirror becomes |E - O|^2 if `mirrored`, and
     * then the slot |E + O|^2. */
    void (*power)(int32_t *data, const chm_bin_pair *pairs, const chm_spectrum_params *p);
    /* For each frame, from the two words of each power:
     * the sum of high * weight, plus the sum of low * weight shifted right by 32. */
    void (*filter)(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                   uint32_t count, uint32_t last_slot);
    /* Step 5 of ops/spectrum/spectrum.h for CHM_CURVE_LOG, saturated to 32 bits. May be NULL. */
    void (*finish_logs)(int32_t *results, const uint64_t *energies, const chm_parabolas *set,
                        const chm_spectrum_params *p);
} chm_spectrum_kernels;

/* Passes of 2, 3 or 5 parts, each `quarter` slots long, in place. They are apart from the other
 * kernels so that firmware may leave them out. As above, A = a >> 1 and the later parts are
 * multiplied by the block's twiddles. Part j of the result is about the sum of part k times
 * e^(-2 pi i j k / parts); spectrum_loops.h has the order of rounding. */
typedef struct chm_radix_kernels {
    uint32_t width;
    void (*pass)(const chm_fft_pass *pass);
} chm_radix_kernels;

static inline int32_t chm_spectrum_sample(const void *x, uint32_t type, size_t index)
{
    if (type == CHIMERA_INT16)
        return ((const int16_t *)x)[index] * (int32_t)65536;
    return ((const int32_t *)x)[index];
}

extern const chm_spectrum_kernels chm_spectrum_portable;
extern const chm_radix_kernels chm_radix_portable;

#endif
