#include "lib/runtime/feedback.h"

/* Whether `option` reads NAME=... */
CHM_SELDOM static bool assigns_from(const char *option, const char *name)
{
    if (!name)
        return false;
    for (; *name && *name == *option; name++)
        option++;
    return !*name && *option == '=';
}

CHM_SELDOM bool chm_is_fed_back(const chm_header *blob, uint32_t port)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *option = chm_text_at(blob, entries[i].value);
        if (chm_same_text(chm_text_at(blob, entries[i].key), "state") &&
            (assigns_from(option, chm_text_at(blob, chm_ports(blob)[port].name)) ||
             assigns_from(option, chm_alias_of(blob, port))))
            return true;
    }
    return false;
}

/* Proved, not taken on trust: no node that still runs may touch a dropped port. */
static bool is_only_written(const chimera *model, uint32_t port)
{
    const chm_header *blob = model->blob;
    for (uint32_t index = 0; index < blob->nodes.count; index++) {
        const chm_node_record *node = &chm_nodes(blob)[index];
        for (uint32_t i = 0; i < node->operands.count; i++) {
            const chm_tensor_record *tensor = chm_operand(blob, node, i);
            if (tensor->space == CHM_IN_PORT && tensor->port == port &&
                (i > 0 || chm_find_op(model->ops, node->op)->outputs != 1))
                return false;
        }
    }
    return true;
}

CHM_SELDOM bool chm_drop_port(chimera *model, uint32_t port)
{
    if (port < model->blob->input_count || !chm_is_fed_back(model->blob, port) ||
        !is_only_written(model, port))
        return false;
    model->bindings[port] = model;
    return true;
}
