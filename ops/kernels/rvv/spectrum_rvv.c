/* Four frames at a time, which is what a blob's scratch holds. The shared loops keep vectors in
 * structs, as those of the intrinsics cannot be, so these are GNU C's. */
#include "ops/core/backend.h"

#if CHM_RISCV_V
#include "ops/kernels/rvv/rvv.h"

enum {
    FRAMES_RVV = 4
};
typedef int32_t fft_vector_rvv __attribute__((vector_size(4 * FRAMES_RVV), aligned(4), may_alias));
typedef uint32_t rvv_unsigned __attribute__((vector_size(4 * FRAMES_RVV)));
typedef int16_t rvv_samples __attribute__((vector_size(2 * FRAMES_RVV), aligned(2), may_alias));
typedef int64_t rvv_products __attribute__((vector_size(8 * FRAMES_RVV)));
typedef uint64_t rvv_energies __attribute__((vector_size(8 * FRAMES_RVV)));

#define FFT(name) fft_##name##_rvv
#define FFT_WIDTH FRAMES_RVV
#define FFT_CODE
#include "ops/spectrum/spectrum_loops.h"

CHM_INLINE fft_vector_rvv fft_load_vector_rvv(const int32_t *from)
{
    return *(const fft_vector_rvv *)from;
}

CHM_INLINE void fft_store_vector_rvv(int32_t *to, fft_vector_rvv x)
{
    *(fft_vector_rvv *)to = x;
}

CHM_INLINE fft_vector_rvv fft_repeated_rvv(int32_t x)
{
    return (fft_vector_rvv){x, x, x, x};
}

CHM_INLINE fft_vector_rvv fft_add_rvv(fft_vector_rvv a, fft_vector_rvv b)
{
    return (fft_vector_rvv)((rvv_unsigned)a + (rvv_unsigned)b);
}

CHM_INLINE fft_vector_rvv fft_subtract_rvv(fft_vector_rvv a, fft_vector_rvv b)
{
    return (fft_vector_rvv)((rvv_unsigned)a - (rvv_unsigned)b);
}

CHM_INLINE fft_vector_rvv fft_half_rvv(fft_vector_rvv x)
{
    return x >> 1;
}

CHM_INLINE fft_vector_rvv fft_load_samples_rvv(const void *x, uint32_t type, size_t first)
{
    if (type != CHIMERA_INT16)
        return fft_load_vector_rvv((const int32_t *)x + first);
    rvv_samples samples = *(const rvv_samples *)((const int16_t *)x + first);
    return __builtin_convertvector(samples, fft_vector_rvv) * 65536;
}

/* Through memory, since a strided store costs less than shuffles. */
CHM_INLINE void fft_transpose_rvv(fft_vector_rvv rows[FRAMES_RVV])
{
    int32_t turned[FRAMES_RVV * FRAMES_RVV];
    for (size_t i = 0; i < FRAMES_RVV; i++)
        __riscv_vsse32(turned + i, sizeof *rows,
                       __riscv_vle32_v_i32m1((const int32_t *)&rows[i], FRAMES_RVV), FRAMES_RVV);
    for (size_t i = 0; i < FRAMES_RVV; i++)
        rows[i] = fft_load_vector_rvv(turned + i * FRAMES_RVV);
}

CHM_INLINE fft_vector_rvv rvv_high_product(fft_vector_rvv a, fft_vector_rvv b)
{
    rvv_products product =
        __builtin_convertvector(a, rvv_products) * __builtin_convertvector(b, rvv_products);
    return __builtin_convertvector(product >> 32, fft_vector_rvv);
}

CHM_INLINE fft_complex_rvv fft_times_rvv(fft_complex_rvv z, fft_complex_rvv twiddle)
{
    return (fft_complex_rvv){
        fft_subtract_rvv(rvv_high_product(z.re, twiddle.re), rvv_high_product(z.im, twiddle.im)),
        fft_add_rvv(rvv_high_product(z.re, twiddle.im), rvv_high_product(z.im, twiddle.re))};
}

CHM_INLINE fft_complex_rvv fft_power_of_rvv(fft_complex_rvv z)
{
    rvv_products re = __builtin_convertvector(z.re, rvv_products);
    rvv_products im = __builtin_convertvector(z.im, rvv_products);
    rvv_energies power = (rvv_energies)(re * re) + (rvv_energies)(im * im);
    return (fft_complex_rvv){__builtin_convertvector(power, fft_vector_rvv),
                             __builtin_convertvector(power >> 32, fft_vector_rvv)};
}

static void fft_filter_rvv(uint64_t *energies, const int32_t *data, const chm_filter_term *terms,
                           uint32_t count, uint32_t last_slot)
{
    const size_t vl = FRAMES_RVV;
    vuint64m2_t low = __riscv_vmv_v_x_u64m2(0, vl), high = low;
    for (const chm_filter_term *end = terms + count; terms < end; terms++) {
        if (terms->slot > last_slot)
            continue;
        const uint32_t *power = (const uint32_t *)data + 2 * vl * terms->slot;
        low = __riscv_vwmaccu(low, terms->weight, __riscv_vle32_v_u32m1(power, vl), vl);
        high = __riscv_vwmaccu(high, terms->weight, __riscv_vle32_v_u32m1(power + vl, vl), vl);
    }
    __riscv_vse64(energies, __riscv_vadd(high, __riscv_vsrl(low, 32, vl), vl), vl);
}

const chm_radix_kernels chm_radix_rvv = {FRAMES_RVV, fft_run_other_pass_rvv};

const chm_spectrum_kernels chm_spectrum_rvv = {
    .width = FRAMES_RVV,
    .window = fft_apply_window_rvv,
    .pass = fft_run_pass_rvv,
    .power = fft_find_powers_rvv,
    .filter = fft_filter_rvv,
};
#endif
