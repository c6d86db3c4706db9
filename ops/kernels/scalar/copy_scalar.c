/* The C libraries of small cores often copy byte by byte, and a call costs more than a short run.
 */
#include "ops/kernels/scalar/scalar.h"

#if CHM_ANY_SCALAR
typedef struct __attribute__((may_alias)) four_words {
    uint32_t of[4];
} four_words;

CHM_INLINE void copy_run_scalar(uint8_t *to, const uint8_t *from, size_t bytes, size_t unit)
{
    if (unit == 1) {
        for (const uint8_t *end = from + (bytes & ~(size_t)3); from != end; from += 4, to += 4)
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                to[i] = from[i];
        if (bytes & 2) {
            *to++ = *from++;
            *to++ = *from++;
        }
        if (bytes & 1)
            *to = *from;
        return;
    }
    const uint8_t *end = from + bytes;
    do {
        if (unit == 4)
            *(chm_scalar_word *)to = chm_settled(*(const chm_scalar_word *)from);
        else
            *(four_words *)to = *(const four_words *)from;
        to += unit;
        from += unit;
    } while (from != end);
}

CHM_INLINE void copy_runs_by(const chm_runs *runs, size_t unit)
{
    const chm_runs r = *runs;
    for (size_t pixel = 0; pixel < r.pixels; pixel++) {
        uint8_t *to = r.to + pixel * r.to_pixel;
        const uint8_t *from = r.from + pixel * r.from_pixel;
        for (size_t left = r.rows; left; left--, to += r.to_row, from += r.from_row)
            copy_run_scalar(to, from, r.bytes, unit);
    }
}

void chm_copy_runs_scalar(const chm_runs *runs)
{
    uintptr_t places = (uintptr_t)runs->to | (uintptr_t)runs->from | runs->bytes | runs->to_row |
                       runs->to_pixel | runs->from_row | runs->from_pixel;
    if (places % 4 != 0 || !runs->bytes)
        copy_runs_by(runs, 1);
    else if (runs->bytes % sizeof(four_words) != 0)
        copy_runs_by(runs, 4);
    else
        copy_runs_by(runs, sizeof(four_words));
}
#endif
