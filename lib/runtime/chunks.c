/* What a chunked graph tells of itself, all from its clock. */
#include "lib/runtime/instance.h"

chm_chunking chm_blob_chunking(const chm_header *blob)
{
    const chm_node_record *first = chm_nodes(blob);
    if (!blob->nodes.count || first->op != CHM_OP_CLOCK ||
        first->params.count != sizeof(chm_chunking))
        return (chm_chunking){0};
    return *(const chm_chunking *)chm_at(blob, first->params.offset);
}

size_t chimera_chunk(const chimera *model)
{
    return model ? chm_blob_chunking(model->blob).chunk : 0;
}

size_t chimera_delay(const chimera *model)
{
    return model ? chm_blob_chunking(model->blob).delay : 0;
}

int chimera_ready(const chimera *model)
{
    if (!chimera_chunk(model))
        return model != NULL;
    const chm_header *blob = model->blob;
    const chm_tensor_record *count = chm_operand(blob, chm_nodes(blob), 0);
    return count->space == CHM_IN_ARENA &&
           *(const uint32_t *)(model->data + count->offset) > chm_blob_chunking(blob).warm_up;
}
