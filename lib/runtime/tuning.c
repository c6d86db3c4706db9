/* Which processor a blob is tuned for, and what that means on this one. */
#include "lib/runtime/instance.h"
#include "ops/conv/geometry.h"
#include "ops/core/codes.h"

/* The first release's blobs do not record their tuning, but most show it in these. */
static const char *tuning_shown_by(const chm_header *blob, const chm_node_record *node)
{
    static const struct {
        uint32_t op;
        chm_tiling tiling;
        char name[12];
    } signs[] = {
        {CHM_OP_CONV, CHM_TILING_X86, "x86-64"},
        {CHM_OP_CONV, CHM_TILING_ARM64, "arm64"},
        {CHM_OP_CONV, CHM_TILING_CORTEX_M4, "cortex-m4"},
        {CHM_OP_CONV, CHM_TILING_CORTEX_M55, "cortex-m55"},
        {CHM_OP_CONV, CHM_TILING_GENERIC, "generic"},
        {CHM_OP_DEPTHWISE, CHM_TILING_X86, "x86-64"},
        {CHM_OP_WIDE_CONV, CHM_TILING_WIDE, "x86-64"},
        {CHM_OP_WIDE_CONV, CHM_TILING_WIDE_CORTEX_M55, "cortex-m55"},
    };
    const chm_conv_params *p = chm_at(blob, node->params.offset);
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (node->op == signs[i].op && node->params.count == sizeof *p &&
            chm_same_tiling(&p->tiling, &signs[i].tiling))
            return signs[i].name;
    return NULL;
}

const char *chm_blob_tuning(const chm_header *blob)
{
    const char *name = chm_find_entry(blob, "", "tune");
    for (uint32_t i = 0; !name && i < blob->nodes.count; i++)
        name = tuning_shown_by(blob, &chm_nodes(blob)[i]);
    return name;
}

bool chm_node_falls_back(const chm_header *blob, uint32_t index, const chimera_op *const *ops,
                         chm_backend backend)
{
    const chm_node_record *node = &chm_nodes(blob)[index];
    const chimera_op *op = chm_find_op(ops, node->op);
    chm_call call;
    chm_describe_call(blob, node, &call);
    call.backend = backend;
    return op->falls_back && op->falls_back(&call);
}

const char *chimera_tuning(const chimera *model)
{
    return model ? chm_blob_tuning(model->blob) : NULL;
}

size_t chimera_fallback_nodes(const chimera *model)
{
    size_t count = 0;
    for (uint32_t i = 0; model && i < model->blob->nodes.count; i++)
        count += chm_node_falls_back(model->blob, i, model->ops, model->backend);
    return count;
}
