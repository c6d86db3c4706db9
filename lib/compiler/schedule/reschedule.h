/* Fits a program into a smaller arena by changing the order of its work, and none of its results.
 */
#ifndef CHM_RESCHEDULE_H
#define CHM_RESCHEDULE_H

#include "lib/compiler/program/program.h"

/* Takes and returns a planned program: this one if it fits `max_arena`. Appends to `notes` what was
 * done. Fails, with the least arena that it found, if nothing fits. */
chm_program *chm_reschedule(chm_program *program, size_t max_arena, chm_texts *notes);

#endif
