/* What a file of the runtime defines and uses. It reads the project's own C, not any C, and takes
 * every branch of an #if. */
#ifndef CHM_DEFINITIONS_H
#define CHM_DEFINITIONS_H

#include "lib/base/job.h"

typedef struct chm_span {
    const char *start;
    const char *end;
} chm_span;

/* A function, an initialised variable or a macro. */
typedef struct chm_definition {
    const char *name;
    chm_span text;
    bool external; /* the linker sees it */
} chm_definition;

/* In the order in which they end, so the external ones are in the order of the text. */
const chm_definition *chm_find_definitions(chm_job *job, const char *text, size_t *count);

/* Takes the next identifier off the front of `rest`. Its start is NULL when there is none. */
chm_span chm_take_identifier(chm_span *rest);

#endif
