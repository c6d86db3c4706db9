/* The reports for programs: JSON and CSV. */
#include <inttypes.h>

#include "lib/base/json.h"
#include "lib/base/redirect.h"
#include "lib/cli/cost/study.h"
#include "lib/cli/graph/model.h"
#include "lib/cost/hardware.h"

static void put_cost(chm_json *json, const chimera_cost *cost)
{
    chm_json_count(json, "total", cost->total);
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        chm_json_count(json, chm_categories[i].name, chm_cycles_in(cost, i));
    chm_json_open_line(json, "ExtBytes", '{');
    chm_json_count(json, "LOAD", cost->loaded_bytes);
    chm_json_count(json, "STORE", cost->stored_bytes);
    chm_json_close(json, '}');
    chm_json_count(json, "spilled_bytes", cost->spilled_bytes);
    chm_json_count(json, "peak_ocm_bytes", cost->ocm_bytes);
    chm_json_count(json, "ocm_needed_bytes", cost->ocm_needed_bytes);
    chm_json_count(json, "peak_lrm_bytes", cost->lrm_bytes);
    chm_json_count(json, "macs", cost->source_macs);
    chm_json_count(json, "executed_macs", cost->macs);
    chm_json_number(json, "mac_utilisation", (double)cost->mac_utilisation_ppm / 1e6);
}

static void put_hardware(chm_json *json, const chimera_hardware *h)
{
    chm_json_open(json, "hardware", '{');
    for (size_t i = 0; i < CHM_HARDWARE_FIELDS; i++)
        chm_json_count(json, chm_field_name(i), chm_field_value(h, i));
    chm_json_close(json, '}');
}

static void put_point(chm_json *json, const chm_point *point)
{
    if (point->failure) {
        chm_json_text(json, "error", point->failure);
    } else {
        put_cost(json, &point->cost);
        chm_json_number(json, "runs_per_second", chm_runs_per_second(point));
        chm_json_truth(json, "extrapolation", point->cost.extrapolated);
    }
    put_hardware(json, &point->hardware);
}

static void put_nodes(chm_json *json, const chm_study *study)
{
    chm_json_open(json, "nodes", '[');
    for (uint32_t i = 0; i < study->blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(study->blob)[i];
        chm_json_open_line(json, NULL, '{');
        chm_json_text(json, "name", chm_text_at(study->blob, node->name));
        chm_json_text(json, "op", chm_node_op_name(study->blob, node));
        put_cost(json, &study->nodes[i]);
        chm_json_close(json, '}');
    }
    chm_json_close(json, ']');
}

void chm_print_cost_json(const chm_study *study)
{
    chm_json json = {.stream = chm_results()};
    chm_json_open(&json, NULL, '{');
    put_point(&json, &study->base);
    chm_json_count(&json, "convolution_macs", study->convolution_macs);
    chm_json_count(&json, "removed_macs", study->removed_macs);
    chm_json_count(&json, "added_macs", study->added_macs);
    chm_json_truth(&json, "from_shapes", study->from_shapes);
    put_nodes(&json, study);
    chm_json_open(&json, "sweep", '[');
    for (size_t i = 0; i < study->sweep.count; i++) {
        chm_json_open_line(&json, NULL, '{');
        put_point(&json, &study->sweep.points[i]);
        chm_json_close(&json, '}');
    }
    chm_json_close(&json, ']');
    chm_json_close(&json, '}');
}

static void print_csv_row(const chm_sweep *sweep, const chm_point *point)
{
    const chimera_cost *cost = &point->cost;
    for (size_t column = 0; column < sweep->figure_count; column++)
        printf("%s,", chm_swept_value(sweep, point, column));
    if (point->failure) {
        puts(",,,,,,,,,,,,does not fit");
        return;
    }
    printf("%" PRIu64 ",", cost->total);
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        printf("%" PRIu64 ",", chm_cycles_in(cost, i));
    printf("%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.6f,%.6g,%s\n", cost->loaded_bytes,
           cost->stored_bytes, cost->spilled_bytes, cost->ocm_needed_bytes,
           (double)cost->mac_utilisation_ppm / 1e6, chm_runs_per_second(point),
           cost->extrapolated ? "extrapolation" : "calibrated");
}

void chm_print_cost_csv(const chm_study *study)
{
    const chm_sweep *sweep = &study->sweep;
    for (size_t column = 0; column < sweep->figure_count; column++)
        printf("%s,", chm_swept_name(sweep, column));
    printf("total,");
    for (size_t i = 0; i < CHM_CATEGORIES; i++)
        printf("%s,", chm_categories[i].name);
    puts("loaded_bytes,stored_bytes,spilled_bytes,ocm_needed_bytes,mac_utilisation,"
         "runs_per_second,basis");
    if (!sweep->count)
        print_csv_row(sweep, &study->base);
    for (size_t i = 0; i < sweep->count; i++)
        print_csv_row(sweep, &sweep->points[i]);
}
