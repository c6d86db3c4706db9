#include <stdio.h>

#include "lib/base/json.h"
#include "lib/base/redirect.h"
#include "lib/cli/columns.h"
#include "lib/cli/commands/commands.h"
#include "lib/cli/flags.h"
#include "lib/cli/graph/chart.h"
#include "lib/cli/graph/model.h"
#include "lib/cli/graph/summary.h"
#include "lib/runtime/tools.h"

enum {
    BAR_WIDTH = 20
};

static const char *place_of(chm_job *job, const chm_header *blob, const chm_tensor_record *tensor)
{
    if (tensor->space == CHM_IN_PORT)
        return "bound";
    return chm_grouped(job, (uint64_t)chm_instance_bytes(blob->ports.count) + tensor->offset);
}

static const char *node_row(chm_job *job, const chm_header *blob, const chm_plan_view *plan,
                            const chm_footprint *footprint, uint32_t index)
{
    const chm_node_record *node = &chm_nodes(blob)[index];
    const char *output = "\t\t";
    if (node->operands.count > 0) {
        const chm_tensor_record *tensor = chm_operand(blob, node, 0);
        output = chm_text(job, "%s\t%s\t%s", chm_type_name((chimera_type)tensor->type),
                          chm_grouped(job, tensor->bytes), place_of(job, blob, tensor));
    }
    uint64_t macs = chm_value64(node->macs);
    const char *instructions =
        footprint->board
            ? chm_text(job, "%s\t", chm_grouped(job, footprint->node_instructions[index]))
            : "";
    return chm_text(job, "%u\t%s\t%s\t%s%s\t%s\t%s\t%s\t%s%s", (unsigned)index,
                    chm_node_op_name(blob, node), macs ? chm_grouped(job, macs) : "-", instructions,
                    output, node->scratch.count ? chm_grouped(job, node->scratch.count) : "-",
                    chm_grouped(job, plan->live_bytes[index]),
                    chm_bar(job, (double)plan->live_bytes[index] / blob->arena_bytes, BAR_WIDTH),
                    chm_shortened(job, chm_text_at(blob, node->name)),
                    index == plan->peak ? "  <- peak" : "");
}

static void print_peak(chm_job *job, const chm_header *blob, const chm_plan_view *plan)
{
    const chm_node_record *node = &chm_nodes(blob)[plan->peak];
    uint64_t start = chm_instance_bytes(blob->ports.count);
    printf("\nThe peak is at node %u, %s '%s'. The arena then holds:\n\n", (unsigned)plan->peak,
           chm_node_op_name(blob, node), chm_text_at(blob, node->name));
    chm_texts rows = {0};
    chm_append_text(job, &rows, "Offset\tBytes\tContents");
    chm_append_text(job, &rows, chm_text(job, "0\t%s\t(instance)", chm_grouped(job, start)));
    size_t count;
    const chm_arena_block *blocks = chm_blocks_at(job, plan, plan->peak, &count);
    for (size_t i = 0; i < count; i++)
        chm_append_text(job, &rows,
                        chm_text(job, "%s\t%s\t%s", chm_grouped(job, blocks[i].offset),
                                 chm_grouped(job, blocks[i].bytes),
                                 chm_shortened(job, blocks[i].name)));
    chm_print_columns(job, "rrl", &rows);
}

static void print_text(chm_job *job, const char *path, const chm_header *blob)
{
    chm_print_summary(job, path, blob);
    if (blob->nodes.count == 0)
        return;
    chm_plan_view plan = chm_view_plan(job, blob);
    const chm_footprint footprint = chm_footprint_of(job, blob);
    chm_texts rows = {0};
    chm_append_text(job, &rows,
                    chm_text(job,
                             "Node\tOp\tMACs\t%sOutput\tBytes\tOffset\tScratch\tIn use\t\tName",
                             footprint.board ? "Instructions\t" : ""));
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        chm_append_text(job, &rows, node_row(job, blob, &plan, &footprint, i));
    putchar('\n');
    chm_print_columns(job, footprint.board ? "rlrrlrrrrll" : "rlrlrrrrll", &rows);
    chm_print_memory_chart(job, blob, &plan, &footprint);
    print_peak(job, blob, &plan);
}

static void put_slots(chm_json *json, const char *key, const chm_slot *slots, size_t count)
{
    chm_json_open(json, key, '[');
    for (const chm_slot *slot = slots; slot < slots + count; slot++) {
        chm_json_open_line(json, NULL, '{');
        chm_json_text(json, "name", slot->name);
        chm_json_open(json, "shape", '[');
        for (int axis = 0; axis < slot->shape.rank; axis++)
            chm_json_count(json, NULL, (uint64_t)slot->shape.dims[axis]);
        chm_json_close(json, ']');
        chm_json_text(json, "type", chm_type_name(slot->format.type));
        chm_json_count(json, "bytes", slot->count * chm_type_size(slot->format.type));
        chm_json_exact(json, "scale", slot->format.scale);
        chm_json_number(json, "zero_point", slot->format.zero);
        if (slot->format.type == CHIMERA_FX32)
            chm_json_number(json, "fraction_bits", chm_fraction_bits(slot->format));
        if (slot->sample_rate)
            chm_json_count(json, "sample_rate", slot->sample_rate);
        chm_json_close(json, '}');
    }
    chm_json_close(json, ']');
}

