/* Proves that a blob, whatever it holds, is safe to run. */
#include "chimera/custom.h"
#include "lib/runtime/instance.h"
#include "ops/all.h"
#include "ops/core/codes.h"

chimera_status chm_report(chimera_error *error, chimera_status status, const char *name,
                          size_t needed)
{
    if (error)
        *error = (chimera_error){.name = name, .needed = needed, .node = -1};
    return status;
}

CHM_SELDOM chimera_status chm_verify_header(const void *blob, size_t blob_size,
                                            chimera_error *error)
{
    const chm_header *header = blob;
    if (!blob)
        return chm_report(error, CHIMERA_BAD_ARGUMENT, NULL, 0);
    if ((uintptr_t)blob % CHIMERA_ALIGNMENT)
        return chm_report(error, CHIMERA_MISALIGNED, "blob", CHIMERA_ALIGNMENT);
    if (blob_size < sizeof header->magic || header->magic != CHM_BLOB_MAGIC)
        return chm_report(error, CHIMERA_NOT_A_BLOB, NULL, 0);
    if (blob_size < CHM_CHECKED_FROM)
        return chm_report(error, CHIMERA_TRUNCATED, NULL, sizeof *header);
    if (header->version > CHM_BLOB_VERSION)
        return chm_report(error, CHIMERA_NEWER_VERSION, NULL, 0);
    if (header->blob_bytes > blob_size)
        return chm_report(error, CHIMERA_TRUNCATED, NULL, header->blob_bytes);
    if (header->version == 0 || header->blob_bytes < sizeof *header || header->blob_bytes % 16 ||
        header->blob_bytes >= CHM_TOO_LARGE || header->arena_bytes >= CHM_TOO_LARGE ||
        header->scratch_bytes > header->arena_bytes)
        return chm_report(error, CHIMERA_MALFORMED, NULL, 0);
    return CHIMERA_OK;
}

static bool verify_within(uint32_t offset, uint32_t bytes, uint32_t limit)
{
    return offset <= limit && bytes <= limit - offset;
}

static bool section_fits(const chm_header *blob, chm_section section, uint32_t record_bytes)
{
    return section.offset % 4 == 0 &&
           verify_within(section.offset, chm_times(section.count, record_bytes), blob->blob_bytes);
}

static uint32_t data_bytes(const chm_header *blob)
{
    return blob->arena_bytes - chm_instance_bytes(blob->ports.count);
}

static bool sections_fit(const chm_header *blob)
{
    return section_fits(blob, blob->ports, sizeof(chm_port_record)) &&
           section_fits(blob, blob->tensors, sizeof(chm_tensor_record)) &&
           section_fits(blob, blob->nodes, sizeof(chm_node_record)) &&
           section_fits(blob, blob->labels, sizeof(uint32_t)) &&
           section_fits(blob, blob->metadata, sizeof(chm_entry_record)) &&
           section_fits(blob, blob->texts, 1) && section_fits(blob, blob->state, 1) &&
           blob->texts.count > 0 && *chm_text_at(blob, blob->texts.count) == 0 &&
           blob->input_count <= blob->ports.count &&
           blob->arena_bytes >= chm_instance_bytes(blob->ports.count) &&
           blob->state.count <= data_bytes(blob) && blob->state.count % 16 == 0;
}

static bool port_fits(const chm_header *blob, uint32_t index)
{
    const chm_port_record *port = &chm_ports(blob)[index];
    if (port->tensor >= blob->tensors.count || port->rank > CHIMERA_MAX_RANK)
        return false;
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    uint32_t bytes = chm_type_size(tensor->type);
    for (uint32_t axis = 0; axis < port->rank; axis++)
        bytes = chm_times(bytes, port->shape[axis]);
    bool audio = tensor->type == CHIMERA_INT16 && port->fill == CHM_FILL_REPEAT;
    return tensor->space == CHM_IN_PORT && tensor->port == index && bytes > 0 &&
           bytes < CHM_TOO_LARGE && tensor->bytes == bytes && (audio || !port->sample_rate) &&
           port->fill <= CHM_FILL_REPEAT;
}

static bool tensor_fits(const chm_header *blob, const chm_tensor_record *tensor)
{
    uint32_t size = chm_type_size(tensor->type);
    if (tensor->type < CHIMERA_INT8 || tensor->type > CHIMERA_FX32 ||
        (tensor->offset | tensor->bytes) & (size - 1) || tensor->whole >= blob->tensors.count)
        return false;
    if (tensor->space == CHM_IN_BLOB)
        return verify_within(tensor->offset, tensor->bytes, blob->blob_bytes);
    if (tensor->space == CHM_IN_ARENA)
        return verify_within(tensor->offset, tensor->bytes, data_bytes(blob));
    if (tensor->space != CHM_IN_PORT || tensor->port >= blob->ports.count)
        return false;
    const chm_tensor_record *bound = &chm_tensors(blob)[chm_ports(blob)[tensor->port].tensor];
    return size <= chm_type_size(bound->type) &&
           verify_within(tensor->offset, tensor->bytes, bound->bytes);
}

