/* An application may have set a locale in which numbers have a decimal comma. */
#include "chimera/builder.h"
#include "lib/base/file.h"
#include "lib/base/json.h"
#include "lib/compiler/emit/c_source.h"
#include "test/support/scratch.h"

#include <locale.h>
#include <string.h>

static bool has_decimal_comma(void)
{
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    return strcmp(half, "0,5") == 0;
}

static void speak_german(void)
{
    if (!setlocale(LC_ALL, "de_DE") && !setlocale(LC_ALL, "de_DE.UTF-8"))
        cr_skip_test("this machine has no locale de_DE");
    cr_assert(has_decimal_comma());
}

static void write_all_kinds(chm_job *job, void *path)
{
    chm_compile_options options = {0};
    const char *model = SOURCE_ROOT "/test/tflite/models/int8_layers.tflite";
    const char *input = chm_import_file(job, model, &options.source)->inputs[0].name;
    const char *type = chm_text(job, "%s=int16:0.25", input);
    options.source.input_types = ONLY(type);
    chm_compiled compiled = chm_compile(chm_import_file(job, model, &options.source), &options);
    chm_draft *header = chm_draft_new(job, NULL, "net.h");
    chm_write_c_header(header, &(chm_c_graph){compiled.blob, chm_c_name(job, "gr\xFCn.chm"), {0}});
    FILE *file = fopen(path, "wb");
    fputs(header->text, file);
    chm_json_exact(&(chm_json){.stream = file}, "tenth", 0.1);
    fwrite(compiled.blob, 1, compiled.blob_size, file);
    fclose(file);
}

static chm_bytes written(const char *name)
{
    const char *path = scratch_path(name);
    cr_assert(chm_try(test_job(), write_all_kinds, (void *)path), "%s", chm_job_error(test_job()));
    return chm_read_file(test_job(), path, SIZE_MAX);
}

Test(locale, options_blobs_c_and_json_are_those_of_the_c_locale)
{
    chm_bytes plain = written("plain");
    speak_german();
    chm_bytes german = written("german");
    cr_assert_eq(german.size, plain.size);
    cr_expect_arr_eq(german.data, plain.data, plain.size);
    cr_expect(strstr((const char *)german.data, "GR_N_INPUT_0_SCALE 2.50000000e-01F"));
    cr_expect(strstr((const char *)german.data, "\"tenth\": 0.1"));
    cr_expect(has_decimal_comma(), "the application's locale must come back");
}

static chimera_status compile_with_ranges(chimera_builder *builder, const char *ranges)
{
    chimera_tensor_spec x = {sizeof x, "x", .rank = 1, .shape = {4}};
    chimera_op_spec op = {sizeof op, "tanh", .inputs = (const char *[]){"x", NULL}, .output = "y"};
    chimera_compile_spec spec = {sizeof spec, (const char *[]){"y", NULL},
                                 .ranges_path = scratch_text("a.tranges", ranges)};
    const void *blob;
    size_t size;
    chimera_builder_tensor(builder, &x);
    chimera_builder_op(builder, &op);
    return chimera_builder_compile(builder, &spec, &blob, &size);
}

Test(locale, the_builder_reads_ranges_with_a_point)
{
    speak_german();
    chimera_builder *builder = chimera_builder_new();
    cr_expect_eq(compile_with_ranges(builder, "{\"x\": [-1.5, 2.5e0]}"), CHIMERA_OK, "%s",
                 chimera_builder_error(builder));
    chimera_builder_free(builder);
}

Test(locale, messages_have_a_point)
{
    speak_german();
    chimera_builder *builder = chimera_builder_new();
    cr_expect_eq(compile_with_ranges(builder, "{\"x\": [2.5, 1.5]}"), CHIMERA_BUILD_FAILED);
    cr_expect(strstr(chimera_builder_error(builder), "2.5, is above its max, 1.5"), "%s",
              chimera_builder_error(builder));
    cr_expect(has_decimal_comma(), "the application's locale must come back after a failure");
    chimera_builder_free(builder);
}
