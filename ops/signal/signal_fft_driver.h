/* The transform of SIGNAL_FFT and WIDE_SIGNAL_FFT. `wide` is a constant in each. Numbers wait in
 * 32 bits, and wrap to their own width before each product, halving or store. */
#ifndef CHM_SIGNAL_FFT_DRIVER_H
#define CHM_SIGNAL_FFT_DRIVER_H

#include "ops/core/lanes.h"
#include "ops/signal/signal_fft.h"

typedef struct chm_phasor {
    int32_t re;
    int32_t im;
} chm_phasor;

/* ---- Arithmetic ---- */

CHM_INLINE int32_t chm_fft_wrapped(int32_t x, bool wide)
{
    return wide ? x : (int16_t)x;
}

/* a * b + c * d, where b and d are fractions. */
CHM_INLINE int32_t chm_fft_dot(int32_t a, int32_t b, int32_t c, int32_t d, bool wide)
{
    if (wide)
        return (int32_t)(((uint64_t)((int64_t)a * b) + (uint64_t)((int64_t)c * d) + (1U << 30)) >>
                         31);
    return (int16_t)(((uint32_t)((int16_t)a * b) + (uint32_t)((int16_t)c * d) + (1U << 14)) >> 15);
}

CHM_INLINE chm_phasor chm_fft_scaled(chm_phasor z, int32_t fraction, bool wide)
{
    return (chm_phasor){chm_fft_dot(z.re, fraction, 0, 0, wide),
                        chm_fft_dot(z.im, fraction, 0, 0, wide)};
}

CHM_INLINE chm_phasor chm_fft_divided(chm_phasor z, int32_t divisor, bool wide)
{
    return chm_fft_scaled(z, (wide ? INT32_MAX : INT16_MAX) / divisor, wide);
}

CHM_INLINE chm_phasor chm_fft_times(chm_phasor z, chm_phasor w, bool wide)
{
    return (chm_phasor){chm_fft_dot(z.re, w.re, z.im, chm_wrap_subtract(0, w.im), wide),
                        chm_fft_dot(z.re, w.im, z.im, w.re, wide)};
}

CHM_INLINE chm_phasor chm_fft_plus(chm_phasor a, chm_phasor b)
{
    return (chm_phasor){chm_wrap_add(a.re, b.re), chm_wrap_add(a.im, b.im)};
}

CHM_INLINE chm_phasor chm_fft_minus(chm_phasor a, chm_phasor b)
{
    return (chm_phasor){chm_wrap_subtract(a.re, b.re), chm_wrap_subtract(a.im, b.im)};
}

CHM_INLINE chm_phasor chm_fft_conjugate(chm_phasor z)
{
    return (chm_phasor){z.re, chm_wrap_subtract(0, z.im)};
}

/* i z */
CHM_INLINE chm_phasor chm_fft_turned(chm_phasor z)
{
    return (chm_phasor){chm_wrap_subtract(0, z.im), z.re};
}

CHM_INLINE chm_phasor chm_fft_narrowed(chm_phasor z, bool wide)
{
    return (chm_phasor){chm_fft_wrapped(z.re, wide), chm_fft_wrapped(z.im, wide)};
}

CHM_INLINE chm_phasor chm_fft_halved(chm_phasor z)
{
    return (chm_phasor){z.re >> 1, z.im >> 1};
}

CHM_INLINE int32_t chm_fft_element(const void *data, size_t index, bool wide)
{
    return wide ? ((const int32_t *)data)[index] : ((const int16_t *)data)[index];
}

CHM_INLINE chm_phasor chm_fft_load(const void *data, size_t pair, bool wide)
{
    return (chm_phasor){chm_fft_element(data, 2 * pair, wide),
                        chm_fft_element(data, 2 * pair + 1, wide)};
}

CHM_INLINE void chm_fft_store(void *data, size_t pair, chm_phasor z, bool wide)
{
    if (wide) {
        ((int32_t *)data)[2 * pair] = z.re;
        ((int32_t *)data)[2 * pair + 1] = z.im;
    } else {
        ((int16_t *)data)[2 * pair] = (int16_t)z.re;
        ((int16_t *)data)[2 * pair + 1] = (int16_t)z.im;
    }
}

/* ---- Butterflies ---- */

/* Its parts are z[0], z[pitch] and so on. Part j has twiddle j * turn. */
typedef struct chm_butterfly {
    chm_phasor *z;
    size_t pitch;
    const void *twiddles;
    size_t turn;
} chm_butterfly;

CHM_INLINE chm_phasor chm_fft_part(chm_butterfly b, size_t j, int32_t radix, bool wide)
{
    const chm_phasor z = chm_fft_divided(b.z[j * b.pitch], radix, wide);
    return j ? chm_fft_times(z, chm_fft_load(b.twiddles, j * b.turn, wide), wide) : z;
}