static bool overlaps_scratch(const chm_node_record *node, const chm_tensor_record *tensor)
{
    return tensor->space == CHM_IN_ARENA && node->scratch.count &&
           tensor->offset < node->scratch.offset + node->scratch.count &&
           node->scratch.offset < tensor->offset + tensor->bytes;
}

static bool node_fits(const chm_header *blob, const chm_node_record *node)
{
    uint32_t slices = chm_times(node->lanes, node->steps);
    if (node->operands.count > CHM_MAX_OPERANDS ||
        !section_fits(blob, node->operands, sizeof(uint32_t)) ||
        !section_fits(blob, node->params, 1) || node->scratch.offset % 16 ||
        !verify_within(node->scratch.offset, node->scratch.count, data_bytes(blob)) ||
        (node->lanes > 1 && node->scratch.count > blob->scratch_bytes) || node->wave == 0 ||
        slices == 0 || slices == CHM_TOO_LARGE)
        return false;
    const uint32_t *indices = chm_at(blob, node->operands.offset);
    for (uint32_t i = 0; i < node->operands.count; i++)
        if (indices[i] >= blob->tensors.count || overlaps_scratch(node, chm_operand(blob, node, i)))
            return false;
    return true;
}

static chimera_status report_node(chimera_error *error, chimera_status status, const char *name,
                                  uint32_t index)
{
    if (error)
        *error = (chimera_error){.name = name, .node = (int32_t)index};
    return status;
}

CHM_SELDOM chimera_status chm_verify_records(const chm_header *blob, chimera_error *error)
{
    if (blob->checksum !=
        chm_checksum(chm_at(blob, CHM_CHECKED_FROM), blob->blob_bytes - CHM_CHECKED_FROM))
        return chm_report(error, CHIMERA_BAD_CHECKSUM, NULL, 0);
    if (blob->flags)
        return chm_report(error, CHIMERA_NEWER_VERSION, NULL, 0);
    bool sound = sections_fit(blob);
    for (uint32_t i = 0; sound && i < blob->ports.count; i++)
        sound = port_fits(blob, i);
    for (uint32_t i = 0; sound && i < blob->tensors.count; i++)
        sound = tensor_fits(blob, &chm_tensors(blob)[i]);
    if (!sound)
        return chm_report(error, CHIMERA_MALFORMED, NULL, 0);
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        if (!node_fits(blob, node))
            return report_node(error, CHIMERA_MALFORMED, chm_text_at(blob, node->name), i);
    }
    uint32_t loop = chm_unsound_loop(blob);
    if (loop < blob->nodes.count)
        return report_node(error, CHIMERA_MALFORMED, chm_text_at(blob, chm_nodes(blob)[loop].name),
                           loop);
    return CHIMERA_OK;
}

const chimera_op *chm_find_op(const chimera_op *const *ops, uint32_t code)
{
    while (*ops && (*ops)->code != code)
        ops++;
    return *ops;
}

const chimera_kernel *chm_find_kernel(const chimera_options *options, const char *name)
{
    for (const chimera_kernel *const *kernel = options->kernels; kernel && *kernel; kernel++)
        if (chm_same_text((*kernel)->name, name))
            return *kernel;
    return NULL;
}

static bool outputs_writable(const chm_header *blob, const chm_node_record *node, uint32_t outputs)
{
    for (uint32_t i = 0; i < chm_min(outputs, node->operands.count); i++) {
        const chm_tensor_record *tensor = chm_operand(blob, node, i);
        bool writable = tensor->space == CHM_IN_ARENA ||
                        (tensor->space == CHM_IN_PORT && tensor->port >= blob->input_count);
        if (tensor->bytes && !writable)
            return false;
    }
    return true;
}

/* Whether a node has parameters or operands that its op would ignore. */
static bool has_surplus(const chimera_op *op, const chm_call *call)
{
    for (uint32_t i = op->operands; i < CHM_MAX_OPERANDS; i++)
        if (call->bytes[i])
            return true;
    return op->code != CHM_OP_CUSTOM && call->params_bytes > op->params_bytes;
}

CHM_SELDOM chimera_status chm_verify_node(const chm_header *blob, uint32_t index,
                                          const chimera_op *const *ops,
                                          const chimera_options *options)
{
    const chm_node_record *node = &chm_nodes(blob)[index];
    const char *name = chm_text_at(blob, node->name);
    const chimera_op *op = chm_find_op(ops, node->op);
    chm_call call;
    chm_describe_call(blob, node, &call);
    if (node->op == CHM_OP_CUSTOM) {
        name = chm_text_at(blob, node->custom);
        call.custom = chm_find_kernel(options, name);
    } else if (!op && chm_op_name(node->op)) {
        name = chm_op_name(node->op);
    }
    if (!op || (node->op == CHM_OP_CUSTOM && !call.custom))
        return report_node(options->error, CHIMERA_MISSING_OP, name, index);
    chm_work work = {.lanes = 1, .steps = 1};
    if (!outputs_writable(blob, node, op->outputs) || call.params_bytes < op->params_bytes ||
        has_surplus(op, &call) || !op->check(&call, &work) || work.lanes != node->lanes ||
        work.steps != node->steps || work.scratch_bytes > node->scratch.count)
        return report_node(options->error, CHIMERA_MALFORMED, name, index);
    return CHIMERA_OK;
}
