/* A loaded model. Private to libchimera.a. */
#ifndef CHM_INSTANCE_H
#define CHM_INSTANCE_H

#include "lib/runtime/tools.h"

struct chimera {
    const chm_header *blob;
    const chimera_op *const *ops;
    uint8_t *data;
    chimera_options options;
    chm_backend backend;
    bool two_pipes;
    void *bindings[];
};

_Static_assert(sizeof(struct chimera) <= CHM_INSTANCE_BYTES && sizeof(void *) <= CHM_BINDING_BYTES,
               "the instance must fit the bytes that the format reserves");

/* Fills in `error`, if there is one, and returns `status`. */
chimera_status chm_report(chimera_error *error, chimera_status status, const char *name,
                          size_t needed);

/* What a load goes on with, once a blob has passed every check that needs no arena. */
typedef struct chm_checked {
    chimera_options options;
    size_t arena_size;
    chm_backend backend;
} chm_checked;

chimera_status chm_check_blob(const void *blob, size_t blob_size, const chimera_op *const *ops,
                              const chimera_options *options, chm_checked *checked);

const struct chimera_kernel *chm_find_kernel(const chimera_options *options, const char *name);

/* Where extra threads' scratch starts in the arena, and how far apart. */
static inline uint32_t chm_scratch_aligned(uint32_t bytes)
{
    return (bytes + 63) & ~63U;
}

#endif
