/* Outputs that are fed back, which a caller need not bind. Such a port is dropped: it is bound to
 * the model itself, as a mark, and the nodes that would write it are skipped. */
#ifndef CHM_FEEDBACK_H
#define CHM_FEEDBACK_H

#include "lib/runtime/instance.h"

bool chm_is_fed_back(const chm_header *blob, uint32_t port);

/* False, with nothing changed, if the port is not fed back or the graph depends on its buffer. */
bool chm_drop_port(chimera *model, uint32_t port);

static inline bool chm_writes_dropped_port(const chimera *model, const chm_node_record *node)
{
    if (node->operands.count == 0)
        return false;
    const chm_tensor_record *output = chm_operand(model->blob, node, 0);
    return output->space == CHM_IN_PORT && model->bindings[output->port] == model;
}

#endif
