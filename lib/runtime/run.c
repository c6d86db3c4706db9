/* Binding, and the dispatcher. */
#include "lib/runtime/feedback.h"
#include "ops/core/codes.h"

CHM_SELDOM chimera_status chimera_bind(chimera *model, const char *name, const void *data,
                                       size_t size)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *blob = model->blob;
    chimera_error *error = model->options.error;
    if (!name || !data)
        return chm_report(error, CHIMERA_BAD_ARGUMENT, name, 0);
    uint32_t index = chm_find_port(blob, name);
    if (index == blob->ports.count)
        return chm_report(error, CHIMERA_NO_TENSOR, name, 0);
    const chm_port_record *port = &chm_ports(blob)[index];
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    const char *port_name = chm_text_at(blob, port->name);
    if (size != tensor->bytes)
        return chm_report(error, CHIMERA_WRONG_SIZE, port_name, tensor->bytes);
    if ((uintptr_t)data & (chm_type_size(tensor->type) - 1))
        return chm_report(error, CHIMERA_MISALIGNED, port_name, chm_type_size(tensor->type));
    model->bindings[index] = (void *)data;
    return CHIMERA_OK;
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

/* The slices to run between visits to the hook. A host's fast paths need several whole lanes, and
 * a slice there may last under a microsecond. */
static uint32_t slices_at_once(const chm_node_record *node)
{
    enum {
        BATCH_MACS = 1 << 24
    };
    if (!CHM_HOST || !chm_value64(node->macs))
        return 1;
    uint64_t slices = (uint64_t)node->lanes * node->steps;
    uint64_t most = slices * BATCH_MACS / chm_value64(node->macs);
    if (most >= slices)
        return (uint32_t)slices;
    if (most < node->steps)
        return chm_max((uint32_t)most, 1);
    /* A power of two of them fills the kernels' own batches best. */
    return node->steps << (chm_bit_length(most / node->steps) - 1);
}

static bool is_shared(const chimera_options *options, const chm_node_record *node)
{
    return options->threads > 1 && node->lanes > 1 && node->wave > 1;
}

/* Runs the next lanes on the threads, and returns how many slices are then done. */
static uint32_t run_shared(running *now, uint32_t done, uint32_t most)
{
    const chimera_options *options = &now->model->options;
    const chm_node_record *node = now->node;
    now->first = done / node->steps;
    now->lanes = chm_min(node->lanes - now->first, node->wave - now->first % node->wave);
    now->shares = chm_min(now->lanes, (uint32_t)options->threads);
    now->lanes = chm_min(now->lanes, chm_times(now->shares, chm_max(most / node->steps, 1)));
    options->parallel_for(options->parallel_context, run_share, now, now->shares);
    return done + now->lanes * node->steps;
}

/* False if the hook cancels the run. */
static bool run_slices_of(running *now, chimera_progress *progress)
{
    const chimera_options *options = &now->model->options;
    uint32_t most = options->hook ? slices_at_once(now->node) : progress->slices;
    for (uint32_t done = 0; done < progress->slices;) {
        uint32_t first = done;
        if (is_shared(options, now->node)) {
            done = run_shared(now, first, most);
            first = done - 1; /* the hook hears of them together */
        } else {
            done = chm_min(first + most, progress->slices);
            now->op->run(&now->call, first, done);
        }
        while (options->hook && first < done) {
            progress->slices_done = ++first;
            if (options->hook(options->hook_context, progress))
                return false;
        }
    }
    return true;
}

chimera_status chm_run_node(chimera *model, const chm_cursor *at)
{
    uint32_t index = at->node;
    const chm_header *blob = model->blob;
    const chm_node_record *node = &chm_nodes(blob)[index];
    const chimera_options *options = &model->options;
    if (chm_writes_dropped_port(model, node))
        return CHIMERA_OK;
    running now;
    now.model = model;
    now.node = node;
    now.op = chm_find_op(model->ops, node->op);
    chm_describe_call(blob, node, &now.call);
    for (uint32_t i = 0; i < node->operands.count; i++)
        now.call.data[i] = chm_tensor_data(model, chm_operand(blob, node, i));
    now.call.scratch = model->data + node->scratch.offset;
    now.call.backend = model->backend;
    if (CHM_X86)
        now.call.two_pipes = model->two_pipes;
    now.call.trip = at->trip;
    if (node->op == CHM_OP_CUSTOM)
        now.call.custom = chm_find_kernel(options, chm_text_at(blob, node->custom));

    chimera_progress progress = {chm_text_at(blob, node->name), index, blob->nodes.count, 0,
                                 node->lanes * node->steps};
    if (run_slices_of(&now, &progress))
        return CHIMERA_OK;
    if (options->error)
        *options->error = (chimera_error){.name = progress.name, .node = (int32_t)index};
    return CHIMERA_CANCELLED;
}

chimera_status chimera_run(chimera *model)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const chm_header *blob = model->blob;
    for (uint32_t i = 0; i < blob->ports.count; i++)
        if (!model->bindings[i] && !chm_drop_port(model, i))
            return chm_report(model->options.error, CHIMERA_UNBOUND,
                              chm_text_at(blob, chm_ports(blob)[i].name), 0);
    chimera_status status = CHIMERA_OK;
    for (chm_cursor at = {0}; status == CHIMERA_OK && at.node < blob->nodes.count;
         chm_advance(blob, &at))
        status = chm_run_node(model, &at);
    return status;
}
