/* Prints one core's peak rate of exact int8 multiply-accumulates, in GMAC/s, for each instruction
 * set that it has. The loops touch no memory. */
#include "ops/core/backend.h"

#include <stdio.h>
#include <time.h>

#if CHM_X86

#include <immintrin.h>

enum {
    SUMS = 12, /* enough independent chains to hide the latency */
    STEPS = 20000,
    TRIALS = 500,
};

/* Makes the compiler forget what it knows of a vector, at no cost. */
#define FORGET(vector) __asm__ volatile("" : "+x"(vector))

/* vpmaddubsw saturates, so the product that is exact for any data is that of 16-bit values. */
__attribute__((target("avx2"))) static void avx2(void)
{
    __m256i sums[SUMS] = {0};
    __m256i operand = _mm256_set1_epi16(3);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++) {
            FORGET(operand);
            sums[i] = _mm256_add_epi32(sums[i], _mm256_madd_epi16(operand, operand));
            FORGET(sums[i]);
        }
    }
}

/* In assembly, since compilers surround these intrinsics with needless moves. */
__attribute__((target("avx2"))) static void avx_vnni(void)
{
    __m256i sums[SUMS] = {0};
    __m256i operand = _mm256_set1_epi8(3);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++)
            __asm__ volatile("%{vex%} vpdpbusd %1, %1, %0" : "+x"(sums[i]) : "x"(operand));
    }
}

__attribute__((target("avx512f"))) static void avx512(void)
{
    __m512i sums[SUMS] = {0};
    __m512i operand = _mm512_set1_epi8(3);
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < SUMS; i++)
            __asm__ volatile("vpdpbusd %1, %1, %0" : "+x"(sums[i]) : "x"(operand));
    }
}

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void report(chm_backend backend, void (*loop)(void), int macs_per_product)
{
    if (!(chm_available_backends() >> backend & 1))
        return;
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = nanoseconds();
        loop();
        double rate = (double)STEPS * SUMS * macs_per_product / (nanoseconds() - start);
        best = rate > best ? rate : best;
    }
    printf("%s %.1f\n", chm_backend_name(backend), best);
}

#endif

int main(void)
{
#if CHM_X86
    report(CHM_AVX2, avx2, 16);
    report(CHM_AVX_VNNI, avx_vnni, 32);
    report(CHM_AVX512, avx512, 64);
#endif
    return 0;
}
