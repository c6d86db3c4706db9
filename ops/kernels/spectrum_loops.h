/* The window, pass and power kernels of every instruction set, written once for any number of
 * lanes. A kernel file first defines `vector`, its WIDTH in words, and KERNEL, the attributes of
 * its functions; then it includes this, and defines the steps declared here. */
#ifndef CHM_SPECTRUM_LOOPS_H
#define CHM_SPECTRUM_LOOPS_H

#include "ops/kernels/spectrum_kernels.h"

#define HELPER KERNEL CHM_INLINE

static const size_t SLOT = 2 * (size_t)WIDTH;

/* One slot of each frame. */
typedef struct lanes {
    vector re;
    vector im;
} lanes;

/* ---- Steps that each instruction set defines. Sums wrap. ---- */

HELPER vector load_vector(const int32_t *from);
HELPER void store_vector(int32_t *to, vector x);
HELPER vector repeated(int32_t x);
HELPER vector add(vector a, vector b);
HELPER vector subtract(vector a, vector b);
HELPER vector half(vector x);
/* WIDTH of chm_spectrum_sample, in a row. */
HELPER vector load_samples(const void *x, uint32_t type, size_t first);
HELPER void transpose(vector rows[WIDTH]);
HELPER lanes times(lanes z, lanes twiddle);
/* The low words, then the high words. */
HELPER lanes power_of(lanes z);

/* ---- What is built on them ---- */

HELPER lanes load(const int32_t *slot)
{
    return (lanes){load_vector(slot), load_vector(slot + WIDTH)};
}

HELPER void store(int32_t *slot, lanes z)
{
    store_vector(slot, z.re);
    store_vector(slot + WIDTH, z.im);
}

HELPER lanes spread(chm_complex w)
{
    return (lanes){repeated(w.re), repeated(w.im)};
}

HELPER lanes plus(lanes a, lanes b)
{
    return (lanes){add(a.re, b.re), add(a.im, b.im)};
}

HELPER lanes minus(lanes a, lanes b)
{
    return (lanes){subtract(a.re, b.re), subtract(a.im, b.im)};
}

/* A tap is the real part of a product with a twiddle. */
KERNEL static void apply_window(int32_t *data, const void *x, uint32_t type, const uint32_t *starts,
                                const chm_tap *window, uint32_t taps)
{
    for (size_t f = 0; f < WIDTH; f++)
        data[f] = chm_spectrum_sample(x, type, starts[f] - 1);
    vector before = load_vector(data);
    for (size_t first = 0; first < taps; first += WIDTH) {
        vector rows[WIDTH];
        for (size_t f = 0; f < WIDTH; f++)
            rows[f] = load_samples(x, type, starts[f] + first);
        transpose(rows);
        for (size_t i = 0; i < WIDTH; i++) {
            lanes tap = spread((chm_complex){window[first + i].now, window[first + i].before});
            store_vector(data + (first + i) * WIDTH, times((lanes){rows[i], before}, tap).re);
            before = rows[i];
        }
    }
}

KERNEL static void run_pass(const chm_fft_pass *pass)
{
    const lanes zero = spread((chm_complex){0, 0});
    size_t quarter = SLOT * pass->quarter, parts = pass->parts;
    const chm_complex *w = pass->twiddles;
    const int32_t *from = pass->from;
    int32_t *to = pass->to;
    for (size_t left = pass->blocks; left; left--, w += 3, from += 3 * quarter, to += 3 * quarter) {
        lanes w1 = spread(w[0]), w2 = spread(w[1]), w3 = spread(w[2]);
        for (const int32_t *end = from + quarter; from < end; from += SLOT, to += SLOT) {
            lanes a = {half(load(from).re), half(load(from).im)};
            lanes b = times(load(from + quarter), w1);
            lanes c = parts > 2 ? times(load(from + 2 * quarter), w2) : zero;
            lanes d = parts > 3 ? times(load(from + 3 * quarter), w3) : zero;
            lanes turned = {subtract(b.im, d.im), subtract(d.re, b.re)};
            store(to, plus(plus(a, c), plus(b, d)));
            store(to + quarter, plus(minus(a, c), turned));
            store(to + 2 * quarter, minus(plus(a, c), plus(b, d)));
            store(to + 3 * quarter, minus(minus(a, c), turned));
        }
    }
}

KERNEL static void find_powers(int32_t *data, const chm_bin_pair *pairs,
                               const chm_spectrum_params *p)
{
    uint32_t last = p->points, mirrored = p->mirrored;
    for (uint32_t left = p->pairs; left; left--, pairs++) {
        if (pairs->slot > last || pairs->mirror > last)
            continue;
        int32_t *slot = data + SLOT * pairs->slot, *mirror = data + SLOT * pairs->mirror;
        lanes a = load(slot), b = load(mirror), sum = plus(a, b);
        lanes even = {half(sum.re), half(subtract(a.im, b.im))};
        lanes odd = times((lanes){sum.im, subtract(b.re, a.re)}, spread(pairs->twiddle));
        if (mirrored)
            store(mirror, power_of(minus(even, odd)));
        store(slot, power_of(plus(even, odd)));
    }
}

#endif
