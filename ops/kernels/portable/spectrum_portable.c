/* One frame at a time. */
#include <stdint.h>

typedef int32_t fft_vector_portable;
enum {
    FRAMES_PORTABLE = 1
};

#define FFT(name) fft_##name##_portable
#define FFT_WIDTH FRAMES_PORTABLE
#define FFT_CODE
#include "ops/spectrum/spectrum_loops.h"

CHM_INLINE fft_vector_portable fft_load_vector_portable(const int32_t *from)
{
    return *from;
}

CHM_INLINE void fft_store_vector_portable(int32_t *to, fft_vector_portable x)
{
    *to = x;
}

CHM_INLINE fft_vector_portable fft_repeated_portable(int32_t x)
{
    return x;
}

CHM_INLINE fft_vector_portable fft_add_portable(fft_vector_portable a, fft_vector_portable b)
{
    return chm_wrap_add(a, b);
}

CHM_INLINE fft_vector_portable fft_subtract_portable(fft_vector_portable a, fft_vector_portable b)
{
    return chm_wrap_subtract(a, b);
}

CHM_INLINE fft_vector_portable fft_half_portable(fft_vector_portable x)
{
    return x >> 1;
}

CHM_INLINE fft_vector_portable fft_load_samples_portable(const void *x, uint32_t type, size_t first)
{
    return chm_spectrum_sample(x, type, first);
}

CHM_INLINE void fft_transpose_portable(fft_vector_portable rows[FRAMES_PORTABLE])
{
    (void)rows;
}

CHM_INLINE fft_complex_portable fft_times_portable(fft_complex_portable z,
                                                   fft_complex_portable twiddle)
{
    return (fft_complex_portable){
        fft_subtract_portable(chm_high_product(z.re, twiddle.re),
                              chm_high_product(z.im, twiddle.im)),
        fft_add_portable(chm_high_product(z.re, twiddle.im), chm_high_product(z.im, twiddle.re))};
}

CHM_INLINE fft_complex_portable fft_power_of_portable(fft_complex_portable z)
{
    uint64_t power =
        (uint64_t)chm_long_product(z.re, z.re) + (uint64_t)chm_long_product(z.im, z.im);
    return (fft_complex_portable){(int32_t)(uint32_t)power, (int32_t)(uint32_t)(power >> 32)};
}

static void fft_filter_portable(uint64_t *energies, const int32_t *data,
                                const chm_filter_term *terms, uint32_t count, uint32_t last_slot)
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

const chm_radix_kernels chm_radix_portable = {FRAMES_PORTABLE, fft_run_other_pass_portable};

const chm_spectrum_kernels chm_spectrum_portable = {1,
                                                    fft_apply_window_portable,
                                                    fft_run_pass_portable,
                                                    fft_find_powers_portable,
                                                    fft_filter_portable,
                                                    NULL};
