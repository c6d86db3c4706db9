#include "lib/cli/cost/page.h"

#include "lib/base/path.h"
#include "lib/cli/columns.h"
#include "lib/cli/graph/model.h"

static void put_element(FILE *page, const char *tag, const char *classes, const char *text)
{
    if (classes)
        fprintf(page, "<%s class=\"%s\">", tag, classes);
    else
        fprintf(page, "<%s>", tag);
    chm_put_escaped(page, text);
    fprintf(page, "</%s>", tag);
}

static void put_head(chm_job *job, FILE *page, const chm_study *study)
{
    const char *title = chm_text(job, "Cost of %s", chm_base_name(study->path));
    const chm_point *base = &study->base;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n",
          page);
    put_element(page, "title", NULL, title);
    fputs("\n<style>\n", page);
    for (const char *const *line = chm_page_style; *line; line++)
        fprintf(page, "%s\n", *line);
    fputs("</style>\n</head>\n<body>\n", page);
    put_element(page, "h1", NULL, title);
    fprintf(page, "\n<p>%s &middot; %s &middot; %s</p>\n", chm_array_text(job, &base->hardware),
            chm_memory_text(job, &base->hardware), chm_external_text(job, &base->hardware));
    put_element(page, "p", base->cost.extrapolated ? "basis warn" : "basis",
                chm_basis_text(&base->cost));
    if (study->from_shapes)
        put_element(page, "p", "basis", "from shapes alone, with int8 for float layers");
}

static void put_tile(FILE *page, const char *title, const char *figure, const char *note)
{
    fprintf(page, "<section><p>%s</p><b>%s</b><small>%s</small></section>\n", title, figure, note);
}

static void put_tiles(chm_job *job, FILE *page, const chm_point *base)
{
    const chimera_cost *cost = &base->cost;
    fputs("\n<div class=\"tiles\">\n", page);
    put_tile(page, "Cycles", chm_grouped(job, cost->total),
             chm_text(job, "%.4g ms a run", 1000 / chm_runs_per_second(base)));
    put_tile(page, "Runs a second", chm_rate_text(job, base), "weights loaded on each");
    put_tile(page, "MAC utilisation", chm_utilisation_text(job, cost),
             chm_text(job, "%s MACs", chm_grouped(job, cost->macs)));
    put_tile(page, "Peak OCM", chm_size_text(job, (double)cost->ocm_bytes),
             chm_text(job, "peak LRM %s", chm_size_text(job, (double)cost->lrm_bytes)));
    put_tile(page, "External loads", chm_size_text(job, (double)cost->loaded_bytes),
             chm_text(job, "%s stored", chm_size_text(job, (double)cost->stored_bytes)));
    fputs("</div>\n", page);
}

/* As long as its container when the total is `longest`. */
static void put_bar(FILE *page, const chimera_cost *cost, uint64_t longest)
{
    fprintf(page, "<div class=\"bar\" style=\"width:%.2f%%\">",
            100 * chm_fraction(cost->total, longest));
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        if (chm_cycles_in(cost, i))
            fprintf(page, "<i class=\"c%zu\" style=\"width:%.2f%%\" title=\"%s\"></i>", i,
                    100 * chm_fraction(chm_cycles_in(cost, i), cost->total),
                    chm_categories[i].name);
    fputs("</div>", page);
}

static void put_categories(chm_job *job, FILE *page, const chm_study *study)
{
    const chimera_cost *cost = &study->base.cost;
    fprintf(page, "<section><h2>Where the cycles go</h2><p>MACs: %s.</p>\n",
            chm_macs_text(job, study));
    put_bar(page, cost, cost->total);
    fputs("\n<div class=\"key\">\n", page);
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        fprintf(page, "<div><i class=\"c%zu\"></i>%s <b>%.1f%%</b><small>%s</small></div>\n", i,
                chm_categories[i].name, 100 * chm_fraction(chm_cycles_in(cost, i), cost->total),
                chm_categories[i].meaning);
    fputs("</div></section>\n", page);
}

