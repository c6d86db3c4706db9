/* Prints docs/operators.md from the importers' tables. Given the page's path, checks it instead. */
#include "lib/compiler/onnx/call.h"
#include "lib/compiler/tflite/operators.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char introduction[] =
    "# Operators\n\n"
    "<!-- Generated: build/test/operator_page > docs/operators.md -->\n\n"
    "What `chimera compile` imports. Anything else is refused, in one error that lists each\n"
    "operator, attribute and type with its nodes. Nodes that the wanted outputs do not need are\n"
    "left out, so `--output NAME` can cut off a tail that is not supported.\n\n"
    "## ONNX\n\n"
    "Opsets 7 to 29. Tensors may be float16, bfloat16, float32, float64, bool, or integers of 4 "
    "to\n"
    "64 bits. Shapes are static, so an input that gives a shape, axes or padding must be "
    "constant,\n"
    "or computed from constants and shapes. A model's own functions are expanded. External "
    "weights\n"
    "must be in or below the model's folder. Integers [are exact](numerics.md#whole-numbers).\n\n"
    "A node may have only the attributes listed. Where values follow one, only those are "
    "accepted.\n\n"
    "| Operator | Attributes | Notes |\n|---|---|---|\n";

static const char tflite_introduction[] =
    "\n## TFLite\n\n"
    "Quantised says whether the operator may have a quantised output. With 8 bits, that output\n"
    "is computed as TFLite's reference kernel does.\n\n"
    "| Operator | Quantised | Notes |\n|---|---|---|\n";

static int by_name(const void *a, const void *b)
{
    return strcmp(((const chm_onnx_operator *)a)->name, ((const chm_onnx_operator *)b)->name);
}

/* "a b=x|y" becomes "a, b (x, y)". */
static const char *attribute_list(chm_job *job, const char *words)
{
    const char *text = "";
    bool in_values = false;
    for (const char *at = words ? words : ""; *at; at++) {
        const char *gap = *at == '=' ? " (" : *at == ' ' && in_values ? "), " : ", ";
        text = chm_text(job, "%s%s", text, strchr(" =|", *at) ? gap : (char[]){*at, 0});
        in_values = *at == '=' || (in_values && *at != ' ');
    }
    return chm_text(job, "%s%s", text, in_values ? ")" : "");
}

static const char *with_row(chm_job *job, const char *page, const char *name, const char *middle,
                            const char *note)
{
    return chm_text(job, "%s| %s | %s | %s |\n", page, name, middle, note ? note : "");
}

static const char *whole_page(chm_job *job)
{
    chm_onnx_operator *all = chm_grow(job, NULL, 0, sizeof *all);
    size_t count = 0;
    for (const chm_onnx_operator *const *table = chm_onnx_tables; *table; table++) {
        for (const chm_onnx_operator *op = *table; op->name; op++) {
            all = chm_grow(job, all, count, sizeof *all);
            all[count++] = *op;
        }
    }
    qsort(all, count, sizeof *all, by_name);
    const char *page = introduction;
    for (size_t i = 0; i < count; i++)
        page =
            with_row(job, page, all[i].name, attribute_list(job, all[i].attributes), all[i].note);
    page = chm_text(job, "%s%s", page, tflite_introduction);
    for (size_t i = 0; i < chm_tfl_operator_count; i++) {
        const chm_tfl_operator *op = &chm_tfl_operators[i];
        page = with_row(job, page, op->name, op->quantised == CHM_TFL_REFUSED ? "" : "yes",
                        op->limits);
    }
    return page;
}

static void print_or_check(chm_job *job, void *path)
{
    const char *page = whole_page(job);
    if (!path) {
        fputs(page, stdout);
        return;
    }
    const chm_bytes file = chm_read_file(job, path, CHM_MAX_MODEL_BYTES);
    if (file.size != strlen(page) || memcmp(file.data, page, file.size) != 0)
        chm_fail(job, "the page is out of date; run build/test/operator_page > docs/operators.md");
}

int main(int argc, char **argv)
{
    chm_job *job = chm_job_new();
    if (!job)
        return 1;
    const bool succeeded = chm_try(job, print_or_check, argc > 1 ? argv[1] : NULL);
    if (!succeeded)
        fprintf(stderr, "%s\n", chm_job_error(job));
    chm_job_free(job);
    return !succeeded;
}
