#include "lib/cli/graph/model.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/cli/columns.h"
#include "lib/cli/graph/locate.h"
#include "lib/cli/pool.h"
#include "lib/cli/report.h"
#include "lib/io/folder.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"
#include "ops/core/codes.h"

chm_graph_file chm_graph_file_read(const chm_cli *cli, const char *name)
{
    const char *path = chm_locate_graph(cli, name);
    return (chm_graph_file){path, chm_read_file(cli->job, path, CHM_TOO_LARGE)};
}

const chm_graph *chm_import_model(chm_cli *cli, const char *path, const chm_source_options *options)
{
    const chm_graph *graph = chm_import_file(cli->job, path, options);
    for (size_t i = 0; i < graph->warnings.count; i++)
        chm_warn(cli, path, graph->warnings.items[i]);
    return graph;
}

bool chm_is_source_model(const chm_graph_file *file)
{
    const chm_bytes *bytes = &file->bytes;
    if (chm_is_blob(bytes->data, bytes->size))
        return false;
    return chm_is_tflite(bytes->data, bytes->size) || chm_has_extension(file->path, "onnx tflite");
}

typedef struct compiling {
    const chm_graph *graph;
    const chm_compile_options *options;
    chm_compiled result;
} compiling;

static void compile_graph(chm_job *job, void *argument)
{
    (void)job;
    compiling *call = argument;
    call->result = chm_compile(call->graph, call->options);
}

chm_compiled chm_compile_model(const char *path, const chm_graph *graph,
                               const chm_compile_options *options)
{
    compiling call = {.graph = graph, .options = options};
    chm_about_file(graph->job, path, compile_graph, &call);
    return call.result;
}

static const char *remedy_for(chm_job *job, const chm_graph_file *file, chimera_status status,
                              const chimera_error *error)
{
    switch (status) {
    case CHIMERA_NOT_A_BLOB:
        return chm_is_source_model(file)
                   ? "; compile this model first: chimera compile MODEL -o GRAPH.chm"
                   : "; give a .chm file made by `chimera compile`";
    case CHIMERA_NEWER_VERSION:
        return "; upgrade chimera, or compile the model again with this version";
    case CHIMERA_TRUNCATED:
        return chm_text(job, " (%zu of %zu bytes); copy or compile it again", file->bytes.size,
                        error->needed);
    case CHIMERA_MISSING_OP:
        return chm_text(job, " ('%s'); run it from a program that registers that op",
                        error->name ? error->name : "unknown");
    default:
        return error->name ? chm_text(job, " (at '%s'); copy or compile it again", error->name)
                           : "; copy or compile it again";
    }
}

static void need_ok(chm_job *job, const chm_graph_file *file, chimera_status status,
                    const chimera_error *error)
{
    if (status != CHIMERA_OK)
        chm_fail(job, "%s: %s%s", file->path, chimera_status_text(status),
                 remedy_for(job, file, status, error));
}

const chm_header *chm_verified_blob(chm_job *job, const chm_graph_file *file)
{
    chimera_error error = {0};
    if (file->bytes.size == 0)
        chm_fail(job, "%s: it is empty; copy or compile it again", file->path);
    need_ok(job, file, chm_verify_header(file->bytes.data, file->bytes.size, &error), &error);
    const chm_header *blob = (const chm_header *)file->bytes.data;
    need_ok(job, file, chm_verify_records(blob, &error), &error);
    return blob;
}

const chm_header *chm_runnable_blob(chm_job *job, const chm_graph_file *file)
{
    const chm_header *blob = chm_verified_blob(job, file);
    chimera_error error = {0};
    const chimera_options options = {.error = &error};
    for (uint32_t i = 0; i < blob->nodes.count; i++) {
        const uint32_t op = chm_nodes(blob)[i].op;
        if (!chm_op_name(op))
            need_ok(job, file, CHIMERA_NEWER_VERSION, &error);
        if (op != CHM_OP_CUSTOM)
            need_ok(job, file, chm_verify_node(blob, i, chm_all_ops, &options), &error);
    }
    return blob;
}

static const char *chosen_backend(chm_cli *cli)
{
    const char *name = chm_flag_text(cli, "--backend");
    if (!name)
        return NULL;
    unsigned available = chm_available_backends();
    chm_texts usable = {0};
    bool known = false;
    for (int backend = 0; backend < CHM_BACKENDS; backend++) {
        const char *other = chm_backend_name((chm_backend)backend);
        known |= strcmp(name, other) == 0;
        if (!(available >> backend & 1))
            continue;
        if (strcmp(name, other) == 0)
            return name;
        chm_append_text(cli->job, &usable, other);
    }
    const char *names = chm_joined(cli->job, usable);
    if (known)
        chm_fail(cli->job, "this processor has no back end '%s'; use one of %s", name, names);
    chm_wrong_call(cli, chm_text(cli->job, "--backend takes one of %s, not '%s'", names, name));
}

static chimera_options options_of(chm_cli *cli)
{
    chimera_options options = {.size = sizeof options, .backend = chosen_backend(cli)};
    options.error = chm_alloc(cli->job, 1, sizeof *options.error);
    size_t threads = chm_flag_count(cli, "--threads", CHM_MAX_THREADS);
    options.threads = threads ? threads : 1;
    if (threads > 1) {
        options.parallel_for = chm_thread_pool_run;
        options.parallel_context = chm_thread_pool_new(cli->job, threads);
    }
    return options;
}

static void start_runner(chm_job *job, void *argument)
{
    chm_model *model = argument;
    model->runner = chm_runner_new(job, model->blob, model->blob->blob_bytes, &model->options);
}

chm_model *chm_model_load(chm_cli *cli, const chm_graph_file *file)
{
    chm_job *job = cli->job;
    chm_model *model = chm_alloc(job, 1, sizeof *model);
    model->path = file->path;
    model->options = options_of(cli);
    model->blob = chm_verified_blob(job, file);
    for (uint32_t i = 0; i < model->blob->nodes.count; i++)
        need_ok(job, file, chm_verify_node(model->blob, i, chm_all_ops, &model->options),
                model->options.error);
    chm_about_file(job, file->path, start_runner, model);
    model->signature = chm_signature_of_blob(job, model->blob);
    return model;
}

uint64_t chm_recorded_count(const chm_header *blob, const char *key)
{
    const chm_entry_record *entries = chm_at(blob, blob->metadata.offset);
    for (uint32_t i = 0; i < blob->metadata.count; i++)
        if (strcmp(chm_text_at(blob, entries[i].key), key) == 0)
            return strtoull(chm_text_at(blob, entries[i].value), NULL, 10);
    return 0;
}

const char *chm_node_op_name(const chm_header *blob, const chm_node_record *node)
{
    const char *name =
        node->op == CHM_OP_CUSTOM ? chm_text_at(blob, node->custom) : chm_op_name(node->op);
    return name ? name : "unknown";
}
