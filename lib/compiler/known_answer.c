#include "lib/compiler/known_answer.h"

#include <string.h>

#include "lib/compiler/program/write.h"
#include "lib/compiler/runner.h"
#include "lib/runtime/tools.h"

/* Beyond these, the compiler finds an answer only when it is asked to. */
enum {
    MOST_MACS = 1 << 30,
    MOST_BYTES = 64 << 20
};

/* Equal texts are stored once, so it must be no one's name. */
static const char blank[] = "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1";

const char *chm_blank_answer(const chm_compile_options *options)
{
    return options->shapes_only || options->known_answer == CHM_ANSWER_NO ? NULL : blank;
}

/* A second run reads the state that the first one left. Every node counts, so runs need not give a
 * result, but a latch may do nothing until they do. */
static uint32_t runs_to_test(const chm_header *blob)
{
    if (chm_has_op(blob, CHM_OP_LATCH))
        return chm_blob_chunking(blob).warm_up + 2;
    return blob->state.count ? 2 : 1;
}

static bool is_costly(const chm_header *blob)
{
    double macs = 0, bytes = blob->arena_bytes;
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        macs += (double)chm_value64(chm_nodes(blob)[i].macs);
    for (uint32_t i = 0; i < blob->ports.count; i++)
        bytes += chm_tensors(blob)[chm_ports(blob)[i].tensor].bytes;
    return macs * runs_to_test(blob) > MOST_MACS || bytes > MOST_BYTES;
}

static const char *answer_text(chm_job *job, const chm_header *blob)
{
    chm_job *running = chm_job_child(job);
    const chimera_options options = {.size = sizeof options, .backend = "portable"};
    chimera *model = chm_runner_new(running, blob, blob->blob_bytes, &options)->model;
    uint32_t runs = runs_to_test(blob), answer;
    chimera_status status = chm_find_answer(model, runs, &answer);
    if (status != CHIMERA_OK)
        chm_fail(job, "the compiled graph does not run: %s", chimera_status_text(status));
    chm_job_free(running);
    return chm_text(job, "%08x%08x", (unsigned)runs, (unsigned)answer);
}

void chm_record_answer(chm_job *job, chm_header *blob, const chm_compile_options *options,
                       chm_texts *notes)
{
    if (!chm_blank_answer(options))
        return;
    const bool skipped = options->known_answer == CHM_ANSWER_AUTO && is_costly(blob);
    if (skipped)
        chm_append_text(job, notes,
                        "The graph is large, so it has no known answer for a self-test; "
                        "--known-answer yes adds one");
    /* The compiler has no kernel for a custom op. */
    const char *answer = skipped || chm_has_op(blob, CHM_OP_CUSTOM) ? NULL : answer_text(job, blob);
    if (answer)
        memcpy((char *)chm_find_entry(blob, "", CHM_ANSWER_KEY), answer, sizeof blank);
    else
        blob->metadata.count--;
    blob->checksum =
        chm_checksum(chm_at(blob, CHM_CHECKED_FROM), blob->blob_bytes - CHM_CHECKED_FROM);
}
