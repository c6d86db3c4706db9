#include "ops/tflite_fixed.h"

int32_t chm_tflite_reciprocal(uint32_t x)
{
    /* The divisor is in [1/2, 1) as Q0.31. Estimates are Q2.29, from 48/17 - 32/17 * divisor. */
    const int32_t divisor = (int32_t)((x << chm_tflite_headroom(x) | 0x80000000U) >> 1);
    int32_t estimate = 1515870810 + chm_times_q31(divisor, -1010580540);
    for (int i = 0; i < 3; i++) {
        const int32_t error = (1 << 29) - chm_times_q31(divisor, estimate);
        estimate += chm_shift_up(chm_times_q31(estimate, error), 2);
    }
    return chm_shift_up(estimate, 1);
}

chm_factor chm_tflite_inverse_root(int32_t x)
{
    if (x <= 1)
        return (chm_factor){INT32_MAX, 31};
    /* Bring x into [2^27, 2^29) by a power of four. */
    int32_t shift = 11;
    for (; x >= 1 << 29; x /= 4)
        shift++;
    for (; x < 1 << 27; x *= 4)
        shift--;
    /* In Q3.28: estimate = 3/2 * estimate - x/2 * estimate^3. */
    const int32_t half = chm_shift_away(x >> 1, 1);
    int32_t estimate = 1 << 28;
    for (int i = 0; i < 5; i++) {
        const int32_t cube =
            chm_shift_up(chm_times_q31(chm_times_q31(estimate, estimate), estimate), 6);
        estimate = chm_shift_up(chm_times_q31(3 << 27, estimate) - chm_times_q31(half, cube), 3);
    }
    const int32_t half_root_2 = 1518500250;
    estimate = chm_times_q31(estimate, half_root_2);
    if (shift < 0)
        return (chm_factor){(int32_t)((uint32_t)estimate << -shift), 31};
    return (chm_factor){estimate, 31 + (uint32_t)shift};
}