/* Parts j and k become the sum and the difference. */
CHM_INLINE void chm_fft_give(chm_butterfly b, size_t j, size_t k, chm_phasor u, chm_phasor v)
{
    b.z[j * b.pitch] = chm_fft_plus(u, v);
    b.z[k * b.pitch] = chm_fft_minus(u, v);
}

CHM_INLINE void chm_fft_of_4(chm_butterfly b, bool inverse, bool wide)
{
    const chm_phasor z0 = chm_fft_part(b, 0, 4, wide), z2 = chm_fft_part(b, 2, 4, wide);
    const chm_phasor z1 = chm_fft_part(b, 1, 4, wide), z3 = chm_fft_part(b, 3, 4, wide);
    chm_fft_give(b, 0, 2, chm_fft_plus(z0, z2), chm_fft_plus(z1, z3));
    chm_fft_give(b, 1, 3, chm_fft_minus(z0, z2),
                 chm_fft_turned(inverse ? chm_fft_minus(z1, z3) : chm_fft_minus(z3, z1)));
}

CHM_INLINE void chm_fft_of_3(chm_butterfly b, chm_phasor third, bool wide)
{
    const chm_phasor z0 = chm_fft_part(b, 0, 3, wide), z1 = chm_fft_part(b, 1, 3, wide);
    const chm_phasor z2 = chm_fft_part(b, 2, 3, wide);
    const chm_phasor sum = chm_fft_narrowed(chm_fft_plus(z1, z2), wide);
    b.z[0] = chm_fft_plus(z0, sum);
    chm_fft_give(b, 1, 2, chm_fft_minus(z0, chm_fft_halved(sum)),
                 chm_fft_turned(chm_fft_scaled(chm_fft_minus(z1, z2), third.im, wide)));
}

/* `roots` are a fifth of a turn, and two. */
CHM_INLINE void chm_fft_of_5(chm_butterfly b, const chm_phasor *roots, bool wide)
{
    const chm_phasor z0 = chm_fft_part(b, 0, 5, wide);
    chm_phasor sums[2], gaps[2];
    for (size_t j = 0; j < 2; j++) {
        const chm_phasor low = chm_fft_part(b, 1 + j, 5, wide),
                         high = chm_fft_part(b, 4 - j, 5, wide);
        sums[j] = chm_fft_plus(low, high);
        gaps[j] = chm_fft_minus(low, high);
    }
    b.z[0] = chm_fft_plus(z0, chm_fft_plus(sums[0], sums[1]));
    for (size_t j = 0; j < 2; j++) {
        const chm_phasor even = chm_fft_plus(chm_fft_scaled(sums[0], roots[j].re, wide),
                                             chm_fft_scaled(sums[1], roots[1 - j].re, wide));
        const chm_phasor near = chm_fft_scaled(gaps[0], roots[j].im, wide);
        const chm_phasor far = chm_fft_scaled(gaps[1], roots[1 - j].im, wide);
        chm_fft_give(b, 1 + j, 4 - j, chm_fft_plus(z0, even),
                     chm_fft_turned(j ? chm_fft_minus(near, far) : chm_fft_plus(near, far)));
    }
}

/* ---- The transform ---- */

CHM_INLINE void chm_fft_passes(const chm_call *call, bool wide)
{
    const chm_signal_fft_params p = *(const chm_signal_fft_params *)call->params;
    const void *twiddles = call->data[CHM_SIGNAL_FFT_TWIDDLES];
    chm_phasor *all = call->scratch;
    for (size_t pitch = 1, radix; (radix = chm_signal_radix(p.points / (uint32_t)pitch)) != 0;
         pitch *= radix) {
        const size_t size = radix * pitch, blocks = p.points / size;
        const chm_phasor roots[2] = {
            chm_fft_load(twiddles, p.points / radix, wide),
            chm_fft_load(twiddles, radix == 5 ? 2 * p.points / 5 : 0, wide)};
        for (size_t k = 0; k < pitch; k++) {
            chm_butterfly b = {all, pitch, twiddles, k * blocks};
            for (size_t at = k; radix == 4 && at < p.points; at += size) {
                b.z = all + at;
                chm_fft_of_4(b, p.inverse, wide);
            }
            for (size_t at = k; radix != 4 && at < p.points; at += size) {
                b.z = all + at;
                if (radix == 2)
                    chm_fft_give(b, 0, 1, chm_fft_part(b, 0, 2, wide), chm_fft_part(b, 1, 2, wide));
                else if (radix == 3)
                    chm_fft_of_3(b, roots[0], wide);
                else
                    chm_fft_of_5(b, roots, wide);
            }
        }
    }
}

