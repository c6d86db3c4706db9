#include "lib/cost/placement.h"

#include "lib/runtime/loops.h"

static const uint32_t unused = UINT32_MAX;

/* One more than the nodes, so that a life can end after the last. */
static uint64_t leaves_for(const chm_header *blob)
{
    return UINT64_C(1) << chm_bit_length(blob->nodes.count);
}

uint64_t chm_placement_bytes(const chm_header *blob)
{
    return 2 * leaves_for(blob) * sizeof(chm_rise) +
           (uint64_t)blob->tensors.count * sizeof(chm_life);
}

static uint32_t whole_of(const chm_header *blob, uint32_t node, uint32_t operand)
{
    return chm_operand(blob, &chm_nodes(blob)[node], operand)->whole;
}

static bool first_mention(const chm_header *blob, uint32_t node, uint32_t operand)
{
    for (uint32_t i = 0; i < operand; i++)
        if (whole_of(blob, node, i) == whole_of(blob, node, operand))
            return false;
    return true;
}

/* Inputs, outputs and state are in external memory between runs. */
static bool lives_outside(const chm_header *blob, const chm_tensor_record *tensor)
{
    return tensor->space == CHM_IN_PORT || tensor->offset < blob->state.count;
}

/* Tensors are born and die at a node that uses them, or at either end of a loop that does. These
 * are the nodes to look through for them. */
static chm_turn users_near(const chm_header *blob, uint32_t node)
{
    uint32_t outermost = node;
    for (uint32_t loop; (loop = chm_loop_around(blob, outermost)) < blob->nodes.count;)
        outermost = loop;
    bool loops = chm_nodes(blob)[outermost].op == CHM_OP_LOOP;
    return (chm_turn){outermost, loops ? chm_loop_end(blob, outermost) : node + 1};
}

/* What outlives one trip must last through them all. */
static void stretch_lives(chm_placement *p, uint32_t loop)
{
    uint32_t last = chm_loop_end(p->blob, loop) - 1;
    for (uint32_t node = loop + 1; node <= last; node++) {
        for (uint32_t i = 0; i < chm_nodes(p->blob)[node].operands.count; i++) {
            chm_life *life = &p->lives[whole_of(p->blob, node, i)];
            if (life->first_node < loop || life->last_node > last ||
                chm_is_history(p->blob, node, i)) {
                life->first_node = chm_min(life->first_node, loop);
                life->last_node = chm_max(life->last_node, last);
            }
        }
    }
}

void chm_start_placement(chm_placement *p, const chm_header *blob, void *workspace,
                         uint64_t ocm_bytes)
{
    *p = (chm_placement){.blob = blob, .ocm_bytes = ocm_bytes, .rises = workspace};
    p->leaves = (uint32_t)leaves_for(blob);
    p->lives = (chm_life *)(p->rises + 2 * p->leaves);
    chm_memset(p->rises, 0, 2 * p->leaves * sizeof *p->rises);
    for (uint32_t i = 0; i < blob->tensors.count; i++)
        p->lives[i] = (chm_life){.first_node = unused};
    for (uint32_t node = 0; node < blob->nodes.count; node++) {
        for (uint32_t i = 0; i < chm_nodes(blob)[node].operands.count; i++) {
            chm_life *life = &p->lives[whole_of(blob, node, i)];
            life->first_node = chm_min(life->first_node, node);
            life->last_node = node;
        }
    }
    for (uint32_t node = blob->nodes.count; node-- > 0;)
        if (chm_nodes(blob)[node].op == CHM_OP_LOOP)
            stretch_lives(p, node);
}

/* ---- The height of the stack at each node ---- */

