/* The window, pass and power kernels of every instruction set, written once for any width. A kernel
 * file first defines FFT(name), which makes a name its own, the type FFT(vector), its FFT_WIDTH in
 * words, and FFT_CODE, the attributes of its functions. It then includes this, which uses up those
 * macros, and defines the functions declared here. */
#include "ops/spectrum/spectrum_kernels.h"

#define FFT_SLOT ((size_t)2 * FFT_WIDTH)

/* One slot of each frame. */
typedef struct {
    FFT(vector) re;
    FFT(vector) im;
} FFT(complex);

/* ---- What each instruction set defines. Sums wrap. ---- */

FFT_CODE CHM_INLINE FFT(vector) FFT(load_vector)(const int32_t *from);
FFT_CODE CHM_INLINE void FFT(store_vector)(int32_t *to, FFT(vector) x);
FFT_CODE CHM_INLINE FFT(vector) FFT(repeated)(int32_t x);
FFT_CODE CHM_INLINE FFT(vector) FFT(add)(FFT(vector) a, FFT(vector) b);
FFT_CODE CHM_INLINE FFT(vector) FFT(subtract)(FFT(vector) a, FFT(vector) b);
FFT_CODE CHM_INLINE FFT(vector) FFT(half)(FFT(vector) x);
/* WIDTH of chm_spectrum_sample, in a row. */
FFT_CODE CHM_INLINE FFT(vector) FFT(load_samples)(const void *x, uint32_t type, size_t first);
FFT_CODE CHM_INLINE void FFT(transpose)(FFT(vector) rows[FFT_WIDTH]);
FFT_CODE CHM_INLINE FFT(complex) FFT(times)(FFT(complex) z, FFT(complex) twiddle);
/* The low words, then the high words. */
FFT_CODE CHM_INLINE FFT(complex) FFT(power_of)(FFT(complex) z);

/* ---- What is built on them ---- */

FFT_CODE CHM_INLINE FFT(complex) FFT(load)(const int32_t *slot)
{
    return (FFT(complex)){FFT(load_vector)(slot), FFT(load_vector)(slot + FFT_WIDTH)};
}

FFT_CODE CHM_INLINE void FFT(store)(int32_t *slot, FFT(complex) z)
{
    FFT(store_vector)(slot, z.re);
    FFT(store_vector)(slot + FFT_WIDTH, z.im);
}

FFT_CODE CHM_INLINE FFT(complex) FFT(spread)(chm_complex w)
{
    return (FFT(complex)){FFT(repeated)(w.re), FFT(repeated)(w.im)};
}

FFT_CODE CHM_INLINE FFT(complex) FFT(plus)(FFT(complex) a, FFT(complex) b)
{
    return (FFT(complex)){FFT(add)(a.re, b.re), FFT(add)(a.im, b.im)};
}

FFT_CODE CHM_INLINE FFT(complex) FFT(minus)(FFT(complex) a, FFT(complex) b)
{
    return (FFT(complex)){FFT(subtract)(a.re, b.re), FFT(subtract)(a.im, b.im)};
}

/* A tap is the real part of a product with a twiddle. */
FFT_CODE static void FFT(apply_window)(int32_t *data, const void *x, uint32_t type,
                                       const uint32_t *starts, const chm_tap *window, uint32_t taps)
{
    for (size_t f = 0; f < FFT_WIDTH; f++)
        data[f] = chm_spectrum_sample(x, type, starts[f] - 1);
    FFT(vector) before = FFT(load_vector)(data);
    for (size_t first = 0; first < taps; first += FFT_WIDTH) {
        FFT(vector) rows[FFT_WIDTH];
        for (size_t f = 0; f < FFT_WIDTH; f++)
            rows[f] = FFT(load_samples)(x, type, starts[f] + first);
        FFT(transpose)(rows);
        for (size_t i = 0; i < FFT_WIDTH; i++) {
            FFT(complex)
            tap = FFT(spread)((chm_complex){window[first + i].now, window[first + i].before});
            FFT(store_vector)
            (data + (first + i) * FFT_WIDTH, FFT(times)((FFT(complex)){rows[i], before}, tap).re);
            before = rows[i];
        }
    }
}

FFT_CODE static void FFT(run_pass)(const chm_fft_pass *pass)
{
    const FFT(complex) zero = FFT(spread)((chm_complex){0, 0});
    size_t quarter = FFT_SLOT * pass->quarter, parts = pass->parts;
    const chm_complex *w = pass->twiddles;
    const int32_t *from = pass->from;
    int32_t *to = pass->to;
    for (size_t left = pass->blocks; left; left--, w += 3, from += 3 * quarter, to += 3 * quarter) {
        FFT(complex) w1 = FFT(spread)(w[0]), w2 = FFT(spread)(w[1]), w3 = FFT(spread)(w[2]);
        for (const int32_t *end = from + quarter; from < end; from += FFT_SLOT, to += FFT_SLOT) {
            FFT(complex) a = {FFT(half)(FFT(load)(from).re), FFT(half)(FFT(load)(from).im)};
            FFT(complex) b = FFT(times)(FFT(load)(from + quarter), w1);
            FFT(complex) c = parts > 2 ? FFT(times)(FFT(load)(from + 2 * quarter), w2) : zero;
            FFT(complex) d = parts > 3 ? FFT(times)(FFT(load)(from + 3 * quarter), w3) : zero;
            FFT(complex) rotated = {FFT(subtract)(b.im, d.im), FFT(subtract)(d.re, b.re)};
            FFT(store)(to, FFT(plus)(FFT(plus)(a, c), FFT(plus)(b, d)));
            FFT(store)(to + quarter, FFT(plus)(FFT(minus)(a, c), rotated));
            FFT(store)(to + 2 * quarter, FFT(minus)(FFT(plus)(a, c), FFT(plus)(b, d)));
            FFT(store)(to + 3 * quarter, FFT(minus)(FFT(minus)(a, c), rotated));
        }
    }
}

