/* What the parts of the public builder share. */
#ifndef CHM_BUILDER_H
#define CHM_BUILDER_H

#include "chimera/builder.h"
#include "lib/base/names.h"
#include "lib/compiler/ir/ir.h"

struct chimera_builder {
    chm_job *job;
    chm_graph *graph; /* with no outputs, and never relinked */
    chm_names tensors;
    void *blob;    /* the latest */
    chm_job *call; /* owns what the call in progress needs */
    bool failed;   /* the latest call */
    bool broken;   /* the description is incomplete */
};

/* Copies a size-prefixed struct, which a later release may have lengthened, into one of `size`
 * bytes. */
void chm_read_spec(chm_job *job, void *spec, size_t size, const void *given, const char *type);

chm_shape chm_spec_shape(chm_job *job, uint32_t rank, const uint32_t *shape);
chm_tensor *chm_named_tensor(const chimera_builder *builder, const char *name);
void chm_name_tensor(chimera_builder *builder, const char *name, chm_tensor *tensor);

void chm_describe_op(chimera_builder *builder, const void *given);
void chm_describe_model(chimera_builder *builder, const void *given);

#endif
