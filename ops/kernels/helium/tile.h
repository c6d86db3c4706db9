/* The inner loop of Helium's matrix products: three rows by four columns.
 *
 * A dot product adds into an even scalar register, and there are only seven, so the tile takes two
 * passes of three rows by two columns. The second runs backwards, which puts the pointers back.
 * Loads alternate with products so that the two can overlap. */
#ifndef CHM_HELIUM_TILE_H
#define CHM_HELIUM_TILE_H

#include "ops/kernels/arm128/arm128.h"

enum {
    CHM_HELIUM_ROWS = 3,
    CHM_HELIUM_COLUMNS = 4,
    CHM_HELIUM_BYTES = 16 /* bytes of a row or column */
};

typedef struct chm_helium_tile {
    int32x4_t row[CHM_HELIUM_ROWS];
} chm_helium_tile;

/* clang-format off */
#define CHM_HELIUM_PASS(type, high_index, low_index, row_stride, first_column, second_column) \
    "vmov r0, r2, %q[start][" high_index "], %q[start][" low_index "]\n"                    \
    "vmov r4, r6, %q[start][" high_index "], %q[start][" low_index "]\n"                    \
    "vmov r8, r10, %q[start][" high_index "], %q[start][" low_index "]\n"                   \
    "dls lr, %[steps]\n"                                                                  \
    "1: vldrb.8 q0, [%[columns]" first_column "\n"                                        \
    "vldrb.8 q2, [%[a]" row_stride "\n"                                                     \
    "vmladava." type " r0, q0, q2\n"                                                      \
    "vldrb.8 q1, [%[columns]" second_column "\n"                                          \
    "vmladava." type " r2, q1, q2\n"                                                      \
    "vldrb.8 q2, [%[b]" row_stride "\n"                                                     \
    "vmladava." type " r4, q0, q2\n"                                                      \
    "vmladava." type " r6, q1, q2\n"                                                      \
    "vldrb.8 q2, [%[c]" row_stride "\n"                                                     \
    "vmladava." type " r8, q0, q2\n"                                                      \
    "vmladava." type " r10, q1, q2\n"                                                     \
    "le lr, 1b\n"                                                                         \
    "vmov %q[first][" high_index "], %q[first][" low_index "], r0, r2\n"                    \
    "vmov %q[second][" high_index "], %q[second][" low_index "], r4, r6\n"                  \
    "vmov %q[third][" high_index "], %q[third][" low_index "], r8, r10\n"

/* Defines a function that adds `start` to the products of rows a, b and c with columns that lie as
 * [steps][4][16 bytes]. There is at least one stride. gcc cannot find enough registers unless they
 * are named. */
#define CHM_HELIUM_PRODUCT(name, type)                                                            \
    CHM_INLINE chm_helium_tile name(int32x4_t start, const void *a, const void *b, const void *c, \
                                    const void *columns, size_t steps)                            \
    {                                                                                             \
        register const void *r1 __asm__("r1") = a, *r3 __asm__("r3") = b;                         \
        register const void *r5 __asm__("r5") = c, *r12 __asm__("r12") = columns;                 \
        register size_t r11 __asm__("r11") = steps;                                               \
        chm_helium_tile t;                                                                        \
        __asm__(CHM_HELIUM_PASS(type, "2", "0", "], #16", "], #64", ", #-32]")                    \
                "add %[columns], #16\n"                                                           \
                CHM_HELIUM_PASS(type, "3", "1", ", #-16]!", ", #-64]!", ", #32]")                 \
                "sub %[columns], #16"                                                             \
                : [first] "=&w"(t.row[0]), [second] "=&w"(t.row[1]), [third] "=&w"(t.row[2])      \
                : [start] "w"(start), [steps] "r"(r11), [a] "r"(r1), [b] "r"(r3), [c] "r"(r5),    \
                  [columns] "r"(r12)                                                              \
                : "r0", "r2", "r4", "r6", "r8", "r10", "lr", "q0", "q1", "q2", "memory");         \
        return t;                                                                                 \
    }

CHM_HELIUM_PRODUCT(chm_helium_product_s8, "s8")
CHM_HELIUM_PRODUCT(chm_helium_product_s16, "s16")
/* clang-format on */

#define CHM_HELIUM_LONE_PASS                                                                       \
    "vldrb.8 q0, [%[x]], #16\n"                                                                    \
    "vldrb.8 q1, [%[w]], #64\n"                                                                    \
    "vmladava.s8 r0, q0, q1\n"                                                                     \
    "vldrb.8 q2, [%[w], #-48]\n"                                                                   \
    "vmladava.s8 r8, q0, q2\n"                                                                     \
    "vldrb.8 q1, [%[w], #-32]\n"                                                                   \
    "vmladava.s8 r2, q0, q1\n"                                                                     \
    "vldrb.8 q2, [%[w], #-16]\n"                                                                   \
    "vmladava.s8 r10, q0, q2\n"

/* One pixel by four channels, four steps at a time and then the rest. */
CHM_INLINE int32x4_t chm_helium_lone_product(int32x4_t sums, const int8_t *x, const int8_t *w,
                                             size_t steps)
{
    __asm__("vmov r0, r2, %q[sums][2], %q[sums][0]\n"
            "vmov r8, r10, %q[sums][3], %q[sums][1]\n"
            "wls lr, %[fours], 2f\n"
            "1:" CHM_HELIUM_LONE_PASS CHM_HELIUM_LONE_PASS CHM_HELIUM_LONE_PASS CHM_HELIUM_LONE_PASS
            "le lr, 1b\n"
            "2: wls lr, %[rest], 4f\n"
            "3:" CHM_HELIUM_LONE_PASS "le lr, 3b\n"
            "4: vmov %q[sums][2], %q[sums][0], r0, r2\n"
            "vmov %q[sums][3], %q[sums][1], r8, r10"
            : [sums] "+w"(sums), [x] "+&r"(x), [w] "+&r"(w)
            : [fours] "r"(steps / 4), [rest] "r"(steps % 4)
            : "r0", "r2", "r8", "r10", "lr", "q0", "q1", "q2", "memory");
    return sums;
}

#endif