static void put_estimate(chm_json *json, const char *key, const chm_footprint *f, uint64_t count)
{
    if (f->board)
        chm_json_count(json, key, count);
    else
        chm_json_text(json, key, NULL);
}

static void put_footprint(chm_json *json, const chm_footprint *f)
{
    chm_json_text(json, "processor", f->board ? f->board->name : NULL);
    put_estimate(json, "flash_bytes", f, f->flash);
    put_estimate(json, "code_bytes", f, f->code);
    put_estimate(json, "ram_bytes", f, f->ram);
    put_estimate(json, "stack_bytes", f, f->stack);
    put_estimate(json, "estimated_instructions", f, f->instructions);
    put_estimate(json, "unestimated_nodes", f, f->unestimated);
}

static void put_nodes(chm_json *json, const chm_header *blob, const chm_plan_view *plan,
                      const chm_footprint *f)
{
    chm_json_open(json, "nodes", '[');
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const chm_node_record *node = &chm_nodes(blob)[i];
        chm_json_open_line(json, NULL, '{');
        chm_json_text(json, "name", chm_text_at(blob, node->name));
        chm_json_text(json, "op", chm_node_op_name(blob, node));
        if (node->operands.count > 0)
            chm_json_text(json, "type",
                          chm_type_name((chimera_type)chm_operand(blob, node, 0)->type));
        chm_json_count(json, "macs", chm_value64(node->source_macs));
        chm_json_count(json, "executed_macs", chm_value64(node->macs));
        chm_json_count(json, "live_bytes", plan->live_bytes[i]);
        put_estimate(json, "estimated_instructions", f, f->board ? f->node_instructions[i] : 0);
        chm_json_close(json, '}');
    }
    chm_json_close(json, ']');
}

static void put_metadata(chm_json *json, const chm_header *blob)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    chm_json_open_line(json, "metadata", '{');
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *key = chm_after(chm_text_at(blob, entries[i].key), CHM_USER_KEY);
        if (key)
            chm_json_text(json, key, chm_text_at(blob, entries[i].value));
    }
    chm_json_close(json, '}');
}

static void put_chunking(chm_json *json, const chm_header *blob)
{
    const chm_chunking c = chm_blob_chunking(blob);
    const char *const keys[] = {"chunk", "time_axis", "delay", "warm_up_runs"};
    const uint32_t values[] = {c.chunk, c.axis, c.delay, c.warm_up};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (c.chunk)
            chm_json_count(json, keys[i], values[i]);
        else
            chm_json_text(json, keys[i], NULL);
    }
}

static void print_json(chm_job *job, const chm_header *blob)
{
    chm_signature signature = chm_signature_of_blob(job, blob);
    chm_plan_view plan = chm_view_plan(job, blob);
    const chm_footprint footprint = chm_footprint_of(job, blob);
    chm_json json = {.stream = chm_results()};
    chm_json_open(&json, NULL, '{');
    chm_json_count(&json, "arena_bytes", blob->arena_bytes);
    chm_json_count(&json, "blob_bytes", blob->blob_bytes);
    chm_json_count(&json, "macs", chm_value64(blob->source_macs));
    chm_json_count(&json, "executed_macs", chm_executed_macs(blob));
    chm_json_count(&json, "convolution_macs", chm_recorded_count(blob, "convolution_macs"));
    chm_json_count(&json, "peak_node", plan.peak);
    chm_json_text(&json, "tuning", chm_blob_tuning(blob));
    chm_json_count(&json, "fallback_nodes", chm_fallback_count(blob));
    chm_json_truth(&json, "known_answer", chm_find_entry(blob, "", CHM_ANSWER_KEY) != NULL);
    chm_json_count(&json, "ports_hash", chm_ports_hash(blob));
    put_footprint(&json, &footprint);
    put_chunking(&json, blob);
    put_slots(&json, "inputs", signature.inputs, signature.input_count);
    put_slots(&json, "outputs", signature.outputs, signature.output_count);
    chm_json_open_line(&json, "labels", '[');
    for (size_t i = 0; i < signature.labels.count; i++)
        chm_json_text(&json, NULL, signature.labels.items[i]);
    chm_json_close(&json, ']');
    put_nodes(&json, blob, &plan, &footprint);
    put_metadata(&json, blob);
    chm_json_close(&json, '}');
}

static void inspect(chm_cli *cli)
{
    chm_graph_file file = chm_graph_file_read(cli, cli->operands.items[0]);
    const chm_header *blob = chm_verified_blob(cli->job, &file);
    if (chm_has_flag(cli, "--json"))
        print_json(cli->job, blob);
    else
        print_text(cli->job, file.path, blob);
}

const chm_command chm_inspect_command = {
    .name = "inspect",
    .operands = "GRAPH",
    .summary = "Show a graph's inputs, outputs, nodes and memory plan",
    .details = "GRAPH is a .chm file or the name of a shipped graph.",
    .min_operands = 1,
    .max_operands = 1,
    .groups = {{"Options", chm_json_flags}},
    .run = inspect,
};
