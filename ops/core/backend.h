/* The instruction sets that this build has kernels for. Each kernel file is empty unless its
 * set's macro is 1, so every source compiles for every target with no special flags. */
#ifndef CHM_BACKEND_H
#define CHM_BACKEND_H

#include <stdbool.h>

#include "ops/core/mingw.h"

#if defined(__BIG_ENDIAN__) || defined(__ARM_BIG_ENDIAN) ||                                        \
    (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#error "chimera needs a little-endian processor, because it reads blobs in place"
#endif

/* Kernels need GNU C, a compiler that has their intrinsics, and leave to use the vector registers,
 * which -mgeneral-regs-only takes away. Any other build has portable C. */
#if !defined(__GNUC__)
#define CHM_GCC_FROM(version) 0
#elif defined(__clang__)
#define CHM_GCC_FROM(version) 1
#else
#define CHM_GCC_FROM(version) (__GNUC__ >= (version))
#endif

#if defined(__x86_64__) && defined(__SSE2__) && CHM_GCC_FROM(9)
#define CHM_X86 1
#if __has_include(<avxvnniintrin.h>)
#define CHM_X86_AVX_VNNI 1
#else
#define CHM_X86_AVX_VNNI 0
#endif
#else
#define CHM_X86 0
#define CHM_X86_AVX_VNNI 0
#endif

#if defined(__aarch64__) && defined(__ARM_NEON) && defined(__GNUC__)
#define CHM_ARM64 1
#else
#define CHM_ARM64 0
#endif

#if defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32) && CHM_GCC_FROM(10)
#define CHM_ARM_DSP 1
#else
#define CHM_ARM_DSP 0
#endif

#if defined(__ARM_FEATURE_MVE) && CHM_ARM_DSP
#define CHM_ARM_MVE 1
#else
#define CHM_ARM_MVE 0
#endif

/* The whole V extension, with the intrinsics of clang 17 and gcc 14 or later. */
#if defined(__riscv_v) && defined(__riscv_v_intrinsic) && defined(__GNUC__)
#define CHM_RISCV_V (__riscv_v_intrinsic >= 12000)
#else
#define CHM_RISCV_V 0
#endif

/* The kernels that NEON and Helium share, and the one of the two that this build can have. */
#define CHM_ARM128 (CHM_ARM64 || CHM_ARM_MVE)
#define CHM_ARM128_BACKEND (CHM_ARM64 ? CHM_NEON : CHM_HELIUM)

/* A processor that runs an operating system, where an op may take tens of kilobytes of stack. */
#define CHM_HOST (CHM_X86 || CHM_ARM64 || CHM_RISCV_V)

/* Within a family of processors, later is better. */
typedef enum chm_backend {
    CHM_PORTABLE,
    CHM_AVX2,
    CHM_AVX_VNNI, /* AVX2 with 256-bit dot products */
    CHM_AVX512,   /* F, BW, DQ, VL and VNNI */
    CHM_NEON,
    CHM_NEON_DOT,
    CHM_DSP,
    CHM_HELIUM,
    CHM_RVV,
    CHM_BACKENDS
} chm_backend;

const char *chm_backend_name(chm_backend backend);

/* The back end whose kernels this one inherits. Every line ends in CHM_PORTABLE. */
chm_backend chm_backend_parent(chm_backend backend);

/* A row in a family's variants.h. The last of a list is that of CHM_PORTABLE. */
typedef struct chm_variant {
    chm_backend backend;
    const void *kernels;
} chm_variant;

/* The back end's own kernels, or else its nearest ancestor's. */
const void *chm_find_variant(const chm_variant *variants, chm_backend backend);

/* Bit b is set if this build has back end b and the processor runs it. */
unsigned chm_available_backends(void);

#endif
