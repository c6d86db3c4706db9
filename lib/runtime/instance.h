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
    void *bindings[];
};

_Static_assert(sizeof(struct chimera) <= CHM_INSTANCE_BYTES && sizeof(void *) <= CHM_BINDING_BYTES,
               "the instance must fit the bytes that the format reserves");

/* Fills in `error`, if there is one, and returns `status`. */
chimera_status chm_report(chimera_error *error, chimera_status status, const char *name,
                          size_t needed);

const struct chimera_kernel *chm_find_kernel(const chimera_options *options, const char *name);

/* Where extra threads' scratch starts in the arena, and how far apart. */
static inline uint32_t chm_scratch_aligned(uint32_t bytes)
{
    return (bytes + 63) & ~63U;
}

#endif
