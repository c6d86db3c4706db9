/* What was measured on the emulated boards. bench/firmware/fit.sh writes fitted.c. */
#ifndef CHM_FITTED_H
#define CHM_FITTED_H

#include "lib/compiler/target.h"

/* The instructions that one of a term's units takes, on each board. */
typedef struct chm_price {
    const char *term;
    float instructions[CHM_BOARDS];
} chm_price;

/* In the order of strcmp. */
extern const chm_price chm_prices[];
extern const size_t chm_price_count;

/* Code that is linked if the graph has any of these ops, with a bit for each op's number. Bit 0
 * is for the loader and dispatcher, which every graph links. */
typedef struct chm_code_part {
    uint64_t ops;
    uint32_t bytes[CHM_BOARDS];
} chm_code_part;

extern const chm_code_part chm_code_parts[];
extern const size_t chm_code_part_count;

/* The most that loading or running any probe took. */
extern const uint32_t chm_stack_bytes[CHM_BOARDS];

#endif