static void put_charts(chm_job *job, FILE *page, const chm_study *study)
{
    fprintf(page, "<div class=\"pair\">\n<section><h2>On-chip memory over time</h2><p>%s%s.</p>\n",
            chm_spill_text(job, &study->base.cost),
            study->base.cost.spilled_bytes ? "; spills are in red" : "");
    chm_draw_memory(job, page, study);
    fputs("</section>\n<section><h2>Roofline</h2><p>Dots are ops that use the MACs, sized by their "
          "cycles; the ring is the whole run.</p>\n",
          page);
    chm_draw_roofline(job, page, study);
    fputs("</section>\n</div>\n", page);
}

static void put_cycle_titles(FILE *page)
{
    fputs("<th class=\"plot\"></th><th>total</th>", page);
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        put_element(page, "th", NULL, chm_categories[i].name);
    fputs("<th>MAC use</th>", page);
}

static void put_cycle_cells(chm_job *job, FILE *page, const chimera_cost *cost, uint64_t longest)
{
    fputs("<td>", page);
    put_bar(page, cost, longest);
    fprintf(page, "</td><td><b>%s</b></td>", chm_grouped(job, cost->total));
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        put_element(page, "td", NULL, chm_grouped(job, chm_cycles_in(cost, i)));
    put_element(page, "td", NULL, chm_utilisation_text(job, cost));
}

static void put_point(chm_job *job, FILE *page, const chm_point *point, uint64_t longest)
{
    if (point->failure) {
        fputs("<td class=\"text name\" colspan=\"11\">", page);
        chm_put_escaped(page, point->failure);
        fputs("</td>", page);
        return;
    }
    put_cycle_cells(job, page, &point->cost, longest);
    put_element(page, "td", NULL, chm_rate_text(job, point));
    put_element(page, "td", NULL, chm_size_text(job, (double)point->cost.spilled_bytes));
    put_element(page, "td", "text", point->cost.extrapolated ? "extrapolation" : "calibrated");
}

static void put_sweep(chm_job *job, FILE *page, const chm_sweep *sweep)
{
    uint64_t longest = 0;
    for (size_t i = 0; i < sweep->count; i++)
        longest = sweep->points[i].cost.total > longest ? sweep->points[i].cost.total : longest;
    fputs("<section><h2>Sweep</h2><div class=\"scroll\"><table>\n<tr>", page);
    for (size_t column = 0; column < sweep->figure_count; column++)
        put_element(page, "th", NULL, chm_swept_name(sweep, column));
    put_cycle_titles(page);
    fputs("<th>runs/s</th><th>spilled</th><th class=\"text\">basis</th></tr>\n", page);
    for (const chm_point *point = sweep->points; point < sweep->points + sweep->count; point++) {
        fputs("<tr>", page);
        for (size_t column = 0; column < sweep->figure_count; column++)
            put_element(page, "td", NULL, chm_swept_value(sweep, point, column));
        put_point(job, page, point, longest);
        fputs("</tr>\n", page);
    }
    fputs("</table></div></section>\n", page);
}

static void put_nodes(chm_job *job, FILE *page, const chm_study *study)
{
    uint64_t longest = chm_slowest_node(study);
    fputs("<section><h2>Cycles of each op</h2><div class=\"scroll\"><table>\n"
          "<tr><th>node</th><th class=\"text\">op</th><th class=\"text\">name</th>",
          page);
    put_cycle_titles(page);
    fputs("</tr>\n", page);
    for (uint32_t i = 0; i < study->blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(study->blob)[i];
        fprintf(page, "<tr><td>%u</td>", (unsigned)i);
        put_element(page, "td", "text", chm_node_op_name(study->blob, node));
        put_element(page, "td", "text name", chm_text_at(study->blob, node->name));
        put_cycle_cells(job, page, &study->nodes[i], longest);
        fputs("</tr>\n", page);
    }
    fputs("</table></div></section>\n", page);
}

void chm_write_cost_page(chm_job *job, FILE *page, const chm_study *study)
{
    put_head(job, page, study);
    put_tiles(job, page, &study->base);
    put_categories(job, page, study);
    put_charts(job, page, study);
    if (study->sweep.count)
        put_sweep(job, page, &study->sweep);
    put_nodes(job, page, study);
    fputs("</body>\n</html>\n", page);
}
