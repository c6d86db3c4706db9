/* The report for a terminal. */
#include "lib/cli/columns.h"
#include "lib/cli/cost/study.h"
#include "lib/cli/graph/model.h"

enum {
    WIDE_BAR = 50,
    NARROW_BAR = 12
};

/* Names come from the model, and must not break the table or steer the terminal. */
static const char *printable(chm_job *job, const char *name)
{
    char *text = chm_text(job, "%s", chm_shortened(job, name));
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            *at = '?';
    return text;
}

static void print_summary(chm_job *job, const chm_study *study)
{
    const chm_point *base = &study->base;
    const chimera_cost *cost = &base->cost;
    const char *lines[] = {
        chm_text(job, "Graph\t%s, %s%s", study->path,
                 chm_counted(job, study->blob->nodes.count, "node"),
                 study->from_shapes ? ", from shapes alone, with int8 for float layers" : ""),
        chm_text(job, "Hardware\t%s", chm_array_text(job, &base->hardware)),
        chm_text(job, "\t%s", chm_memory_text(job, &base->hardware)),
        chm_text(job, "\t%s", chm_external_text(job, &base->hardware)),
        chm_text(job, "Basis\t%s", chm_basis_text(cost)),
        chm_text(job, "MACs\t%s", chm_macs_text(job, study)),
        chm_text(job, "Speed\t%s cycles, %s runs a second, MAC utilisation %s",
                 chm_grouped(job, cost->total), chm_rate_text(job, base),
                 chm_utilisation_text(job, cost)),
        chm_text(job, "Traffic\t%s bytes loaded from external memory, %s stored",
                 chm_grouped(job, cost->loaded_bytes), chm_grouped(job, cost->stored_bytes)),
        chm_text(job, "Peaks\tLRM %s, OCM %s", chm_size_text(job, (double)cost->lrm_bytes),
                 chm_size_text(job, (double)cost->ocm_bytes)),
        chm_text(job, "\t%s", chm_spill_text(job, cost)),
    };
    chm_print_columns(job, "ll", &(chm_texts){lines, sizeof lines / sizeof *lines});
}

static void print_chart(chm_job *job, const chimera_cost *cost)
{
    chm_texts rows = {0};
    for (size_t i = 0; i < CHM_CATEGORIES; i++) {
        uint64_t cycles = chm_cycles_in(cost, i);
        double share = chm_fraction(cycles, cost->total);
        chm_append_text(job, &rows,
                        chm_text(job, "%s\t%s\t%.1f%%\t%s", chm_categories[i].name,
                                 chm_grouped(job, cycles), 100 * share,
                                 chm_bar(job, share, WIDE_BAR)));
    }
    chm_append_text(job, &rows, chm_text(job, "total\t%s", chm_grouped(job, cost->total)));
    chm_print_columns(job, "lrrl", &rows);
}

static const char cycle_titles[] =
    "total\tcompute\tdata_array\tmac\tdata_ocm\tdata_external\tMAC use";

static const char *cycle_cells(chm_job *job, const chimera_cost *cost)
{
    const char *cells = chm_grouped(job, cost->total);
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        cells = chm_text(job, "%s\t%s", cells, chm_grouped(job, chm_cycles_in(cost, i)));
    return chm_text(job, "%s\t%s", cells, chm_utilisation_text(job, cost));
}

static void print_nodes(chm_job *job, const chm_study *study)
{
    const chm_header *blob = study->blob;
    uint64_t slowest = chm_slowest_node(study);
    chm_texts rows = {0};
    chm_append_text(job, &rows, chm_text(job, "Node\tOp\t%s\t\tName", cycle_titles));
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        const chimera_cost *cost = &study->nodes[i];
        chm_append_text(job, &rows,
                        chm_text(job, "%u\t%s\t%s\t%s\t%s", (unsigned)i,
                                 printable(job, chm_node_op_name(blob, node)),
                                 cycle_cells(job, cost),
                                 chm_bar(job, chm_fraction(cost->total, slowest), NARROW_BAR),
                                 printable(job, chm_text_at(blob, node->name))));
    }
    chm_print_columns(job, "rlrrrrrrrll", &rows);
}

static const char *point_cells(chm_job *job, const chm_point *point)
{
    if (point->failure)
        return chm_text(job, "-\t-\t-\t-\t-\t-\t-\t-\t-\t%s", point->failure);
    return chm_text(job, "%s\t%s\t%s\t%s", cycle_cells(job, &point->cost),
                    chm_rate_text(job, point),
                    chm_size_text(job, (double)point->cost.spilled_bytes),
                    point->cost.extrapolated ? "extrapolation" : "calibrated");
}

static void print_sweep(chm_job *job, const chm_sweep *sweep)
{
    const char *titles = chm_text(job, "%s\tRuns/s\tSpilled\tBasis", cycle_titles);
    const char *alignment = "rrrrrrrrrl";
    for (size_t column = sweep->figure_count; column-- > 0;) {
        titles = chm_text(job, "%s\t%s", chm_swept_name(sweep, column), titles);
        alignment = chm_text(job, "r%s", alignment);
    }
    chm_texts rows = {0};
    chm_append_text(job, &rows, titles);
    for (const chm_point *point = sweep->points; point < sweep->points + sweep->count; point++) {
        const char *row = point_cells(job, point);
        for (size_t column = sweep->figure_count; column-- > 0;)
            row = chm_text(job, "%s\t%s", chm_swept_value(sweep, point, column), row);
        chm_append_text(job, &rows, row);
    }
    chm_print_columns(job, alignment, &rows);
}

void chm_print_cost(chm_job *job, const chm_study *study)
{
    print_summary(job, study);
    putchar('\n');
    print_chart(job, &study->base.cost);
    putchar('\n');
    if (study->sweep.count)
        print_sweep(job, &study->sweep);
    else
        print_nodes(job, study);
}
