#include "ops/kernels/spectrum_kernels.h"

static inline chm_complex load(const int32_t *slot)
{
    return (chm_complex){slot[0], slot[1]};
}

static inline void store(int32_t *slot, chm_complex z)
{
    slot[0] = z.re;
    slot[1] = z.im;
}

static inline chm_complex plus(chm_complex a, chm_complex b)
{
    return (chm_complex){chm_wrap_add(a.re, b.re), chm_wrap_add(a.im, b.im)};
}

static inline chm_complex minus(chm_complex a, chm_complex b)
{
    return (chm_complex){chm_wrap_subtract(a.re, b.re), chm_wrap_subtract(a.im, b.im)};
}

static inline chm_complex times(chm_complex z, chm_complex w)
{
    return (chm_complex){
        chm_wrap_subtract(chm_high_product(z.re, w.re), chm_high_product(z.im, w.im)),
        chm_wrap_add(chm_high_product(z.re, w.im), chm_high_product(z.im, w.re))};
}

static void apply_window(int32_t *data, const void *x, uint32_t type, const uint32_t *starts,
                         const chm_tap *window, uint32_t taps)
{
    size_t start = starts[0];
    int32_t before = chm_spectrum_sample(x, type, start - 1);
    for (size_t p = 0; p < taps; p++) {
        int32_t now = chm_spectrum_sample(x, type, start + p);
        data[p] = chm_windowed(now, before, window[p]);
        before = now;
    }
}

static void run_pass(const chm_fft_pass *pass)
{
    const chm_complex zero = {0, 0};
    size_t quarter = 2 * (size_t)pass->quarter, parts = pass->parts, blocks = pass->blocks;
    for (size_t block = 0; block < blocks; block++) {
        const chm_complex *w = pass->twiddles + 3 * block;
        const int32_t *from = pass->from + 4 * quarter * block;
        int32_t *to = pass->to + 4 * quarter * block;
        for (const int32_t *end = from + quarter; from < end; from += 2, to += 2) {
            chm_complex a = {from[0] >> 1, from[1] >> 1};
            chm_complex b = times(load(from + quarter), w[0]);
            chm_complex c = parts > 2 ? times(load(from + 2 * quarter), w[1]) : zero;
            chm_complex d = parts > 3 ? times(load(from + 3 * quarter), w[2]) : zero;
            chm_complex turned = {chm_wrap_subtract(b.im, d.im), chm_wrap_subtract(d.re, b.re)};
            store(to, plus(plus(a, c), plus(b, d)));
            store(to + quarter, plus(minus(a, c), turned));
            store(to + 2 * quarter, minus(plus(a, c), plus(b, d)));
            store(to + 3 * quarter, minus(minus(a, c), turned));
        }
    }
}

static inline void store_power(int32_t *slot, chm_complex z)
{
    uint64_t power = (uint64_t)((int64_t)z.re * z.re) + (uint64_t)((int64_t)z.im * z.im);
    slot[0] = (int32_t)(uint32_t)power;
    slot[1] = (int32_t)(uint32_t)(power >> 32);
}

static void find_powers(int32_t *data, const chm_bin_pair *pairs, const chm_spectrum_params *p)
{
    for (uint32_t i = 0; i < p->pairs; i++) {
        if (pairs[i].slot > p->points || pairs[i].mirror > p->points)
            continue;
        int32_t *slot = data + 2 * (size_t)pairs[i].slot;
        int32_t *mirror = data + 2 * (size_t)pairs[i].mirror;
        chm_complex sum = plus(load(slot), load(mirror));
        chm_complex even = {sum.re >> 1, chm_wrap_subtract(slot[1], mirror[1]) >> 1};
        chm_complex odd =
            times((chm_complex){sum.im, chm_wrap_subtract(mirror[0], slot[0])}, pairs[i].twiddle);
        if (p->mirrored)
            store_power(mirror, minus(even, odd));
        store_power(slot, plus(even, odd));
    }
}

static void filter(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                   uint32_t count, uint32_t last_slot)
{
    uint64_t low = 0, high = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (terms[i].slot > last_slot)
            continue;
        const int32_t *power = data + 2 * (size_t)terms[i].slot;
        low += (uint64_t)(uint32_t)power[0] * terms[i].weight;
        high += (uint64_t)(uint32_t)power[1] * terms[i].weight;
    }
    energies[0] = high + (low >> 32);
}

const chm_spectrum_kernels chm_spectrum_portable = {1,           apply_window, run_pass,
                                                    find_powers, filter,       NULL};