static int64_t higher(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void raise_from(chm_placement *p, uint32_t node, int64_t bytes)
{
    uint32_t at = p->leaves + node;
    p->rises[at].peak = p->rises[at].net += bytes;
    for (at /= 2; at > 0; at /= 2) {
        const chm_rise *left = &p->rises[2 * at], *right = left + 1;
        p->rises[at] =
            (chm_rise){left->net + right->net, higher(left->peak, left->net + right->peak)};
    }
}

static uint64_t highest_from(const chm_placement *p, uint32_t node)
{
    uint32_t at = p->leaves + node;
    int64_t highest = p->rises[at].peak; /* above the start of subtree `at` */
    for (; at > 1; at /= 2) {
        if (at % 2)
            highest += p->rises[at - 1].net;
        else
            highest = higher(highest, p->rises[at].net + p->rises[at + 1].peak);
    }
    return (uint64_t)highest;
}

/* Returns the height at which the bytes end. Nothing that dies later may have been stacked. */
static uint64_t stack(chm_placement *p, uint32_t first_node, uint32_t last_node, uint64_t bytes)
{
    raise_from(p, first_node, (int64_t)bytes);
    raise_from(p, last_node + 1, -(int64_t)bytes);
    return highest_from(p, first_node);
}

/* Weights that a single row uses once need no room. */
static uint64_t placed_weights(const chm_demand *demand)
{
    return demand->passes > 1 || demand->rows > 1 ? demand->weight_bytes : 0;
}

static void stack_if_dying(chm_placement *p, uint32_t node, uint32_t whole)
{
    const chm_tensor_record *tensor = &chm_tensors(p->blob)[whole];
    chm_life *life = &p->lives[whole];
    bool streams = life->first_node == node && lives_outside(p->blob, tensor);
    if (tensor->space == CHM_IN_BLOB || life->last_node != node || life->placed || streams)
        return;
    uint64_t top = stack(p, life->first_node, node, tensor->bytes);
    life->placed = tensor->bytes;
    life->spilled = (uint32_t)chm_lesser(chm_excess(top, p->ocm_bytes), tensor->bytes);
}

void chm_stack_node(chm_placement *p, uint32_t node, const chm_demand *demand)
{
    stack(p, node, node, placed_weights(demand));
    chm_turn users = users_near(p->blob, node);
    for (uint32_t user = users.first; user < users.end; user++)
        for (uint32_t i = 0; i < chm_nodes(p->blob)[user].operands.count; i++)
            stack_if_dying(p, node, whole_of(p->blob, user, i));
}

/* ---- What each node then moves ---- */

static void add_traffic(const chm_placement *p, uint32_t node, uint32_t operand, bool written,
                        uint64_t touched, chm_traffic *traffic)
{
    uint32_t whole = whole_of(p->blob, node, operand);
    const chm_tensor_record *tensor = &chm_tensors(p->blob)[whole];
    const chm_life *life = &p->lives[whole];
    uint64_t spilled = chm_count_scaled(touched, life->spilled, chm_max(life->placed, 1));
    bool outside = lives_outside(p->blob, tensor);
    if (tensor->space == CHM_IN_BLOB)
        traffic->awaited.loaded += touched;
    else if (written && outside)
        traffic->streamed.stored += touched;
    else if (written)
        traffic->awaited.stored += spilled;
    else if (outside && chm_loop_around(p->blob, node) < p->blob->nodes.count)
        traffic->streamed.loaded += touched;
    else if (!outside || life->first_node != node)
        traffic->awaited.loaded += spilled;
    else if (first_mention(p->blob, node, operand) || !life->placed)
        traffic->streamed.loaded += life->placed ? life->placed : touched;
}

/* Forgets each end of a life once it is counted, since several operands may name the tensor. */
static void count_life(chm_placement *p, uint32_t node, chm_life *life, chm_visit *visit)
{
    uint32_t resident = life->placed - life->spilled;
    if (life->first_node == node) {
        life->first_node = unused;
        visit->wanted += life->placed;
        visit->resident += resident;
        visit->spilled += life->spilled;
        p->wanted += life->placed;
        p->resident += resident;
    }
    if (life->last_node == node) {
        life->last_node = unused;
        p->wanted -= life->placed;
        p->resident -= resident;
    }
}

chm_visit chm_visit_node(chm_placement *p, uint32_t node, const chm_demand *demand,
                         uint32_t outputs)
{
    /* A node's weights are the first of its time to be stacked, so they lie at the bottom. */
    uint64_t weights = placed_weights(demand), spilled = chm_excess(weights, p->ocm_bytes);
    chm_visit visit = {.traffic = {.spilled_weights = spilled},
                       .wanted = p->wanted + weights,
                       .resident = p->resident + weights - spilled,
                       .spilled = spilled};
    for (uint32_t i = 0; i < chm_nodes(p->blob)[node].operands.count; i++)
        add_traffic(p, node, i, i < outputs, demand->touched[i], &visit.traffic);
    chm_turn users = users_near(p->blob, node);
    for (uint32_t user = users.first; user < users.end; user++)
        for (uint32_t i = 0; i < chm_nodes(p->blob)[user].operands.count; i++)
            count_life(p, node, &p->lives[whole_of(p->blob, user, i)], &visit);
    return visit;
}
