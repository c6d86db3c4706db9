/* Quantised models, on cases worked by hand. */
#include "test/onnx/writer.h"

static const chm_node *first_of(const chm_graph *graph, chm_kind kind)
{
    const chm_node *node = graph->first;
    while (node && node->kind != kind)
        node = node->next;
    cr_assert_not_null(node);
    return node;
}

/* A model that may use the scales `one` and `half`, and the int8 zero points `z0` and `z10`. */
static chm_graph *with_scales(const char *rest)
{
    return onnx_graph(chm_text(test_job(),
                               "const one f32 - 1; const half f32 - 0.5;"
                               "const z0 i8 - 0; const z10 i8 - 10; %s",
                               rest),
                      NULL);
}

Test(onnx_quantised, rounding_goes_to_even_and_saturates)
{
    expect_outputs(with_scales("input x f32 4; y = QuantizeLinear x half z10; output y"),
                   "0.25,0.75,-100,100", "10,12,-128,127");
    expect_outputs(
        with_scales("input x f32 1; const k f32 2 0.25,0.75; y = QuantizeLinear k half; output y"),
        "0", "0,2");
}

Test(onnx_quantised, rows_keep_scales_100_times_apart)
{
    const chm_graph *graph = with_scales(
        "input x f32 1x2; const q i8 2x2 1,1,2,2; const s f32 2 0.01,1; const b i32 2 100,100;"
        "w = DequantizeLinear q s axis=1; c = DequantizeLinear b s axis=0; y = Gemm x w c; output "
        "y");
    expect_outputs(graph, "1,10", "1.21,121");
    const chm_quantisation *quantisation = first_of(graph, CHM_DENSE)->inputs[1]->quantisation;
    cr_assert(quantisation && quantisation->channels == 2 && quantisation->inner == 2);
    cr_expect_float_eq(quantisation->scales[1] / quantisation->scales[0], 100, 1e-4);
}

Test(onnx_quantised, a_uint8_convolution_with_weight_zero_point_131)
{
    const chm_graph *graph = with_scales(
        "input x u8 1x1x1x3; const zx u8 - 100; const w u8 1x1x1x2 133,128; const zw u8 - 131;"
        "const b i32 1 8; y = QLinearConv x half zx w half zw one zx b; output y");
    expect_outputs(graph, "110,96,200", "110,25");
    cr_expect(graph->inputs[0].quantised && graph->outputs[0].quantised);
    cr_expect_eq(first_of(graph, CHM_CONV)->inputs[1]->quantisation->zeros[0], 131);
}

Test(onnx_quantised, an_input_takes_the_quantisation_of_a_later_reader)
{
    const chm_graph *graph =
        with_scales("input x i8 1x2; t = Transpose x; y = DequantizeLinear t half z10; output y");
    cr_expect_eq(graph->node_count, 1);
    cr_expect_eq(graph->inputs[0].tensor->quantisation->zeros[0], 10);
    cr_expect_str_eq(graph->outputs[0].tensor->name, "y");
    expect_outputs(graph, "12,0", "1,-5");
}

Test(onnx_quantised, codes_may_be_read_on_other_quantisations_and_as_numbers)
{
    expect_outputs(
        with_scales("input x i8 2; a = DequantizeLinear x half z10; b = DequantizeLinear x one;"
                    "c = Cast x to=1; output a b c"),
        "12,-3", "1,-6.5 12,-3 12,-3");
    expect_outputs(with_scales("input x u8 2; c = Cast x to=1; y = Mul c half; output y"), "255,3",
                   "127.5,1.5");
}

Test(onnx_quantised, operators_on_codes_mean_codes)
{
    expect_outputs(
        with_scales(
            "input x f32 2; const k i8 1 4; const p i64 2 1,0; q = QuantizeLinear x half z10;"
            "r = Relu q; c = Concat k r axis=0; d = Pad c p; y = DequantizeLinear d half z10; "
            "output y"),
        "-20,1", "-5,-3,-5,1");
}

Test(onnx_quantised, wide_and_per_channel_activations_are_computed)
{
    expect_outputs(with_scales("input x f32 2; const z u16 - 1000; q = QuantizeLinear x half z; y "
                               "= DequantizeLinear q half z; output q y"),
                   "300.3,-600", "1601,0 300.5,-500");
    expect_outputs(
        with_scales("input x f32 1x2; const s f32 2 1,4; y = QuantizeLinear x s; output y"), "9,9",
        "9,2");
}

Test(onnx_quantised, onnx_runtime_s_own_operators)
{
    expect_outputs(
        with_scales("input x i8 1x2; const w i8 1x2 1,2; const b i32 1 4; const fine f32 - 0.01;"
                    "a = com.microsoft.QLinearAdd x half z10 w one z0 half z0;"
                    "g = com.microsoft.QGemm x half z10 w half z0 b one z10 transB=1;"
                    "c = com.microsoft.QLinearConcat one z0 x half z10 w one z0 axis=1;"
                    "s = com.microsoft.QLinearSoftmax x half z10 fine z0 opset=13;"
                    "l = com.microsoft.QLinearLeakyRelu x half z10 half z0 alpha=0.5;"
                    "output a g c s l"),
        "14,6", "6,0 10 2,-2,1,2 98,2 4,-2");
    expect_outputs(
        with_scales(
            "input x i8 1x1x2; a = com.microsoft.QLinearGlobalAveragePool x one z0 half z0;"
            "b = com.microsoft.QLinearAveragePool x one z0 one z10 kernel_shape=2,; output a b"),
        "3,5", "8 14");
}

Test(onnx_quantised, dynamic_quantisation_stays_float)
{
    expect_outputs(with_scales("input x f32 1x2; const w i8 2x1 12,6; q,s,z = "
                               "DynamicQuantizeLinear x; m = MatMulInteger q w z z10;"
                               "f = Cast m to=1; both = Mul s half; y = Mul f both; output y"),
                   "0.3,1", "-1.7");
    expect_outputs(
        with_scales(
            "input x f32 1x1x1; const w i8 1x1x4 10,10,10,12;"
            "y = com.microsoft.DynamicQuantizeLSTM x w w _ _ _ _ _ half z10 half z10; output y"),
        "100", "0.231059");
}
