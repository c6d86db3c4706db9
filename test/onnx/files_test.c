/* Whole models: stored values, control flow, options, refusals and damage. */
#include "test/onnx/writer.h"
#include "test/support/scratch.h"

#include <string.h>

static void expect_in(const char *message, const char *part)
{
    cr_expect_not_null(strstr(message, part), "'%s' is not in: %s", part, message);
}

Test(onnx_files, every_way_of_storing_a_constant)
{
    expect_outputs(
        onnx_graph(
            "raw a f16 3 003c00c10100; const b f16 1 0x3800; raw c bf16 1 40c0;"
            "const d f64 1 0.1; raw e i16 1 feff; raw f i4 3 7f08; const g i8 1 -5;"
            "raw h i64 1 fdffffffffffffff; i = Constant value_ints=4,5; output a b c d e f g h i",
            NULL),
        "", "1,-2.5,6e-8 0.5 -3 0.1 -2 -1,7,-8 -5 -3 4,5");
}

Test(onnx_files, shape_arithmetic_leaves_no_nodes)
{
    const chm_graph *graph = onnx_graph(
        "input x f32 Nx10; const one i64 - 1; const zero i64 - 0; const part f32 - 0.7;"
        "s = Shape x; n = Gather s one; f = Cast n to=1; m = Mul f part; i = Cast m to=7;"
        "r = Range zero i one; y = Gather x r axis=1; output y",
        NULL);
    cr_expect_eq(graph->node_count, 1);
    expect_outputs(graph, "0,1,2,3,4,5,6,7,8,9", "0,1,2,3,4,5,6");
}

Test(onnx_files, an_open_dimension_needs_shape)
{
    const char *model = "input x f32 Nxlength; y = Neg x; output y";
    expect_in(onnx_failure(model, NULL), "length");
    expect_in(onnx_failure(model, NULL), "--shape x=");
    expect_outputs(onnx_graph(model, &(chm_source_options){.shapes = ONLY("x=1x2")}), "1,2",
                   "-1,-2");
}

Test(onnx_files, set_chooses_a_branch)
{
    const char *model =
        "input x f32 1; input c bool -; n = Neg x;"
        "y = If c then_branch={ t = Exp n; output t } else_branch={ e = GridSample x; "
        "output e }; output y";
    expect_outputs(onnx_graph(model, &(chm_source_options){.sets = ONLY("c=1")}), "1", "0.367879");
    expect_in(onnx_failure(model, NULL), "--set");
    expect_in(onnx_failure(model, NULL), "GridSample");
}

Test(onnx_files, loops_are_unrolled)
{
    expect_outputs(
        onnx_graph(
            "input x f32 3; const zero f32 - 0; const yes bool - 1; const one i64 - 1;"
            "last,all = Loop _ yes zero body={ input i i64 -; input c bool -; input s f32 -;"
            "  v = Gather x i; t = Add s v; more = Less i one; output more t t }; output last all",
            NULL),
        "1,2,4", "3 1,3");
    expect_in(onnx_failure("input x f32 1; y = Loop _ _ x body={ input i i64 -; input c bool -; "
                           "input s f32 1; output c s }; output y",
                           NULL),
              "4096 trips");
}

Test(onnx_files, functions_are_expanded_with_their_caller_s_attributes)
{
    const chm_graph *graph =
        onnx_graph("function local.Leak { input a; b = LeakyRelu a alpha=@slope; output b };"
                   "input x f32 1; h = local.Leak x slope=0.5; y = local.Leak h; output y",
                   NULL);
    expect_outputs(graph, "-200", "-1");
    cr_expect_str_eq(graph->first->name, "h_node/b_node");
    expect_in(onnx_failure("function local.F { input a; b = local.F a; c = local.F b; output c };"
                           "input x f32 1; y = local.F x; output y",
                           NULL),
              "nest");
}

