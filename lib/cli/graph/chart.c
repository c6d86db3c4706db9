#include "lib/cli/graph/chart.h"

#include <stdio.h>
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/runtime/tools.h"

enum {
    WIDTH = 72,
    HEIGHT = 8,
    LABEL_GAP = 4 /* between the numbers of nodes */
};

/* A column shows the most of the nodes that touch it, so that no peak is too brief to see. */
typedef struct column {
    uint64_t bytes;
    uint32_t node; /* the last */
} column;

static double duration_of(const chm_footprint *footprint, uint32_t node)
{
    return footprint->board ? (double)footprint->node_instructions[node] + 1 : 1;
}

/* The nodes of a loop take turns, so it is drawn as one. */
static column span_from(const chm_header *blob, const chm_plan_view *plan, uint32_t first,
                        uint32_t *end)
{
    column span = {0, first};
    *end = chm_nodes(blob)[first].op == CHM_OP_LOOP ? chm_loop_end(blob, first) : first + 1;
    for (uint32_t node = first; node < *end; node++)
        span.bytes = plan->live_bytes[node] > span.bytes ? plan->live_bytes[node] : span.bytes;
    return span;
}

static void fill_columns(column *columns, const chm_header *blob, const chm_plan_view *plan,
                         const chm_footprint *footprint)
{
    double total = 0, time = 0;
    for (uint32_t node = 0; node < blob->nodes.count; node++)
        total += duration_of(footprint, node);
    for (uint32_t node = 0, next; node < blob->nodes.count;) {
        const column span = span_from(blob, plan, node, &next);
        const size_t first = (size_t)fmin(round(time / total * WIDTH), WIDTH - 1);
        while (node < next)
            time += duration_of(footprint, node++);
        const size_t end = (size_t)fmin(round(time / total * WIDTH), WIDTH);
        for (size_t x = first; x == first || x < end; x++)
            columns[x] =
                (column){span.bytes > columns[x].bytes ? span.bytes : columns[x].bytes, span.node};
    }
}

static void print_level(const column *columns, uint64_t arena_bytes, int level)
{
    char marks[WIDTH + 1];
    size_t length = 0;
    for (size_t x = 0; x < WIDTH; x++) {
        const double filled = (double)columns[x].bytes / (double)arena_bytes * HEIGHT - level;
        marks[x] = (char)(filled >= 0.75 ? '#' : filled >= 0.25 || level == 0 ? '.' : ' ');
        length = marks[x] == ' ' ? length : x + 1;
    }
    printf(" |%.*s\n", (int)length, marks);
}

static void print_node_numbers(const column *columns)
{
    int at = 0;
    for (int x = 0, next = 0; x < WIDTH; x++) {
        if (x < next || (x > 0 && columns[x].node == columns[x - 1].node))
            continue;
        at += printf("%*s%u", x - at, "", (unsigned)columns[x].node);
        next = at + LABEL_GAP;
    }
    putchar('\n');
}

void chm_print_memory_chart(chm_job *job, const chm_header *blob, const chm_plan_view *plan,
                            const chm_footprint *footprint)
{
    column columns[WIDTH] = {0};
    fill_columns(columns, blob, plan, footprint);
    printf("\nArena bytes in use over a run, by %s:\n\n",
           footprint->board ? "estimated instructions" : "node");
    const int margin = (int)strlen(chm_grouped(job, blob->arena_bytes)) + 1;
    for (int level = HEIGHT - 1; level >= 0; level--) {
        const uint64_t top = (uint64_t)blob->arena_bytes * (uint64_t)(level + 1) / HEIGHT;
        printf("%*s", margin, (level + 1) % (HEIGHT / 2) ? "" : chm_grouped(job, top));
        print_level(columns, blob->arena_bytes, level);
    }
    printf("%*s  ", margin, "node");
    print_node_numbers(columns);
}
