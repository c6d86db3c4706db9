/* A hash table from text to pointer. */
#ifndef CHM_NAMES_H
#define CHM_NAMES_H

#include "lib/base/job.h"

/* Starts zeroed. Keys are not copied. */
typedef struct chm_names {
    struct chm_name_slot *slots;
    size_t capacity;
    size_t count;
} chm_names;

void chm_names_put(chm_job *job, chm_names *names, const char *key, void *value);

/* NULL when the key is absent. */
void *chm_names_get(const chm_names *names, const char *key);

#endif
