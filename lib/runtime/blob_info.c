/* What firmware can learn of a blob before it gives it an arena. */
#include "lib/runtime/instance.h"
#include "ops/all.h"
#include "ops/core/codes.h"

static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = chm_hash(hash, text, 1);
    return hash;
}

uint32_t chm_ports_hash(const chm_header *blob)
{
    uint32_t hash = blob->input_count;
    for (uint32_t i = 0; i < blob->ports.count; i++) {
        const chm_port_record *port = &chm_ports(blob)[i];
        const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
        const uint32_t format[] = {tensor->type, tensor->scale, (uint32_t)tensor->zero,
                                   port->sample_rate};
        hash = chm_hash(hash, format, sizeof format);
        hash = chm_hash(hash, port->shape, port->rank * sizeof *port->shape);
        /* Exporters change names freely, so they count only where they tell ports apart. */
        if ((i < blob->input_count ? blob->input_count : blob->ports.count - blob->input_count) > 1)
            hash = hash_text(hash, chm_text_at(blob, port->name));
    }
    return hash;
}

static void name_missing_op(const chm_header *blob, const chimera_op *const *ops,
                            const chimera_options *options, chimera_blob_info *info)
{
    uint32_t index = 0;
    while (chm_verify_node(blob, index, ops, options) != CHIMERA_MISSING_OP)
        index++;
    const chm_node_record *node = &chm_nodes(blob)[index];
    info->missing_op_number = node->op;
    info->missing_op =
        node->op == CHM_OP_CUSTOM ? chm_text_at(blob, node->custom) : chm_op_name(node->op);
}

static size_t count_fallbacks(const chm_header *blob, const chimera_op *const *ops,
                              chm_backend backend)
{
    size_t count = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        count += chm_node_falls_back(blob, i, ops, backend);
    return count;
}

chimera_status chimera_verify_subset(const void *blob, size_t blob_size,
                                     const chimera_op *const *ops, const chimera_options *options,
                                     chimera_blob_info *info)
{
    if (!ops || (info && info->size < offsetof(chimera_blob_info, ports_hash) + sizeof(uint32_t)))
        return CHIMERA_BAD_ARGUMENT;
    chm_checked checked;
    chimera_status status = chm_check_blob(blob, blob_size, ops, options, &checked);
    if (!info)
        return status;
    const chm_header *header = blob;
    chimera_blob_info found = {.size = info->size};
    if (status == CHIMERA_OK || status == CHIMERA_MISSING_OP) {
        found.blob_size = header->blob_bytes;
        found.arena_size = checked.arena_size;
        found.tuning = chm_blob_tuning(header);
        found.ports_hash = chm_ports_hash(header);
    }
    if (status == CHIMERA_OK)
        found.fallback_nodes = count_fallbacks(header, ops, checked.backend);
    if (status == CHIMERA_MISSING_OP)
        name_missing_op(header, ops, &checked.options, &found);
    /* A caller built against a later release has more fields, which read as zero. */
    chm_memset(info, 0, found.size);
    chm_memcpy(info, &found, found.size < sizeof found ? found.size : sizeof found);
    return status;
}
