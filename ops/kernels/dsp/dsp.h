/* Arm's DSP instructions, which work on the two halves or four bytes of a word. LDR and STR take
 * any address, but LDRD and LDM fault unless it is a multiple of 4. */
#ifndef CHM_DSP_H
#define CHM_DSP_H

#include "ops/core/assembly.h"
#include "ops/core/op.h"

#if CHM_ARM_DSP
#include <arm_acle.h>

CHM_INLINE int32_t chm_dsp_load(const void *from)
{
    int32_t word;
    chm_memcpy(&word, from, sizeof word);
    return word;
}

CHM_INLINE void chm_dsp_store(void *to, int32_t word)
{
    chm_memcpy(to, &word, sizeof word);
}

/* Bytes 0 and 2, as signed halves. */
CHM_INLINE int32_t chm_dsp_even(int32_t bytes)
{
    return __sxtb16(bytes);
}

/* Bytes 1 and 3. GCC does not fold the rotation into the intrinsic. */
CHM_INLINE int32_t chm_dsp_odd(int32_t bytes)
{
    int32_t halves;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(bytes));
    return halves;
}

/* These three work on four signed bytes. */
CHM_INLINE int32_t chm_dsp_larger_bytes(int32_t a, int32_t b)
{
    __asm__("ssub8 %0, %1, %2\n sel %0, %1, %2" : "=&r"(a) : "r"(a), "r"(b) : "cc");
    return a;
}

CHM_INLINE int32_t chm_dsp_smaller_bytes(int32_t a, int32_t b)
{
    __asm__("ssub8 %0, %1, %2\n sel %0, %2, %1" : "=&r"(a) : "r"(a), "r"(b) : "cc");
    return a;
}

CHM_INLINE int32_t chm_dsp_clamp_bytes(int32_t bytes, int32_t low, int32_t high)
{
    return chm_dsp_smaller_bytes(chm_dsp_larger_bytes(bytes, low), high);
}

CHM_INLINE int32_t chm_dsp_repeat_byte(int32_t byte)
{
    return (int32_t)((uint8_t)byte * 0x01010101U);
}

/* Takes bytes that are saturated on to narrower limits. */
void chm_dsp_clamp(int8_t *bytes, size_t count, int8_t low, int8_t high);
#endif

#endif
