/* The known answer, as docs/format.md specifies it. It is a hash of what every node writes, since
 * a classifier's saturated scores would hide most faults. The inputs are drawn, not stored. */
#include "lib/runtime/feedback.h"

/* Mixed magnitudes, so that some values suit the graph whatever headroom its format has. */
static void draw_input(void *data, const chm_tensor_record *tensor, uint32_t *seed)
{
    const uint32_t size = chm_type_size(tensor->type);
    for (uint32_t at = 0; at < tensor->bytes; at += size) {
        *seed = *seed * 1664525U + 1013904223U;
        const uint32_t drawn = *seed ^ *seed >> 16;
        const uint32_t shift = 32 - 8 * size + (drawn & 3);
        uint32_t value = (drawn >> shift) - (0x80000000U >> shift) + (uint32_t)tensor->zero;
        if (tensor->type == CHIMERA_INT32)
            value = drawn >> 28;
        chm_memcpy((uint8_t *)data + at, &value, size);
    }
}

static const chm_tensor_record *port_tensor(const chm_header *blob, uint32_t port)
{
    return &chm_tensors(blob)[chm_ports(blob)[port].tensor];
}

/* A node may write only a part of its output, so all else must be the same on every back end. */
static void clear_memory(chimera *model)
{
    const chm_header *blob = model->blob;
    chm_memset(model->data, 0, blob->arena_bytes - chm_instance_bytes(blob->ports.count));
    for (uint32_t i = blob->input_count; i < blob->ports.count; i++)
        if (model->bindings[i] != model)
            chm_memset(model->bindings[i], 0, port_tensor(blob, i)->bytes);
    chimera_reset(model);
}

static chimera_status hash_run(chimera *model, uint32_t *hash)
{
    const chm_header *blob = model->blob;
    for (chm_cursor at = {0}; at.node < blob->nodes.count; chm_advance(blob, &at)) {
        chimera_status status = chm_run_node(model, &at);
        if (status != CHIMERA_OK)
            return status;
        const chm_node_record *node = &chm_nodes(blob)[at.node];
        chm_memset(model->data + node->scratch.offset, 0, node->scratch.count);
        uint32_t outputs =
            chm_min(chm_find_op(model->ops, node->op)->outputs, node->operands.count);
        for (uint32_t i = 0; i < outputs; i++) {
            const chm_tensor_record *tensor = chm_operand(blob, node, i);
            /* The answer is the same whether or not such a port is bound. */
            if (tensor->space != CHM_IN_PORT || !chm_is_fed_back(blob, tensor->port))
                *hash = chm_hash(*hash, chm_tensor_data(model, tensor), tensor->bytes);
        }
    }
    return CHIMERA_OK;
}

chimera_status chm_find_answer(chimera *model, uint32_t runs, uint32_t *answer)
{
    const chm_header *blob = model->blob;
    for (uint32_t i = 0; i < blob->ports.count; i++)
        if (!model->bindings[i] && !chm_drop_port(model, i))
            return chm_report(model->options.error, CHIMERA_UNBOUND,
                              chm_text_at(blob, chm_ports(blob)[i].name), 0);
    clear_memory(model);
    chimera_status status = CHIMERA_OK;
    uint32_t seed = 1;
    *answer = 0;
    for (uint32_t run = 0; run < runs && status == CHIMERA_OK; run++) {
        for (uint32_t i = 0; i < blob->input_count; i++)
            draw_input(model->bindings[i], port_tensor(blob, i), &seed);
        status = hash_run(model, answer);
    }
    chimera_reset(model);
    return status;
}

/* Moves `*text` past up to eight hexadecimal digits. */
static uint32_t take_hexadecimal(const char **text)
{
    uint32_t number = 0;
    for (int i = 0; i < 8 && **text; i++) {
        const uint32_t digit = (uint8_t) * (*text)++;
        number = number << 4 | ((digit <= '9' ? digit - '0' : digit - 'a' + 10) & 15);
    }
    return number;
}

chimera_status chimera_self_test(chimera *model)
{
    if (!model)
        return CHIMERA_BAD_ARGUMENT;
    const char *text = chm_find_entry(model->blob, "", CHM_ANSWER_KEY);
    const uint32_t runs = text ? take_hexadecimal(&text) : 0;
    if (runs == 0)
        return chm_report(model->options.error, CHIMERA_NO_ANSWER, NULL, 0);
    uint32_t answer = 0;
    chimera_status status = chm_find_answer(model, runs, &answer);
    if (status == CHIMERA_OK && answer != take_hexadecimal(&text))
        return chm_report(model->options.error, CHIMERA_WRONG_ANSWER, NULL, 0);
    return status;
}
