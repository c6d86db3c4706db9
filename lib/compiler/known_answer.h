/* The answer that chimera_self_test checks. */
#ifndef CHM_KNOWN_ANSWER_H
#define CHM_KNOWN_ANSWER_H

#include "lib/compiler/compile.h"
#include "lib/runtime/blob.h"

/* The value of a blob's last metadata entry until it is filled in, so that --max-blob counts its
 * bytes. NULL if the options want no answer. */
const char *chm_blank_answer(const chm_compile_options *options);

/* Fills in a verified blob's blank by running the portable kernels, or else takes it out. */
void chm_record_answer(chm_job *job, chm_header *blob, const chm_compile_options *options,
                       chm_texts *notes);

#endif
