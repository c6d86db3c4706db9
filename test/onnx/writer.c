#include "test/onnx/writer.h"

#include "lib/base/numbers.h"
#include "lib/compiler/reference/reference.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Protocol Buffers. Field numbers are those of onnx.proto. ---- */

typedef struct message {
    uint8_t *data;
    size_t size;
} message;

static void put_byte(message *m, uint64_t byte)
{
    m->data = chm_grow(test_job(), m->data, m->size, 1);
    m->data[m->size++] = (uint8_t)byte;
}

static void put_varint(message *m, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_byte(m, value | 0x80);
    put_byte(m, value);
}

static void put_int(message *m, uint64_t field, int64_t value)
{
    put_varint(m, field << 3);
    put_varint(m, (uint64_t)value);
}

static void put_real(message *m, uint64_t field, double value, size_t size)
{
    const uint64_t bits = chm_float_to_bits(value, size);
    put_varint(m, field << 3 | (size == 4 ? 5 : 1));
    for (size_t i = 0; i < size; i++)
        put_byte(m, bits >> 8 * i);
}

static void put_message(message *m, uint64_t field, message inner)
{
    put_varint(m, field << 3 | 2);
    put_varint(m, inner.size);
    for (size_t i = 0; i < inner.size; i++)
        put_byte(m, inner.data[i]);
}

static void put_text(message *m, uint64_t field, const char *text)
{
    put_message(m, field, (message){(uint8_t *)text, strlen(text)});
}

/* ---- The text form ---- */

/* The parts that are not empty. Separators inside braces do not count. Ends with NULL. */
static char **split(const char *text, const char *separators)
{
    char *copy = chm_text(test_job(), "%s", text);
    char **parts = chm_alloc(test_job(), strlen(text) + 8, sizeof *parts);
    size_t count = 0;
    int depth = 0;
    for (char *at = copy; *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (depth == 0 && strchr(separators, *at))
            *at = 0;
        else if (at == copy || !at[-1])
            parts[count++] = at;
    }
    return parts;
}

static const char *unwrapped(const char *text)
{
    return chm_text(test_job(), "%.*s", (int)strlen(text) - 2, text + 1);
}

static bool is(const char *word, const char *text)
{
    return word && strcmp(word, text) == 0;
}

static int64_t type_code(const char *name)
{
    char **names = split("f32 u8 i8 u16 i16 i32 i64 string bool f16 f64 u32 u64 c64 c128 bf16 f8 "
                         "- - - u4 i4",
                         " ");
    int64_t code = 0;
    while (names[code] && !is(names[code], name))
        code++;
    return code + 1;
}

static message value_info(char **words)
{
    message info = {0}, shape = {0}, tensor = {0}, type = {0};
    put_text(&info, 1, words[0]);
    for (char **dim = split(words[2], "x-"); *dim; dim++) {
        message one = {0};
        if (isdigit(**dim))
            put_int(&one, 1, strtoll(*dim, NULL, 10));
        else
            put_text(&one, 2, *dim);
        put_message(&shape, 1, one);
    }
    put_int(&tensor, 1, type_code(words[1]));
    put_message(&tensor, 2, shape);
    put_message(&type, 1, tensor);
    put_message(&info, 2, type);
    return info;
}

static void put_entry(message *tensor, const char *key, const char *value)
{
    message entry = {0};
    put_text(&entry, 1, key);
    put_text(&entry, 2, value);
    put_message(tensor, 13, entry);
}

static message initialiser(char **words)
{
    const char *type = words[2], *values = words[4] ? words[4] : "";
    message tensor = {0}, raw = {0};
    put_text(&tensor, 8, words[1]);
    put_int(&tensor, 2, type_code(type));
    for (char **dim = split(words[3], "x-"); *dim; dim++)
        put_int(&tensor, 1, strtoll(*dim, NULL, 10));
    if (is(words[0], "external")) {
        put_entry(&tensor, "location", values);
        put_entry(&tensor, "offset", words[5]);
        put_int(&tensor, 14, 1);
    } else if (is(words[0], "raw")) {
        for (; *values; values += 2)
            put_byte(&raw, strtoul((char[]){values[0], values[1], 0}, NULL, 16));
        put_message(&tensor, 9, raw);
    } else {
        for (char **value = split(values, ","); *value; value++) {
            if (is(type, "f32") || is(type, "f64"))
                put_real(&tensor, is(type, "f32") ? 4 : 10, strtod(*value, NULL),
                         is(type, "f32") ? 4 : 8);
            else
                put_int(&tensor, is(type, "i64") ? 7 : 5, strtoll(*value, NULL, 0));
        }
    }
    return tensor;
}

static message body(const char *text, message *model, bool function);

static message attribute(const char *word)
{
    const char *value = strchr(word, '=') + 1;
    const bool list = strchr(value, ','), real = strchr(value, '.'), text = isalpha(*value);
    message m = {0};
    put_text(&m, 1, chm_text(test_job(), "%.*s", (int)(value - word - 1), word));
    if (*value == '@') {
        put_text(&m, 21, value + 1);
    } else if (*value == '\'') {
        put_text(&m, 4, unwrapped(value));
    } else if (*value == '{') {
        put_message(&m, 6, body(unwrapped(value), NULL, false));
    } else {
        const int type = (text ? 3 : real ? 1 : 2) + (list ? 5 : 0);
        put_int(&m, 20, type);
        for (char **item = split(value, ","); *item; item++) {
            if (text)
                put_text(&m, (uint64_t)type + 1, *item);
            else if (real)
                put_real(&m, (uint64_t)type + 1, strtod(*item, NULL), 4);
            else
                put_int(&m, (uint64_t)type + 1, strtoll(*item, NULL, 10));
        }
    }
    return m;
}

