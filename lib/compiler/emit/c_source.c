#include "lib/compiler/emit/c_source.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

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

static const char *in_capitals(chm_job *job, const char *name)
{
    char *capitals = chm_text(job, "%s", name);
    for (char *at = capitals; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return capitals;
}

/* A question mark could start a trigraph. */
static void write_literal(FILE *stream, const char *text)
{
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(stream, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    fputc('"', stream);
}

static void write_format(FILE *stream, const chm_tensor_record *tensor, const char *macro)
{
    float scale;
    memcpy(&scale, &tensor->scale, sizeof scale);
    if (tensor->type == CHIMERA_FX32)
        fprintf(stream, "#define %s_FRACTION_BITS (%d)\n", macro, -ilogbf(scale));
    fprintf(stream, "#define %s_SCALE %.8eF\n", macro, scale);
    fprintf(stream, "#define %s_ZERO_POINT (%" PRId32 ")\n", macro, tensor->zero);
}

static void write_port(chm_job *job, FILE *stream, const chm_header *blob, uint32_t index,
                       const char *graph)
{
    static const struct {
        const char *constant;
        const char *element;
    } types[] = {
        [CHIMERA_INT8] = {"INT8", "int8_t"},    [CHIMERA_UINT8] = {"UINT8", "uint8_t"},
        [CHIMERA_INT16] = {"INT16", "int16_t"}, [CHIMERA_INT32] = {"INT32", "int32_t"},
        [CHIMERA_FX32] = {"FX32", "int32_t"},
    };
    const chm_port_record *port = &chm_ports(blob)[index];
    const chm_tensor_record *tensor = &chm_tensors(blob)[port->tensor];
    bool is_input = index < blob->input_count;
    const char *name = chm_text(job, "%s_%s_%" PRIu32, graph, is_input ? "input" : "output",
                                is_input ? index : index - blob->input_count);
    const char *macro = in_capitals(job, name);

    fprintf(stream, "\ntypedef %s %s_element;\n", types[tensor->type].element, name);
    fprintf(stream, "#define %s_NAME ", macro);
    write_literal(stream, chm_text_at(blob, port->name));
    fprintf(stream, "\n#define %s_TYPE CHIMERA_%s\n", macro, types[tensor->type].constant);
    for (uint32_t axis = 0; axis < port->rank; axis++)
        fprintf(stream, "#define %s_DIM_%" PRIu32 " %" PRIu32 "\n", macro, axis, port->shape[axis]);
    fprintf(stream, "#define %s_COUNT %" PRIu32 "\n", macro,
            tensor->bytes / chm_type_size(tensor->type));
    fprintf(stream, "#define %s_SIZE %" PRIu32 "\n", macro, tensor->bytes);
    write_format(stream, tensor, macro);
    if (port->sample_rate)
        fprintf(stream, "#define %s_SAMPLE_RATE %" PRIu32 "\n", macro, port->sample_rate);
}

void chm_write_c_header(chm_job *job, FILE *stream, const chm_header *blob, const char *name)
{
    const char *macro = in_capitals(job, name);
    fprintf(stream,
            "/* Written by chimera compile --emit-c. Sizes are in bytes, and for every tensor\n"
            " * real value = (stored value - ZERO_POINT) * SCALE.\n"
            " *\n"
            " *     static _Alignas(CHIMERA_ALIGNMENT) uint8_t arena[%s_ARENA_SIZE];\n"
            " *     chimera_load_subset(%s_blob, %s_BLOB_SIZE, arena, sizeof arena,\n"
            " *                         %s_ops, NULL, &model); */\n",
            macro, name, macro, name);
    fprintf(stream, "#ifndef %s_GRAPH_H\n#define %s_GRAPH_H\n\n#include \"chimera.h\"\n\n", macro,
            macro);
    fputs("#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", stream);
    fprintf(stream, "#define %s_BLOB_SIZE %" PRIu32 "\n", macro, blob->blob_bytes);
    fprintf(stream, "#define %s_ARENA_SIZE %" PRIu32 "\n\n", macro, blob->arena_bytes);
    fprintf(stream, "extern const uint32_t %s_blob[];\n", name);
    fprintf(stream, "extern const chimera_op *const %s_ops[];\n", name);
    for (uint32_t i = 0; i < blob->ports.count; i++)
        write_port(job, stream, blob, i, name);
    fputs("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", stream);
}

static bool uses(const chm_header *blob, uint32_t code)
{
    for (uint32_t i = 0; i < blob->nodes.count; i++)
        if (chm_nodes(blob)[i].op == code)
            return true;
    return false;
}

static void write_ops(FILE *stream, const chm_header *blob, const char *before, const char *after)
{
    for (const chimera_op *const *op = chm_all_ops; *op; op++)
        if (uses(blob, (*op)->code))
            fprintf(stream, "%schimera_op_%s%s\n", before, chm_op_name((*op)->code), after);
}

/* As words, which compile several times faster than bytes. */
static void write_words(FILE *stream, const chm_header *blob)
{
    enum {
        LINE_WORDS = 8
    };
    for (uint32_t i = 0; i < blob->blob_bytes / 4; i++) {
        uint32_t word;
        memcpy(&word, chm_at(blob, 4 * i), sizeof word);
        fprintf(stream, "%s0x%08" PRIX32 ",", i % LINE_WORDS ? " " : "\n    ", word);
    }
}

void chm_write_c_source(FILE *stream, const chm_header *blob, const char *name)
{
    fprintf(stream, "/* Written by chimera compile --emit-c. */\n#include \"%s.h\"\n\n", name);
    write_ops(stream, blob, "extern const chimera_op ", ";");
    fprintf(stream, "\nconst chimera_op *const %s_ops[] = {\n", name);
    write_ops(stream, blob, "    &", ",");
    fprintf(stream, "    NULL,\n};\n\n_Alignas(CHIMERA_ALIGNMENT) const uint32_t %s_blob[] = {",
            name);
    write_words(stream, blob);
    fputs("\n};\n", stream);
}
