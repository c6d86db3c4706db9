/* One frame at a time. */
#include <stdint.h>

#define KERNEL
typedef int32_t vector;
enum {
    WIDTH = 1
};
#include "ops/kernels/spectrum_loops.h"

HELPER vector load_vector(const int32_t *from)
{
    return *from;
}

HELPER void store_vector(int32_t *to, vector x)
{
    *to = x;
}

HELPER vector repeated(int32_t x)
{
    return x;
}

HELPER vector add(vector a, vector b)
{
    return chm_wrap_add(a, b);
}

HELPER vector subtract(vector a, vector b)
{
    return chm_wrap_subtract(a, b);
}

HELPER vector half(vector x)
{
    return x >> 1;
}

HELPER vector load_samples(const void *x, uint32_t type, size_t first)
{
    return chm_spectrum_sample(x, type, first);
}

HELPER void transpose(vector rows[WIDTH])
{
    (void)rows;
}

HELPER lanes times(lanes z, lanes twiddle)
{
    return (lanes){subtract(chm_high_product(z.re, twiddle.re), chm_high_product(z.im, twiddle.im)),
                   add(chm_high_product(z.re, twiddle.im), chm_high_product(z.im, twiddle.re))};
}

HELPER lanes power_of(lanes z)
{
    uint64_t power = (uint64_t)((int64_t)z.re * z.re) + (uint64_t)((int64_t)z.im * z.im);
    return (lanes){(int32_t)(uint32_t)power, (int32_t)(uint32_t)(power >> 32)};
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
