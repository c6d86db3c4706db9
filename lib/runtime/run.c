/* Binding, and the dispatcher. */
#include "lib/runtime/instance.h"
#include "ops/codes.h"

chimera_status chimera_bind(chimera *model, const char *name, const void *data, size_t size)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *blob = model->blob;
    chimera_error *error = model->options.error;
    if (!name || !data)
        return chm_report(error, CHIMERA_BAD_ARGUMENT, name, 0);
    for (uint32_t i = 0; i < blob->ports.count; i++) {
        const chm_port_record *port = &chm_ports(blob)[i];
        const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
        const char *port_name = chm_text_at(blob, port->name);
        if (!chm_same_text(name, port_name))
            continue;
        if (size != tensor->bytes)
            return chm_report(error, CHIMERA_WRONG_SIZE, port_name, tensor->bytes);
        if ((uintptr_t)data & (chm_type_size(tensor->type) - 1))
            return chm_report(error, CHIMERA_MISALIGNED, port_name, chm_type_size(tensor->type));
        model->bindings[i] = (void *)data;
        return CHIMERA_OK;
    }
    return chm_report(error, CHIMERA_NO_TENSOR, name, 0);
}

void *chm_tensor_data(const chimera *model, const chm_tensor_record *tensor)
{
    if (tensor->space == CHM_IN_ARENA)
        return model->data + tensor->offset;
    if (tensor->space == CHM_IN_PORT)
        return (uint8_t *)model->bindings[tensor->port] + tensor->offset;
    return (void *)chm_at(model->blob, tensor->offset);
}

typedef struct running {
    const chimera *model;
    const chm_node_record *node;
    const chimera_op *op;
    chm_call call;
    /* The lanes that the threads are sharing out. */
    uint32_t first;
    uint32_t lanes;
    uint32_t shares;
} running;

/* Even, contiguous shares keep a thread on the same rows, and so in its own cache, from node to
 * node. Spare lanes go to the last shares, since the last lane is often short. */
static void run_share(void *argument, uint32_t share)
{
    const running *now = argument;
    const chm_header *blob = now->model->blob;
    uint32_t each = now->lanes / now->shares, lean = now->shares - now->lanes % now->shares;
    uint32_t first = now->first + share * (each + 1) - chm_min(share, lean);
    uint32_t end = first + each + (share >= lean);
    chm_call call = now->call;
    if (share > 0 && now->node->scratch.count)
        call.scratch = (uint8_t *)now->model + chm_scratch_aligned(blob->arena_bytes) +
                       (share - 1) * chm_scratch_aligned(blob->scratch_bytes);
    now->op->run(&call, first * now->node->steps, end * now->node->steps);
}

/* Runs the next group of slices, and returns how many are then done. */
static uint32_t run_group(running *now, uint32_t done)
{
    const chimera_options *options = &now->model->options;
    const chm_node_record *node = now->node;
    if (options->threads == 1 || node->lanes == 1 || node->band == 1) {
        uint32_t end = options->hook ? done + 1 : node->lanes * node->steps;
        now->op->run(&now->call, done, end);
        return end;
    }
    now->first = done / node->steps;
    now->lanes = chm_min(node->lanes - now->first, node->band - now->first % node->band);
    now->shares = chm_min(now->lanes, (uint32_t)options->threads);
    if (options->hook)
        now->lanes = now->shares;
    options->parallel_for(options->parallel_context, run_share, now, now->shares);
    return done + now->lanes * node->steps;
}

chimera_status chm_run_node(chimera *model, uint32_t index)
{
    const chm_header *blob = model->blob;
    const chm_node_record *node = &chm_nodes(blob)[index];
    const chimera_options *options = &model->options;
    running now;
    now.model = model;
    now.node = node;
    now.op = chm_find_op(model->ops, node->op);
    chm_describe_call(blob, node, &now.call);
    for (uint32_t i = 0; i < node->operands.count; i++)
        now.call.data[i] = chm_tensor_data(model, chm_operand(blob, node, i));
    now.call.scratch = model->data + node->scratch.offset;
    now.call.backend = model->backend;
    if (node->op == CHM_OP_CUSTOM)
        now.call.custom = chm_find_kernel(options, chm_text_at(blob, node->custom));

    chimera_progress progress = {chm_text_at(blob, node->name), index, blob->nodes.count, 0,
                                 node->lanes * node->steps};
    while (progress.slices_done < progress.slices) {
        progress.slices_done = run_group(&now, progress.slices_done);
        if (options->hook && options->hook(options->hook_context, &progress)) {
            if (options->error)
                *options->error = (chimera_error){.name = progress.name, .node = (int32_t)index};
            return CHIMERA_CANCELLED;
        }
    }
    return CHIMERA_OK;
}

chimera_status chimera_run(chimera *model)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *blob = model->blob;
    for (uint32_t i = 0; i < blob->ports.count; i++)
        if (!model->bindings[i])
            return chm_report(model->options.error, CHIMERA_UNBOUND,
                              chm_text_at(blob, chm_ports(blob)[i].name), 0);
    chimera_status status = CHIMERA_OK;
    for (uint32_t i = 0; status == CHIMERA_OK && i < blob->nodes.count; i++)
        status = chm_run_node(model, i);
    return status;
}
