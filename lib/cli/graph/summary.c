#include "lib/cli/graph/summary.h"

#include "lib/cli/columns.h"
#include "lib/cli/graph/signature.h"
#include "lib/compiler/firmware/footprint.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

uint64_t chm_executed_macs(const chm_header *blob)
{
    uint64_t macs = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        macs += chm_value64(chm_nodes(blob)[i].macs);
    return macs;
}

uint32_t chm_fallback_count(const chm_header *blob)
{
    chm_backend backend = chm_choose_backend(NULL);
    uint32_t count = 0;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        if (chm_verify_node(blob, i, chm_all_ops, &(chimera_options){0}) == CHIMERA_OK)
            count += chm_node_falls_back(blob, i, chm_all_ops, backend);
    return count;
}

static const char *tuning_row(chm_job *job, const chm_header *blob)
{
    const char *tuning = chm_blob_tuning(blob);
    uint32_t count = chm_fallback_count(blob);
    return chm_text(job, "Tuning\t%s; on this machine, %s on fallback kernels",
                    tuning ? tuning : "not recorded",
                    count ? chm_counted(job, count, "node") : "no node");
}

static void add_slots(chm_job *job, chm_texts *rows, const char *title, const chm_slot *slots,
                      size_t count)
{
    for (const chm_slot *slot = slots; slot < slots + count; slot++) {
        const char *format =
            slot->sample_rate ? chm_text(job, "int16 audio at %u Hz", (unsigned)slot->sample_rate)
                              : chm_format_text(job, slot->format);
        chm_append_text(job, rows,
                        chm_text(job, "%s\t%s: %s, %s", title, slot->name,
                                 chm_shape_text(job, &slot->shape), format));
    }
}

/* To three digits, which is more than an estimate is good for. */
static const char *roughly(chm_job *job, uint64_t count)
{
    uint64_t unit = 1;
    while (count / unit >= 1000)
        unit *= 10;
    return chm_grouped(job, (count + unit / 2) / unit * unit);
}

static void add_footprint(chm_job *job, chm_texts *rows, const chm_header *blob)
{
    const chm_footprint f = chm_footprint_of(job, blob);
    if (!f.board)
        return;
    chm_append_text(job, rows,
                    chm_text(job, "Flash\t%s: the blob, and about %s of code for %s",
                             chm_bytes_text(job, f.flash), roughly(job, f.code), f.board->name));
    chm_append_text(job, rows,
                    chm_text(job, "RAM\t%s: the arena, %s of inputs and outputs, and %s of stack",
                             chm_bytes_text(job, f.ram), chm_grouped(job, f.bound),
                             chm_grouped(job, f.stack)));
    const char *gap = f.unestimated ? chm_text(job, ", and those of %s with no estimate",
                                               chm_counted(job, f.unestimated, "node"))
                                    : "";
    chm_append_text(job, rows,
                    chm_text(job, "Run\tabout %s instructions on %s%s",
                             roughly(job, f.instructions), f.board->name, gap));
}

static void add_metadata(chm_job *job, chm_texts *rows, const chm_header *blob)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++) {
        const char *key = chm_after(chm_text_at(blob, entries[i].key), CHM_USER_KEY);
        if (key)
            chm_append_text(job, rows,
                            chm_text(job, "Metadata\t%s=%s", chm_shortened(job, key),
                                     chm_shortened(job, chm_text_at(blob, entries[i].value))));
    }
}

static void add_chunking(chm_job *job, chm_texts *rows, const chm_header *blob)
{
    const chm_chunking c = chm_blob_chunking(blob);
    if (c.chunk)
        chm_append_text(job, rows,
                        chm_text(job,
                                 "Chunk\t%s on axis %u, with a delay of %s; results from run %s on",
                                 chm_counted(job, c.chunk, "step"), (unsigned)c.axis,
                                 chm_grouped(job, c.delay), chm_grouped(job, c.warm_up + 1)));
}

void chm_print_summary(chm_job *job, const char *path, const chm_header *blob)
{
    chm_signature signature = chm_signature_of_blob(job, blob);
    chm_texts rows = {0};
    chm_append_text(
        job, &rows,
        chm_text(job, "Graph\t%s, %s", path, chm_counted(job, blob->nodes.count, "node")));
    add_slots(job, &rows, "Input", signature.inputs, signature.input_count);
    add_slots(job, &rows, "Output", signature.outputs, signature.output_count);
    add_chunking(job, &rows, blob);
    if (signature.labels.count)
        chm_append_text(job, &rows, chm_text(job, "Labels\t%s", chm_joined(job, signature.labels)));
    add_metadata(job, &rows, blob);
    chm_append_text(job, &rows,
                    chm_text(job, "MACs\t%s in the source, %s executed",
                             chm_grouped(job, chm_value64(blob->source_macs)),
                             chm_grouped(job, chm_executed_macs(blob))));
    chm_append_text(job, &rows, chm_text(job, "Blob\t%s", chm_bytes_text(job, blob->blob_bytes)));
    chm_append_text(job, &rows, chm_text(job, "Arena\t%s", chm_bytes_text(job, blob->arena_bytes)));
    chm_append_text(job, &rows, tuning_row(job, blob));
    add_footprint(job, &rows, blob);
    chm_print_columns(job, "ll", &rows);
}
