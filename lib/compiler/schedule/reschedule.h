/* Fits a program into a smaller arena by changing the order of its work, and none of its results.
 */
#ifndef CHM_RESCHEDULE_H
#define CHM_RESCHEDULE_H

#include "lib/compiler/program/program.h"

typedef struct chm_least_arena {
    int64_t bytes;
    const char *peak; /* in words */
} chm_least_arena;

/* Takes and returns a planned program: this one if it fits `max_arena`. Its notes say what was
 * done. If nothing fits it returns NULL, and lowers `least` to the least arena that it found. */
chm_program *chm_reschedule(chm_program *program, size_t max_arena, chm_least_arena *least);

#endif