static void put_operator(message *m, uint64_t domain_field, uint64_t name_field, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (dot)
        put_text(m, domain_field, chm_text(test_job(), "%.*s", (int)(dot - name), name));
    put_text(m, name_field, dot ? dot + 1 : name);
}

static message node(char **words)
{
    message m = {0};
    char **outputs = split(words[0], ",");
    put_text(&m, 3, chm_text(test_job(), "%s_node", outputs[0]));
    for (; *outputs; outputs++)
        put_text(&m, 2, is(*outputs, "_") ? "" : *outputs);
    put_operator(&m, 7, 4, words[2]);
    for (char **word = words + 3; *word; word++) {
        if (strchr(*word, '='))
            put_message(&m, 5, attribute(*word));
        else
            put_text(&m, 1, is(*word, "_") ? "" : *word);
    }
    return m;
}

static void put_opset(message *model, int64_t version)
{
    message opset = {0};
    put_int(&opset, 2, version);
    put_message(model, 8, opset);
}

static message body(const char *text, message *model, bool function)
{
    message m = {0};
    for (char **statement = split(text, ";"); *statement; statement++) {
        char **words = split(*statement, " ");
        if (is(words[1], "=")) {
            put_message(&m, function ? 7 : 1, node(words));
        } else if (is(words[0], "input") && !function) {
            put_message(&m, 11, value_info(words + 1));
        } else if (is(words[0], "output") && !function) {
            for (char **name = words + 1; *name; name++)
                put_message(&m, 12, value_info((char *[]){*name, "f32", "-"}));
        } else if (is(words[0], "input") || is(words[0], "output")) {
            put_text(&m, is(words[0], "input") ? 4 : 5, words[1]);
        } else if (is(words[0], "function") && model) {
            message definition = body(unwrapped(words[2]), NULL, true);
            put_operator(&definition, 10, 1, words[1]);
            put_message(model, 25, definition);
        } else if (is(words[0], "opset") && model) {
            put_opset(model, strtoll(words[1], NULL, 10));
        } else if (words[0]) {
            put_message(&m, 5, initialiser(words));
        }
    }
    return m;
}

chm_bytes onnx_bytes(const char *text)
{
    message model = {0};
    put_int(&model, 1, 9);
    put_message(&model, 7, body(text, &model, false));
    if (strncmp(text, "opset", 5) != 0)
        put_opset(&model, 19);
    return (chm_bytes){model.data, model.size};
}

/* ---- Importing and running ---- */

typedef struct attempt {
    const char *text;
    const chm_source_options *options;
    chm_graph *graph;
} attempt;

static void import(chm_job *job, void *argument)
{
    attempt *a = argument;
    const chm_bytes file = onnx_bytes(a->text);
    a->graph = chm_import(job, file.data, file.size, NULL,
                          a->options ? a->options : &(chm_source_options){0});
}

chm_graph *onnx_graph(const char *text, const chm_source_options *options)
{
    attempt a = {text, options, NULL};
    const bool imported = chm_try(test_job(), import, &a);
    cr_assert(imported, "%s\n%s", text, chm_job_error(test_job()));
    return a.graph;
}

const char *onnx_failure(const char *text, const chm_source_options *options)
{
    return failure_of(import, &(attempt){text, options, NULL});
}

static double *take_values(char ***list, const chm_port *port)
{
    double *values = chm_alloc(test_job(), chm_count(port->tensor), sizeof *values);
    for (size_t i = 0; i < chm_count(port->tensor); i++) {
        cr_assert_not_null(**list, "too few values for %s", port->name);
        values[i] = real_value(port, strtod(*(*list)++, NULL));
    }
    return values;
}

void expect_outputs(const chm_graph *graph, const char *inputs, const char *outputs)
{
    char **given = split(inputs, ", "), **wanted = split(outputs, ", ");
    const double **values = chm_alloc(test_job(), graph->input_count, sizeof *values);
    for (size_t k = 0; k < graph->input_count; k++)
        values[k] = take_values(&given, &graph->inputs[k]);
    chm_reference *reference = chm_reference_new(test_job(), graph);
    chm_reference_run(reference, values, NULL, NULL);
    for (size_t k = 0; k < graph->output_count; k++) {
        const chm_port *port = &graph->outputs[k];
        const double *expected = take_values(&wanted, port),
                     *actual = chm_reference_output(reference, k);
        for (size_t i = 0; i < chm_count(port->tensor); i++)
            cr_expect(fabs(actual[i] - expected[i]) <= 1e-5 + 1e-4 * fabs(expected[i]),
                      "%s[%zu] is %g, not %g, in: %s", port->name, i, actual[i], expected[i],
                      outputs);
    }
    cr_expect(!*given && !*wanted, "values are left over in: %s", outputs);
}
