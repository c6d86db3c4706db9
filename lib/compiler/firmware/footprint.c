#include "lib/compiler/firmware/footprint.h"

#include "lib/compiler/firmware/fitted.h"
#include "lib/compiler/firmware/terms.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

#include <stdlib.h>
#include <string.h>

typedef struct bill {
    const chm_board *board;
    double instructions;
    bool complete;
    bool is_fused_product;
} bill;

static int by_term(const void *term, const void *price)
{
    return strcmp(term, ((const chm_price *)price)->term);
}

static void add_to_bill(void *context, const char *term, double count)
{
    bill *b = context;
    const chm_price *price = bsearch(term, chm_prices, chm_price_count, sizeof *price, by_term);
    b->instructions += price ? count * price->instructions[b->board->column] : 0;
    b->complete &= price != NULL;
    b->is_fused_product |= strstr(term, "fused product") == term;
}

/* Returns whether all the nodes are fused products. */
static bool estimate_nodes(const chm_header *blob, chm_footprint *f)
{
    bool all_fused = true;
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        bill b = {f->board, 0, true, false};
        bool listed = chm_verify_node(blob, i, chm_all_ops, &(chimera_options){0}) == CHIMERA_OK &&
                      chm_list_terms(blob, i, f->board, add_to_bill, &b);
        f->unestimated += !listed || !b.complete;
        f->node_instructions[i] = (uint64_t)fmin(b.instructions, 0x1p48);
        f->instructions += f->node_instructions[i];
        all_fused &= b.is_fused_product;
    }
    return all_fused;
}

static uint64_t code_bytes(const chm_header *blob, const chm_board *board)
{
    uint64_t ops = 1, bytes = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        ops |= chm_nodes(blob)[i].op < 64 ? (uint64_t)1 << chm_nodes(blob)[i].op : 0;
    for (size_t i = 0; i < chm_code_part_count; i++)
        bytes += chm_code_parts[i].ops & ops ? chm_code_parts[i].bytes[board->column] : 0;
    return bytes;
}

chm_footprint chm_footprint_of(chm_job *job, const chm_header *blob)
{
    const chm_target *target = chm_target_named(chm_blob_tuning(blob));
    chm_footprint f = {.board = target && target->board.name ? &target->board : NULL};
    if (!f.board)
        return f;
    f.code = code_bytes(blob, f.board);
    f.flash = blob->blob_bytes + f.code;
    for (uint32_t i = 0; i < blob->ports.count; i++)
        f.bound += chm_tensors(blob)[chm_ports(blob)[i].tensor].bytes;
    f.node_instructions = chm_alloc(job, blob->nodes.count, sizeof *f.node_instructions);
    f.stack = chm_stack_bytes[f.board->column];
    /* Those keep no block of sums on the stack. */
    if (estimate_nodes(blob, &f))
        f.stack -= CHM_BOARD_BLOCK_CHANNELS * f.board->block_pixels * (uint32_t)sizeof(int32_t);
    f.ram = blob->arena_bytes + f.bound + f.stack;
    return f;
}
