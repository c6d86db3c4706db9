/* From a graph whose formats are settled to a planned program: in chunks, and within an arena. */
#ifndef CHM_ARRANGE_H
#define CHM_ARRANGE_H

#include "lib/compiler/compile.h"
#include "lib/compiler/program/program.h"

/* Appends to `notes` what was done. Fails, with the least arena that it found, if nothing fits. */
chm_program *chm_arrange(const chm_graph *graph, const chm_compile_options *options,
                         chm_texts *notes);

#endif
