/* A loaded model, and the parts of the runtime that its own tools use. */
#ifndef CHM_INSTANCE_H
#define CHM_INSTANCE_H

#include "lib/runtime/blob.h"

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

/* Checks only what the header says of itself. */
chimera_status chm_verify_header(const void *blob, size_t blob_size, chimera_error *error);

/* Checks the checksum and every record, but not whether ops accept their nodes. */
chimera_status chm_verify_records(const chm_header *blob, chimera_error *error);

/* Checks one node of a blob whose records are verified. */
chimera_status chm_verify_node(const chm_header *blob, uint32_t index, const chimera_op *const *ops,
                               const chimera_options *options);

/* NULL when the list has none. */
const chimera_op *chm_find_op(const chimera_op *const *ops, uint32_t code);
const struct chimera_kernel *chm_find_kernel(const chimera_options *options, const char *name);

/* Where extra threads' scratch starts in the arena, and how far apart. */
static inline uint32_t chm_scratch_aligned(uint32_t bytes)
{
    return (bytes + 63) & ~63U;
}

void *chm_tensor_data(const chimera *model, const chm_tensor_record *tensor);

/* Runs one node of a model whose ports are all bound. */
chimera_status chm_run_node(chimera *model, uint32_t index);

#endif