/* From bin k and its mirror to the parts that are their sum and their turned difference. */
CHM_INLINE void chm_fft_untangle(const chm_call *call, size_t k, chm_phasor *bin,
                                 chm_phasor *mirror, bool wide)
{
    const chm_signal_fft_params *p = call->params;
    const chm_phasor a = chm_fft_divided(*bin, 2, wide);
    const chm_phasor b = chm_fft_divided(chm_fft_conjugate(*mirror), 2, wide);
    const chm_phasor turn =
        chm_fft_load(call->data[CHM_SIGNAL_FFT_TWIDDLES], p->points + k - 1, wide);
    const chm_phasor even = chm_fft_narrowed(chm_fft_plus(a, b), wide);
    const chm_phasor odd = chm_fft_times(chm_fft_minus(a, b), turn, wide);
    *bin = chm_fft_plus(even, odd);
    *mirror = chm_fft_conjugate(chm_fft_minus(even, odd));
}

CHM_INLINE void chm_fft_give_bins(const chm_call *call, void *y, bool wide)
{
    const size_t points = ((const chm_signal_fft_params *)call->params)->points;
    const chm_phasor *all = call->scratch, level = chm_fft_divided(all[0], 2, wide);
    chm_fft_store(y, 0, (chm_phasor){chm_wrap_add(level.re, level.im), 0}, wide);
    chm_fft_store(y, points, (chm_phasor){chm_wrap_subtract(level.re, level.im), 0}, wide);
    for (size_t k = 1; k <= points / 2; k++) {
        chm_phasor bin = all[k], mirror = all[points - k];
        chm_fft_untangle(call, k, &bin, &mirror, wide);
        chm_fft_store(y, k, chm_fft_halved(bin), wide);
        chm_fft_store(y, points - k, chm_fft_halved(mirror), wide);
    }
}

/* Pair k of what an inverse transforms. */
CHM_INLINE chm_phasor chm_fft_from_bins(const chm_call *call, const void *x, size_t k, bool wide)
{
    const size_t points = ((const chm_signal_fft_params *)call->params)->points;
    const size_t low = 2 * k < points ? k : points - k;
    chm_phasor bin = chm_fft_load(x, low, wide), mirror = chm_fft_load(x, points - low, wide);
    if (k == 0)
        return chm_fft_divided(
            (chm_phasor){chm_wrap_add(bin.re, mirror.re), chm_wrap_subtract(bin.re, mirror.re)}, 2,
            wide);
    chm_fft_untangle(call, low, &bin, &mirror, wide);
    return 2 * k < points ? bin : mirror;
}

CHM_INLINE void chm_run_signal_fft(const chm_call *call, size_t row, bool wide)
{
    const chm_signal_fft_params p = *(const chm_signal_fft_params *)call->params;
    const size_t size = wide ? 4 : 2;
    const void *x = (const uint8_t *)call->data[CHM_SIGNAL_FFT_X] + row * p.length * size;
    void *y = (uint8_t *)call->data[CHM_SIGNAL_FFT_Y] + row * chm_signal_fft_results(&p) * size;
    const uint16_t *order = call->data[CHM_SIGNAL_FFT_ORDER];
    chm_phasor *all = call->scratch;
    for (size_t at = 0; at < p.points; at++) {
        const size_t k = chm_min(order[at], p.points - 1);
        if (p.inverse)
            all[at] = chm_fft_from_bins(call, x, k, wide);
        else if (2 * k + 1 < p.length)
            all[at] = chm_fft_load(x, k, wide);
        else
            all[at] = (chm_phasor){2 * k < p.length ? chm_fft_element(x, 2 * k, wide) : 0, 0};
    }
    chm_fft_passes(call, wide);
    if (!p.inverse)
        chm_fft_give_bins(call, y, wide);
    for (size_t at = 0; p.inverse && at < p.points; at++)
        chm_fft_store(y, at, all[at], wide);
}

CHM_INLINE bool chm_check_signal_fft(const chm_call *call, chm_work *work, uint32_t size)
{
    const chm_signal_fft_params *p = call->params;
    if (!chm_suits_signal_fft(p->points) || p->inverse > 1 || !p->length ||
        (p->inverse ? p->length != 2 * p->points + 2 : p->length > 2 * p->points))
        return false;
    work->scratch_bytes = chm_signal_fft_scratch_bytes(p);
    return chm_cut_lanes(work, p->rows, 1) &&
           chm_holds_sized(call, CHM_SIGNAL_FFT_Y, chm_times(p->rows, chm_signal_fft_results(p)),
                           size) &&
           chm_holds_sized(call, CHM_SIGNAL_FFT_X, chm_times(p->rows, p->length), size) &&
           chm_holds_sized(call, CHM_SIGNAL_FFT_TWIDDLES, 2 * (p->points + p->points / 2), size) &&
           chm_holds_sized(call, CHM_SIGNAL_FFT_ORDER, p->points, 2);
}

#endif
