/* Element types, folding and refusals, on cases worked by hand. */
#include "test/onnx/writer.h"

#include <string.h>

static void check(const char *model, const char *inputs, const char *outputs)
{
    expect_outputs(onnx_graph(model, NULL), inputs, outputs);
}

static void expect_refusal(const char *model, const char *part)
{
    const char *message = onnx_failure(model, NULL);
    cr_expect(strstr(message, part), "'%s' is not in: %s", part, message);
}

Test(onnx_types, constants_fold_in_their_own_type)
{
    check("input x f32 1; const a u8 2 200,3; const b i32 1 2000000000; const c f32 1 2049;"
          "s = Add a a; t = Add b b; h = Cast c to=10; g = Cast c to=16; output s t h g",
          "0", "144,6 -294967296 2048 2048");
}

Test(onnx_types, what_no_op_can_run_folds_on_constants)
{
    check("input x f32 3; const m bool 3 1,0,1; const a i32 2 12,10; const b i32 1 6;"
          "const n u8 1 1; const k u8 1 129; y = Compress x m; p = BitwiseAnd a b;"
          "q = BitwiseOr a b; r = BitShift k n direction=LEFT; output y p q r",
          "5,6,7", "5,7 4,2 14,14 2");
    expect_refusal("input x f32 3; y = NonZero x; output y", "only on constants");
}

Test(onnx_types, whole_powers_may_be_negative_or_huge)
{
    check("input a i64 5; input b i64 5; y = Pow a b; output y", "-1,-1,2,-3,0 1001,-2,-1,5,0",
          "-1,1,0,-243,1");
}

Test(onnx_types, an_if_on_data_needs_branches_of_one_shape)
{
    const char *model =
        "input x f32 2; input c bool 1; y = If c then_branch={ t = Log x; output t }"
        " else_branch={ e = %s x; output e }; output y";
    check(chm_text(test_job(), model, "Neg"), "-1,0 0", "1,0");
    expect_refusal(chm_text(test_job(), model, "ReduceSum"), "same shapes");
}

Test(onnx_types, a_dynamic_scale_must_cancel)
{
    const char *start = "input x f32 1x2; const w i8 2x1 1,2; q,s,z = DynamicQuantizeLinear x;"
                        "m = MatMulInteger q w z; f = Cast m to=1;";
    static const char *const ends[] = {"y = Neg s", "y = Tanh f", "y = Mul x s", "y = Add f x",
                                       "n = Neg x; a,b = DynamicQuantizeLinear n; y = Mul f b"};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        expect_refusal(chm_text(test_job(), "%s %s; output y", start, ends[i]),
                       "DynamicQuantizeLinear");
}

Test(onnx_types, a_quantised_table_leaves_a_float_model_float)
{
    chm_graph *graph = onnx_graph(
        "input i i64 2; const t u8 3x2 0,50,100,150,200,250; const s f32 - 0.01; const z u8 - 100;"
        "const w f32 2x2 1,2,3,4; r = Gather t i; e = DequantizeLinear r s z; a = MatMul e w;"
        "b = Add a e; y = MatMul b w; output y",
        NULL);
    expect_outputs(graph, "0,2", "-17,-25 35,51");
    chm_compile_options options = {.calibration =
                                       samples_of(graph, (const double *[]){(double[]){0, 2}}, 1),
                                   .precision = CHM_PRECISION_INT8};
    for (const chm_node *node = chm_compile(graph, &options).graph->first; node;
         node = node->next) {
        cr_expect(node->kind != CHM_GATHER || node->inputs[0]->quantisation);
        cr_expect(node->kind != CHM_BINARY || node->bits == 8);
    }
}

Test(onnx_types, layouts_private_to_a_processor_name_the_remedy)
{
    expect_refusal("input x f32 1x8x2x2; y = com.microsoft.nchwc.ReorderInput x; output y",
                   "ORT_ENABLE_EXTENDED");
}