/* The product with a constant, whole and not halved. */
FFT_CODE CHM_INLINE FFT(complex) FFT(turned)(FFT(complex) z, int32_t re, int32_t im)
{
    z = FFT(times)(z, FFT(spread)((chm_complex){re, im}));
    return FFT(plus)(z, z);
}

FFT_CODE CHM_INLINE FFT(complex) FFT(halved)(FFT(complex) z)
{
    return (FFT(complex)){FFT(half)(z.re), FFT(half)(z.im)};
}

FFT_CODE CHM_INLINE void FFT(mix_three)(FFT(complex) z[3])
{
    enum {
        SINE = 1859775393
    }; /* of a third of a turn, in Q31 */
    FFT(complex) sum = FFT(plus)(z[1], z[2]), middle = FFT(minus)(z[0], FFT(halved)(sum));
    FFT(complex) side = FFT(turned)(FFT(minus)(z[1], z[2]), 0, -SINE);
    z[0] = FFT(plus)(z[0], sum);
    z[1] = FFT(plus)(middle, side);
    z[2] = FFT(minus)(middle, side);
}

/* The cosines are -1/4 plus and minus the root of 5/16. One product gives both sums of sines. */
FFT_CODE CHM_INLINE void FFT(mix_five)(FFT(complex) z[5])
{
    enum {
        ROOT = 1200479854,
        SINE_1 = 2042378317,
        SINE_2 = 1262259218
    }; /* of fifths of a turn */
    FFT(complex) outer = FFT(plus)(z[1], z[4]), inner = FFT(plus)(z[2], z[3]);
    FFT(complex) sum = FFT(plus)(outer, inner);
    FFT(complex) middle = FFT(minus)(z[0], FFT(halved)(FFT(halved)(sum)));
    FFT(complex) gap = FFT(turned)(FFT(minus)(outer, inner), ROOT, 0);
    outer = FFT(minus)(z[4], z[1]);
    inner = FFT(minus)(z[3], z[2]);
    FFT(complex) re = FFT(turned)((FFT(complex)){outer.im, inner.im}, -SINE_1, SINE_2);
    FFT(complex) im = FFT(turned)((FFT(complex)){outer.re, inner.re}, SINE_1, -SINE_2);
    FFT(complex) first = {re.re, im.re}, second = {re.im, im.im};
    z[0] = FFT(plus)(z[0], sum);
    z[1] = FFT(plus)(FFT(plus)(middle, gap), first);
    z[4] = FFT(minus)(FFT(plus)(middle, gap), first);
    z[2] = FFT(minus)(FFT(minus)(middle, gap), second);
    z[3] = FFT(plus)(FFT(minus)(middle, gap), second);
}

FFT_CODE CHM_INLINE void FFT(run_radix)(const chm_fft_pass *pass, size_t radix)
{
    size_t part = FFT_SLOT * pass->quarter;
    const chm_complex *w = pass->twiddles;
    int32_t *at = pass->to;
    for (size_t left = pass->blocks; left; left--, w += radix - 1, at += (radix - 1) * part) {
        for (const int32_t *end = at + part; at < end; at += FFT_SLOT) {
            FFT(complex) z[5];
            z[0] = FFT(halved)(FFT(load)(at));
#pragma GCC unroll 4
            for (size_t k = 1; k < radix; k++)
                z[k] = FFT(times)(FFT(load)(at + k * part), FFT(spread)(w[k - 1]));
            if (radix == 5) {
                FFT(mix_five)(z);
            } else if (radix == 3) {
                FFT(mix_three)(z);
            } else {
                z[2] = z[0];
                z[0] = FFT(plus)(z[2], z[1]);
                z[1] = FFT(minus)(z[2], z[1]);
            }
#pragma GCC unroll 5
            for (size_t k = 0; k < radix; k++)
                FFT(store)(at + k * part, z[k]);
        }
    }
}

FFT_CODE static void FFT(run_other_pass)(const chm_fft_pass *pass)
{
    if (pass->parts == 5)
        FFT(run_radix)(pass, 5);
    else if (pass->parts == 3)
        FFT(run_radix)(pass, 3);
    else
        FFT(run_radix)(pass, 2);
}

FFT_CODE static void FFT(find_powers)(int32_t *data, const chm_bin_pair *pairs,
                                      const chm_spectrum_params *p)
{
    uint32_t last = p->points, mirrored = p->mirrored;
    for (uint32_t left = p->pairs; left; left--, pairs++) {
        if (pairs->slot > last || pairs->mirror > last)
            continue;
        int32_t *slot = data + FFT_SLOT * pairs->slot, *mirror = data + FFT_SLOT * pairs->mirror;
        FFT(complex) a = FFT(load)(slot), b = FFT(load)(mirror), sum = FFT(plus)(a, b);
        FFT(complex) even = {FFT(half)(sum.re), FFT(half)(FFT(subtract)(a.im, b.im))};
        FFT(complex)
        odd = FFT(times)((FFT(complex)){sum.im, FFT(subtract)(b.re, a.re)},
                         FFT(spread)(pairs->twiddle));
        if (mirrored)
            FFT(store)(mirror, FFT(power_of)(FFT(minus)(even, odd)));
        FFT(store)(slot, FFT(power_of)(FFT(plus)(even, odd)));
    }
}

#undef FFT
#undef FFT_CODE
#undef FFT_SLOT
#undef FFT_WIDTH