Test(onnx_files, all_refusals_are_listed_at_once)
{
    const char *message = onnx_failure(
        "input x f32 2x2; input words string 1; const k f8 1 0; a = GridSample x; b = "
        "NonMaxSuppression a; c = "
        "acme.Fuse b;"
        "d = Resize c mode=lanczos; e = Relu d colour=3; f = Add e k; g = GridSample f; output g",
        NULL);
    const char *parts[] = {"GridSample: the operator is not supported (node 'a_node', 'g_node')",
                           "NonMaxSuppression",
                           "'b_node'",
                           "acme.Fuse",
                           "'c_node'",
                           "mode=lanczos",
                           "'d_node'",
                           "colour",
                           "'e_node'",
                           "float8e4m3fn",
                           "'f_node'",
                           "string",
                           "input 'words'"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        expect_in(message, parts[i]);
}

Test(onnx_files, output_leaves_out_what_it_does_not_need)
{
    const char *model = "input x f32 1; inner = Neg x; y = GridSample inner; output y";
    expect_outputs(onnx_graph(model, &(chm_source_options){.outputs = ONLY("inner")}), "2", "-2");
    expect_in(onnx_failure(model, &(chm_source_options){.outputs = ONLY("typo")}),
              "no tensor 'typo'");
}

Test(onnx_files, invalid_models_are_explained)
{
    static const char *const cases[][2] = {
        {"y = Add x nothing", "'nothing'"},
        {"y = Add x", "input 1 is missing"},
        {"y = Neg x x", "at most 1"},
        {"y = Softmax x axis=3", "axis 3"},
        {"y = Reshape x x", "must be constant"},
        {"const k f32 3 1,2; y = Add x k", "2 values"},
        {"raw k f32 99999x99999 00; y = Add x k", "limit"},
        {"m,y = MaxPool x kernel_shape=1,", "output 1 is not supported"},
        {"const s f32 - 0; y = QuantizeLinear x s", "scale 0"},
        {"y = DynamicQuantizeLinear x", "DynamicQuantizeLinear"},
        {"external k f32 1 weights.bin 0; y = Add x k", "weights.bin"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_in(onnx_failure(chm_text(test_job(), "input x f32 1x1x2; %s; output y", cases[i][0]),
                               NULL),
                  cases[i][1]);
    expect_in(onnx_failure("opset 99; input x f32 1; output x", NULL), "opset 99");
}

typedef struct source {
    chm_bytes file;
    const char *folder;
    chm_graph *graph;
} source;

static void import_source(chm_job *job, void *argument)
{
    source *s = argument;
    s->graph = chm_import(job, s->file.data, s->file.size, s->folder, &(chm_source_options){0});
}

static const char *external_failure(const char *folder, const char *place)
{
    const char *text = chm_text(test_job(), "external w u8 2 %s; output w", place);
    return failure_of(import_source, &(source){onnx_bytes(text), folder, NULL});
}

Test(onnx_files, external_weights_come_from_the_model_s_folder)
{
    scratch_text("w.bin", "ABC");
    const char *folder = scratch_path(".");
    source s = {onnx_bytes("external w u8 2 w.bin 1; output w"), folder, NULL};
    cr_assert(chm_try(test_job(), import_source, &s));
    expect_outputs(s.graph, "", "66,67");
    expect_in(external_failure(folder, "w.bin 2"), "'w.bin' is cut short");
    expect_in(external_failure(folder, "gone.bin 0"), "gone.bin");
    expect_in(external_failure(folder, "../w.bin 0"), "not a file in the model's folder");
    expect_in(external_failure(folder, "/w.bin 0"), "not a file in the model's folder");
}

static const char small_model[] =
    "input x f32 1x1x4; const w f32 2x1x2 1,2,3,4; const s f32 - 0.5; const shape i64 2 2,-1;"
    "c = Conv x w pads=1,0 strides=2,; q = QuantizeLinear c s; p = MaxPool q kernel_shape=2,;"
    "r = Reshape p shape; y = DequantizeLinear r s; output y";

/* Each in memory of exactly its size, so that a sanitiser sees any read past the end. */
static bool imports(chm_bytes file, size_t size, size_t changed, uint8_t change)
{
    chm_job *job = chm_job_child(test_job());
    uint8_t *copy = chm_duplicate(job, file.data, size, 1);
    if (changed < size)
        copy[changed] ^= change;
    const bool imported = chm_try(job, import_source, &(source){{copy, size}, NULL, NULL});
    chm_job_free(job);
    return imported;
}

Test(onnx_files, another_kind_of_file_is_told_from_a_damaged_one)
{
    source zip = {{(const uint8_t *)"PK\3\4", 4}, NULL, NULL};
    expect_in(failure_of(import_source, &zip), "neither an ONNX nor a TFLite model");
}

Test(onnx_files, a_cut_file_is_refused)
{
    const chm_bytes file = onnx_bytes(small_model);
    cr_assert(imports(file, file.size, 0, 0));
    for (size_t size = 1; size < file.size; size++) {
        cr_assert_not(imports(file, size, 0, 0), "%zu bytes were enough", size);
        expect_in(chm_job_error(test_job()), "cut short or damaged");
    }
}

Test(onnx_files, a_flipped_bit_never_crashes)
{
    const chm_bytes file = onnx_bytes(small_model);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * file.size; bit++)
        refused += !imports(file, file.size, bit / 8, (uint8_t)(1U << bit % 8));
    cr_expect_gt(refused, 4 * file.size, "most of the file is structure");
}
