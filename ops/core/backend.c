#include "ops/core/backend.h"

#include <stdint.h>

#if CHM_X86
#include <cpuid.h>
#elif CHM_ARM32
#include <sys/auxv.h>
#define CHM_HWCAP_NEON (1UL << 12)
#elif CHM_ARM64 && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>
#define CHM_HWCAP_DOT (1UL << 20) /* HWCAP_ASIMDDP, which not every C library defines */
#define CHM_HWCAP2_I8MM (1UL << 13)
#endif

/* A processor that runs a back end also runs its parent. */
static const struct {
    char name[12];
    uint8_t parent;
} backend_rows[CHM_BACKENDS] = {
    [CHM_PORTABLE] = {"portable", CHM_PORTABLE},
    [CHM_SCALAR] = {"scalar", CHM_PORTABLE},
    [CHM_AVX2] = {"avx2", CHM_PORTABLE},
    [CHM_AVX_VNNI] = {"avx-vnni", CHM_AVX2},
    [CHM_AVX512] = {"avx512-vnni", CHM_AVX2},
    [CHM_NEON] = {"neon", CHM_ARM32 ? CHM_DSP : CHM_PORTABLE},
    [CHM_NEON_DOT] = {"neon-dot", CHM_NEON},
    [CHM_NEON_I8MM] = {"neon-i8mm", CHM_NEON_DOT},
    [CHM_DSP] = {"dsp", CHM_PORTABLE},
    [CHM_HELIUM] = {"helium", CHM_DSP},
    [CHM_RVV] = {"rvv", CHM_PORTABLE},
};

const char *chm_backend_name(chm_backend backend)
{
    return backend_rows[backend].name;
}

chm_backend chm_backend_parent(chm_backend backend)
{
    return (chm_backend)backend_rows[backend].parent;
}

const void *chm_find_variant(const chm_variant *variants, chm_backend backend)
{
    const chm_variant *row = variants;
    while (row->backend != backend) {
        if (row++->backend == CHM_PORTABLE) {
            row = variants;
            backend = chm_backend_parent(backend);
        }
    }
    return row->kernels;
}

#if CHM_X86

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

/* The register sets that the operating system saves on a task switch. */
static unsigned saved_registers(void)
{
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

bool chm_has_two_pipes(void)
{
    unsigned a, b, c, d;
    __cpuid(0, a, b, c, d);
    return b == signature_INTEL_ebx;
}

static unsigned vector_backends(void)
{
    enum {
        SAVES_YMM = 0x06,
        SAVES_ZMM = 0xE6,
        AVX_VNNI = 1 << 4
    };
    unsigned a, b, c, d;
    __cpuid(0, a, b, c, d);
    if (a < 7)
        return 0;
    __cpuid(1, a, b, c, d);
    if (!has_all(c, bit_OSXSAVE | bit_AVX) || !has_all(saved_registers(), SAVES_YMM))
        return 0;
    __cpuid_count(7, 0, a, b, c, d);
    if (!has_all(b, bit_AVX2))
        return 0;
    unsigned found = 1U << CHM_AVX2;
    if (has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) &&
        has_all(c, bit_AVX512VNNI) && has_all(saved_registers(), SAVES_ZMM))
        found |= 1U << CHM_AVX512;
    if (a == 0 || !CHM_X86_AVX_VNNI)
        return found;
    __cpuid_count(7, 1, a, b, c, d);
    return has_all(a, AVX_VNNI) ? found | 1U << CHM_AVX_VNNI : found;
}

#elif CHM_ARM64

static unsigned vector_backends(void)
{
#if defined(__ARM_FEATURE_DOTPROD)
    bool dot = true;
#elif defined(CHM_HWCAP_DOT)
    bool dot = getauxval(AT_HWCAP) & CHM_HWCAP_DOT;
#else
    bool dot = false;
#endif
#if defined(__ARM_FEATURE_MATMUL_INT8)
    bool i8mm = true;
#elif defined(CHM_HWCAP2_I8MM) && defined(AT_HWCAP2)
    bool i8mm = getauxval(AT_HWCAP2) & CHM_HWCAP2_I8MM;
#else
    bool i8mm = false;
#endif
    return 1U << CHM_NEON | (unsigned)dot << CHM_NEON_DOT |
           (unsigned)(CHM_ARM64_I8MM && dot && i8mm) << CHM_NEON_I8MM;
}

#elif CHM_ARM32

static unsigned vector_backends(void)
{
    bool neon = getauxval(AT_HWCAP) & CHM_HWCAP_NEON;
    return 1U << CHM_DSP | (unsigned)neon << CHM_NEON;
}

#else

static unsigned vector_backends(void)
{
    return CHM_ARM_DSP << CHM_DSP | CHM_ARM_MVE << CHM_HELIUM | CHM_RISCV_V << CHM_RVV;
}

#endif

unsigned chm_available_backends(void)
{
    return 1U << CHM_PORTABLE | CHM_ANY_SCALAR << CHM_SCALAR | vector_backends();
}
