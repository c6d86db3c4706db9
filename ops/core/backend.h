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

/* Older compilers come with assemblers that lack the int8 matrix instructions. */
#if CHM_ARM64 && (__GNUC__ >= 10 || (defined(__clang__) && __clang_major__ >= 13))
#define CHM_ARM64_I8MM 1
#else
#define CHM_ARM64_I8MM 0
#endif

/* NEON on 32-bit Linux, where a processor may lack it. Only gcc can use it without -mfpu=neon. */
#if defined(__arm__) && defined(__linux__) && __STDC_HOSTED__ && __ARM_ARCH_PROFILE == 'A' &&      \
    CHM_GCC_FROM(10) && (defined(__ARM_NEON) || (defined(__ARM_FP) && !defined(__clang__)))
#define CHM_ARM32 1
#else
#define CHM_ARM32 0
#endif

#if CHM_ARM64 || CHM_ARM32
#define CHM_ARM_NEON 1
#else
#define CHM_ARM_NEON 0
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

/* The whole V extension, with the intrinsics of clang 17 or later. Those of gcc are untried. */
#if defined(__riscv_v) && defined(__riscv_v_intrinsic) && defined(__GNUC__) && defined(__clang__)
#define CHM_RISCV_V (__riscv_v_intrinsic >= 12000)
#else
#define CHM_RISCV_V 0
#endif

/* Cores with one multiplier and no vectors. RV32E has too few registers for their kernels. */
#if defined(__riscv_mul) && __riscv_xlen == 32 && !defined(__riscv_32e) && !CHM_RISCV_V &&         \
    CHM_GCC_FROM(8)
#define CHM_RV32 1
#else
#define CHM_RV32 0
#endif

#if defined(__thumb__) && !defined(__thumb2__) && __ARM_ARCH_PROFILE == 'M' && CHM_GCC_FROM(8)
#define CHM_THUMB1 1
#else
#define CHM_THUMB1 0
#endif

#define CHM_ANY_SCALAR (CHM_RV32 || CHM_THUMB1)

/* The kernels that NEON and Helium share, and the one of the two that this build can have. */
#define CHM_ARM128 (CHM_ARM_NEON || CHM_ARM_MVE)
#define CHM_ARM128_BACKEND (CHM_ARM_NEON ? CHM_NEON : CHM_HELIUM)

/* All code that uses those vectors stands between these two, which allow NEON there if the flags do
 * not. The unit they name must include the flags' own, or gcc would not inline other helpers. */
#if !CHM_ARM32 || defined(__ARM_NEON)
#define CHM_ARM128_BEGIN
#define CHM_ARM128_END
#else
#if __ARM_ARCH >= 8
#define CHM_ARM128_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"fpu=neon-fp-armv8\")")
#elif __ARM_FP & 2
#define CHM_ARM128_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"fpu=neon-vfpv4\")")
#else
#define CHM_ARM128_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"fpu=neon\")")
#endif
#define CHM_ARM128_END _Pragma("GCC pop_options")
#endif

/* A processor that runs an operating system, where an op may take tens of kilobytes of stack. */
#if CHM_X86 || CHM_ARM_NEON || CHM_RISCV_V
#define CHM_HOST 1
#else
#define CHM_HOST 0
#endif

/* Within a family of processors, later is better. */
typedef enum chm_backend {
    CHM_PORTABLE,
    CHM_SCALAR,
    CHM_AVX2,
    CHM_AVX_VNNI, /* AVX2 with 256-bit dot products */
    CHM_AVX512,   /* F, BW, CD, DQ, VL and VNNI */
    CHM_DSP,
    CHM_HELIUM,
    CHM_NEON,
    CHM_NEON_DOT,
    CHM_NEON_I8MM,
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

/* For x86 only. Whether a core with AVX-512 has just two pipes for it, as Intel's do, so that sums
 * and shifts take turns with products. AMD's have four, of which two multiply. */
bool chm_has_two_pipes(void);

#endif
