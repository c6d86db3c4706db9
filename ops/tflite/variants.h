/* Which back ends have kernels of their own for this family. The others inherit. */
#ifndef CHM_TFLITE_VARIANTS_H
#define CHM_TFLITE_VARIANTS_H

#include "ops/tflite/tflite_binary_kernels.h"
#include "ops/tflite/tflite_lstm_kernels.h"

extern const chm_tflite_binary_kernels chm_tflite_binary_avx2, chm_tflite_binary_rvv;

static inline const chm_tflite_binary_kernels *chm_tflite_binary_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_tflite_binary_avx2},
#endif
#if CHM_RISCV_V
        {CHM_RVV, &chm_tflite_binary_rvv},
#endif
        {CHM_PORTABLE, &chm_tflite_binary_portable},
    };
    return chm_find_variant(variants, backend);
}

extern const chm_tflite_lstm_kernels chm_tflite_lstm_avx2, chm_tflite_lstm_dsp;

static inline const chm_tflite_lstm_kernels *chm_tflite_lstm_kernels_for(chm_backend backend)
{
    static const chm_variant variants[] = {
#if CHM_X86
        {CHM_AVX2, &chm_tflite_lstm_avx2},
#endif
#if CHM_ARM_DSP
        {CHM_DSP, &chm_tflite_lstm_dsp},
#endif
        {CHM_PORTABLE, &chm_tflite_lstm_portable},
    };
    return chm_find_variant(variants, backend);
}

#endif
