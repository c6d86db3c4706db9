#include "lib/compiler/emit/c_source.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "lib/compiler/program/write.h"
#include "lib/runtime/tools.h"
#include "ops/all.h"

const char *chm_c_name(chm_job *job, const char *file_name)
{
    const char *dot = strrchr(file_name, '.');
    int length = (int)(dot ? (size_t)(dot - file_name) : strlen(file_name));
    char *name = chm_text(job, "%.*s", length, file_name);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    /* A chimera.h of ours would hide the library's. */
    bool usable = isalpha((unsigned char)*name) && strcasecmp(name, "chimera") != 0;
    return usable ? name : chm_text(job, "graph_%s", name);
}

char *chm_in_capitals(chm_job *job, const char *name)
{
    char *capitals = chm_text(job, "%s", name);
    for (char *at = capitals; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return capitals;
}

/* A question mark could start a trigraph. */
static void write_literal(chm_draft *file, const char *text)
{
    chm_draft_print(file, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        chm_draft_print(file, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c",
                        *at);
    chm_draft_print(file, "\"");
}

static void write_format(chm_draft *file, const chm_tensor_record *tensor, const char *macro)
{
    float scale;
    memcpy(&scale, &tensor->scale, sizeof scale);
    if (tensor->type == CHIMERA_FX32)
        chm_draft_print(file, "#define %s_FRACTION_BITS (%d)\n", macro, -ilogbf(scale));
    chm_draft_print(file, "#define %s_SCALE %.8eF\n", macro, scale);
    chm_draft_print(file, "#define %s_ZERO_POINT (%" PRId32 ")\n", macro, tensor->zero);
}

const char *chm_c_port_name(chm_job *job, const chm_c_graph *graph, uint32_t port)
{
    const uint32_t inputs = graph->blob->input_count;
    return chm_text(job, "%s_%s_%" PRIu32, graph->name, port < inputs ? "input" : "output",
                    port < inputs ? port : port - inputs);
}

static void write_port(chm_draft *file, const chm_c_graph *graph, uint32_t index)
{
    static const struct {
        const char *constant;
        const char *element;
    } types[] = {
        [CHIMERA_INT8] = {"INT8", "int8_t"},    [CHIMERA_UINT8] = {"UINT8", "uint8_t"},
        [CHIMERA_INT16] = {"INT16", "int16_t"}, [CHIMERA_INT32] = {"INT32", "int32_t"},
        [CHIMERA_FX32] = {"FX32", "int32_t"},
    };
    const chm_header *blob = graph->blob;
    const chm_port_record *port = &chm_ports(blob)[index];
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    const char *name = chm_c_port_name(file->job, graph, index);
    const char *macro = chm_in_capitals(file->job, name);

    chm_draft_print(file, "\ntypedef %s %s_element;\n", types[tensor->type].element, name);
    chm_draft_print(file, "#define %s_NAME ", macro);
    write_literal(file, chm_text_at(blob, port->name));
    chm_draft_print(file, "\n#define %s_TYPE CHIMERA_%s\n", macro, types[tensor->type].constant);
    for (uint32_t axis = 0; axis < port->rank; axis++)
        chm_draft_print(file, "#define %s_DIM_%" PRIu32 " %" PRIu32 "\n", macro, axis,
                        port->shape[axis]);
    chm_draft_print(file, "#define %s_COUNT %" PRIu32 "\n", macro,
                    tensor->bytes / chm_type_size(tensor->type));
    chm_draft_print(file, "#define %s_SIZE %" PRIu32 "\n", macro, tensor->bytes);
    write_format(file, tensor, macro);
    if (port->sample_rate)
        chm_draft_print(file, "#define %s_SAMPLE_RATE %" PRIu32 "\n", macro, port->sample_rate);
}

static void write_chunking(chm_draft *file, chm_chunking chunking, const char *macro)
{
    if (!chunking.chunk)
        return;
    chm_draft_print(file, "/* Each run takes CHUNK new steps along TIME_AXIS, and results lag by "
                          "DELAY steps. After a\n"
                          " * reset, WARM_UP_RUNS give none; chimera_ready tells which. */\n");
    chm_draft_print(file, "#define %s_CHUNK %" PRIu32 "\n", macro, chunking.chunk);
    chm_draft_print(file, "#define %s_TIME_AXIS %" PRIu32 "\n", macro, chunking.axis);
    chm_draft_print(file, "#define %s_DELAY %" PRIu32 "\n", macro, chunking.delay);
    chm_draft_print(file, "#define %s_WARM_UP_RUNS %" PRIu32 "\n\n", macro, chunking.warm_up);
}

void chm_write_c_header(chm_draft *file, const chm_c_graph *graph)
{
    const chm_header *blob = graph->blob;
    const char *name = graph->name, *macro = chm_in_capitals(file->job, name);
    chm_draft_print(file,
                    "/* Written by chimera compile. Sizes are in bytes, and for every tensor\n"
                    " * real value = (stored value - ZERO_POINT) * SCALE.\n"
                    " *\n"
                    " *     static _Alignas(CHIMERA_ALIGNMENT) uint8_t arena[%s_ARENA_SIZE];\n"
                    " *     chimera_load_subset(%s_blob, %s_BLOB_SIZE, arena, sizeof arena,\n"
                    " *                         %s_ops, NULL, &model); */\n",
                    macro, name, macro, name);
    chm_draft_print(file, "#ifndef %s_GRAPH_H\n#define %s_GRAPH_H\n\n#include \"chimera.h\"\n\n",
                    macro, macro);
    chm_draft_print(file, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
    chm_draft_print(file, "#define %s_BLOB_SIZE %" PRIu32 "\n", macro, blob->blob_bytes);
    chm_draft_print(file, "#define %s_ARENA_SIZE %" PRIu32 "\n", macro, blob->arena_bytes);
    chm_draft_print(file, "#define %s_PORTS_HASH 0x%08" PRIX32 "U\n\n", macro,
                    chm_ports_hash(blob));
    write_chunking(file, chm_blob_chunking(blob), macro);
    chm_draft_print(file, "extern const uint32_t %s_blob[];\n", name);
    chm_draft_print(file, "extern const chimera_op *const %s_ops[];\n", name);
    for (uint32_t i = 0; i < blob->ports.count; i++)
        write_port(file, graph, i);
    chm_draft_print(file, "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
}

chm_texts chm_c_ops(chm_job *job, const chm_c_graph *graph)
{
    chm_texts names = {0};
    for (const chimera_op *const *op = chm_all_ops; *op; op++) {
        const char *name = chm_op_name((*op)->code);
        bool wanted = chm_has_op(graph->blob, (*op)->code);
        for (size_t i = 0; i < graph->spare_ops.count; i++)
            wanted |= strcmp(graph->spare_ops.items[i], name) == 0;
        if (wanted)
            chm_append_text(job, &names, name);
    }
    return names;
}

static void write_ops(chm_draft *file, chm_texts ops, const char *before, const char *after)
{
    for (size_t i = 0; i < ops.count; i++)
        chm_draft_print(file, "%schimera_op_%s%s\n", before, ops.items[i], after);
}

/* As words, which compile several times faster than bytes. */
static void write_words(chm_draft *file, const chm_header *blob)
{
    enum {
        LINE_WORDS = 8
    };
    for (uint32_t i = 0; i < blob->blob_bytes / 4; i++) {
        uint32_t word;
        memcpy(&word, chm_at(blob, 4 * i), sizeof word);
        chm_draft_print(file, "%s0x%08" PRIX32 ",", i % LINE_WORDS ? " " : "\n    ", word);
    }
}

void chm_write_c_source(chm_draft *file, const chm_c_graph *graph, const char *header)
{
    const char *name = graph->name;
    const chm_texts ops = chm_c_ops(file->job, graph);
    chm_draft_print(file, "/* Written by chimera compile. */\n#include \"%s\"\n\n", header);
    write_ops(file, ops, "extern const chimera_op ", ";");
    chm_draft_print(file, "\nconst chimera_op *const %s_ops[] = {\n", name);
    write_ops(file, ops, "    &", ",");
    chm_draft_print(
        file, "    NULL,\n};\n\n_Alignas(CHIMERA_ALIGNMENT) const uint32_t %s_blob[] = {", name);
    write_words(file, graph->blob);
    chm_draft_print(file, "\n};\n");
}
