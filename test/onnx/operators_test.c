/* Operators on cases small enough to work by hand. */
#include "test/onnx/writer.h"

static void check(const char *model, const char *inputs, const char *outputs)
{
    expect_outputs(onnx_graph(model, NULL), inputs, outputs);
}

/* A model with the float input x and the output y. */
static void check_one(const char *shape, const char *nodes, const char *x, const char *y)
{
    check(chm_text(test_job(), "input x f32 %s; %s; output y", shape, nodes), x, y);
}

Test(onnx_operators, the_odd_cell_of_same_padding_goes_on_the_named_side)
{
    const char *model = "const w f32 1x1x3x3 0,1,2,3,4,5,6,7,8; y = Conv x w strides=2,2 auto_pad=";
    check_one("1x1x2x2", chm_text(test_job(), "%sSAME_UPPER", model), "1,1,1,1", "8");
    check_one("1x1x2x2", chm_text(test_job(), "%sSAME_LOWER", model), "1,1,1,1", "24");
}

Test(onnx_operators, convolutions)
{
    check_one("1x2x4",
              "const w f32 2x1x2 1,10,1,-1; const b f32 2 0,100;"
              "y = Conv x w b group=2 dilations=2, pads=1,0",
              "1,2,3,4 5,6,7,9", "20,31,42 94,98,97");
    check_one(
        "1x1x2",
        "const w f32 1x1x3 1,2,3; y = ConvTranspose x w strides=2, pads=1,0 output_padding=1,",
        "1,10", "2,13,20,30,0");
    check_one("1x1x2",
              "const w f32 1x1x3 1,2,3; y = ConvTranspose x w strides=2, auto_pad=SAME_UPPER",
              "1,10", "1,2,13,20");
}

Test(onnx_operators, pools)
{
    check_one(
        "1x1x4",
        "y = AveragePool x kernel_shape=3, strides=2, pads=1,1 ceil_mode=1 count_include_pad=1",
        "3,6,9,12", "3,9,6");
    check_one("1x1x4", "y = AveragePool x kernel_shape=3, strides=2, pads=1,1", "3,6,9,12",
              "4.5,9");
    check_one("1x1x2", "y = MaxPool x kernel_shape=1, strides=2, ceil_mode=1", "-3,6", "-3");
    check_one("1x2x2", "a = GlobalMaxPool x; b = GlobalAveragePool x; y = Sub a b", "1,3,8,2",
              "1,3");
}

Test(onnx_operators, functions)
{
    check_one("2", "y = Selu x", "-1,2", "-1.11133,2.1014");
    check_one("2", "y = Celu x alpha=2.0", "-2,3", "-1.26424,3");
    check_one("2", "y = Mish x", "0,1", "0,0.865098");
    check_one("2", "y = Softsign x", "-3,1", "-0.75,0.5");
    check_one("2", "y = ThresholdedRelu x", "1,2", "0,2");
    check_one("3", "y = HardSigmoid x", "-3,1,3", "0,0.7,1");
    check_one("3", "y = Round x", "0.5,1.5,-2.5", "0,2,-2");
    check("input x f32 3; input top f32 -; y = Clip x _ top; output y", "1,2,3 2", "1,2,2");
}

Test(onnx_operators, integers_divide_and_convert_as_in_c)
{
    check("input x i64 2; const d i64 - 2; q = Div x d; r = Mod x d; s = Mod x d fmod=1; output q "
          "r s",
          "-7,7", "-3,3 1,1 -1,1");
    check("input x f32 3; i = Cast x to=6; b = Cast x to=9; n = Cast i to=3; output i b n",
          "-1.9,0,200.5", "-1,0,200 1,0,1 -1,0,-56");
}

Test(onnx_operators, comparisons_and_choices)
{
    check("input a f32 3; input b f32 1; g = Greater a b; e = LessOrEqual a b; q = Equal a b;"
          "o = Xor e q; y = Where g a b; output g e o y",
          "1,2,3 2", "0,0,1 1,1,0 1,0,0 2,2,3");
    check_one("2", "const m bool 2 0,1; const v f32 - -inf; w = Where m v x; y = Softmax w", "1,5",
              "1,0");
    check_one("2x2", "y = Trilu x upper=0", "1,2,3,4", "1,0,3,4");
    check_one("2", "n = Neg x; y = Mean x x n", "3,6", "1,2");
}

Test(onnx_operators, slices_take_the_extremes_of_int64)
{
    check_one("5",
              "const s i64 1 9223372036854775807; const e i64 1 -9223372036854775808;"
              "const step i64 1 -2; y = Slice x s e _ step",
              "0,1,2,3,4", "4,2,0");
    check("opset 9; input x f32 4; y = Slice x starts=-3, ends=1000,; output y", "0,1,2,3",
          "1,2,3");
}

Test(onnx_operators, rearrangements)
{
    check_one("2x1", "const r i64 2 2,2; y = Tile x r", "1,2", "1,1,2,2,1,1,2,2");
    check_one("1x8x1x1", "y = DepthToSpace x blocksize=2", "0,1,2,3,4,5,6,7", "0,2,4,6,1,3,5,7");
    check_one("1x2x2x2", "y = SpaceToDepth x blocksize=2", "0,1,2,3,4,5,6,7", "0,4,1,5,2,6,3,7");
    check_one("3", "const p i64 2 2,-1; y = Pad x p mode=edge", "1,2,3", "1,1,1,2");
    check("input x f32 5; a,b = Split x num_outputs=2; output b a", "1,2,3,4,5", "4,5 1,2,3");
}

Test(onnx_operators, constant_indices)
{
    check_one("2x2", "const i i64 2x1 1,-2; y = GatherElements x i axis=1", "1,2,3,4", "2,3");
    check_one("2x2", "const i i64 2x2 1,0,0,1; y = GatherND x i", "1,2,3,4", "3,2");
    check_one("2x3", "const i i64 2x2 0,1,1,1; const u f32 2 8,9; y = ScatterND x i u",
              "1,2,3,4,5,6", "1,8,3,4,9,6");
    check_one("2x3", "const i i64 2x2 1,0,0,2; const u f32 2 8,9; y = ScatterND x i u",
              "1,2,3,4,5,6", "1,2,9,8,5,6");
}

Test(onnx_operators, reductions)
{
    check("input x f32 2; a = ReduceL1 x; b = ReduceL2 x; c = ReduceProd x; d = ReduceMin x;"
          "e = ReduceLogSumExp x; f = ArgMin x; output a b c d e f",
          "3,-4", "7 5 -12 -4 3.00091 1");
    check_one("3", "y = ArgMax x select_last_index=1", "5,1,5", "2");
    check_one("3", "const a i64 - 0; y = CumSum x a exclusive=1 reverse=1", "1,2,3", "5,3,0");
}

Test(onnx_operators, softmax_merges_axes_before_opset_13)
{
    check("opset 11; input x f32 1x2x2; y = Softmax x; output y", "0,0,0,0", ".25,.25,.25,.25");
    check("opset 13; input x f32 1x2x2; y = Softmax x axis=1; output y", "0,0,0,0", ".5,.5,.5,.5");
}

Test(onnx_operators, normalisations)
{
    check_one("1x2x1",
              "const g f32 2 2,3; const b f32 2 0,10; y = GroupNormalization x g b num_groups=1",
              "1,5", "-2,13");
    check_one("1x2",
              "const g f32 2 2,3; const b f32 2 0,10; const m f32 2 1,1; const v f32 2 4,9;"
              "y = BatchNormalization x g b m v",
              "3,7", "2,16");
    check("input x f32 2x1; const g f32 1 3; y,m,s = LayerNormalization x g axis=0; output y m s",
          "1,5", "-3,3 3 0.5");
    check_one("2", "y = LpNormalization x", "3,4", "0.6,0.8");
    check_one("1x2x1x1", "y = LRN x size=2 alpha=2.0 beta=1.0", "1,2", "0.166667,0.4");
}

Test(onnx_operators, products)
{
    check("input a f32 2x1; input b f32 2x2; const c f32 - 1; y = Gemm a b c transA=1 alpha=2.0 "
          "beta=3.0; output y",
          "1,2 1,2,3,4", "17,23");
    check("input a f32 2x2; input b f32 2; y = Einsum a b equation='i...,i->...'; output y",
          "1,2,3,4 1,10", "31,42");
    check_one("2x2", "y = Einsum x equation=ji", "1,2,3,4", "1,3,2,4");
}

Test(onnx_operators, resizing)
{
    check_one("2", "const s f32 1 2; y = Resize x _ s mode=linear", "0,4", "0,1,3,4");
    check_one("2",
              "const n i64 1 3; y = Resize x _ _ n mode=linear "
              "coordinate_transformation_mode=align_corners",
              "0,4", "0,2,4");
    check("opset 7; input x f32 2; y = Upsample x scales=2.5,; output y", "1,2", "1,1,1,2,2");
}

/* With zero weights, each sigmoid gate is 1/2, unless a bias opens it. */
Test(onnx_operators, recurrent_layers)
{
    check("input x f32 2x1x1; const w f32 1x4x1 0,0,0,1; const r f32 1x4x1 0,0,0,0;"
          "y,h,c = LSTM x w r direction=reverse; output y h c",
          "100,100", "0.317574,0.231059 0.317574 0.75");
    check("input x f32 1x1x1; input h f32 1x1x1; const w f32 1x3x1 0,0,0; const r f32 1x3x1 0,0,1;"
          "const b f32 1x6 0,0,0,0,0,1; _,p = GRU x w r b _ h; _,q = GRU x w r b _ h "
          "linear_before_reset=1; output p q",
          "0 1", "0.952574 0.880797");
    check_one("1x2x1",
              "const w f32 2x1x1 1,1; y = RNN x w w layout=1 direction=bidirectional "
              "activations=Relu,Relu",
              "1,2", "1,3,3,2");
    check_one("1x1x1",
              "const w f32 1x4x1 0,0,0,1; const p f32 1x3 0,100,0; y = LSTM x w w _ _ _ _ p", "100",
              "0.462117");
    check_one("2x1x1",
              "const w f32 1x3x1 0,0,1; y = GRU x w w activations=HardSigmoid,Relu clip=3.0", "2,8",
              "1,2");
}

Test(onnx_operators, fourier_transforms_of_even_and_odd_length)
{
    check_one("1x5x1", "const hop i64 - 1; const n i64 - 4; y = STFT x hop _ n", "1,2,3,4,0",
              "10,0,-2,2,-2,0 9,0,-2,-3,3,0");
    check_one("1x3x1", "const hop i64 - 1; const w f32 3 0,2,0; y = STFT x hop w", "5,1,7",
              "2,0,-1,-1.73205");
}

Test(onnx_operators, a_scikit_learn_classifier_in_float64)
{
    const chm_graph *graph = onnx_graph(
        "input x f64 Nx2; const w f64 2x2 1,-1,0,1; const b f64 1x2 0,0.5; const classes i32 2 7,9;"
        "const flat i64 1 -1; s = ai.onnx.ml.Scaler x offset=1.0, scale=2.0,1.0; c = Cast s to=11; "
        "m = MatMul c w; a = Add m b;"
        "p = Softmax a; i = ArgMax p axis=1; e = ai.onnx.ml.ArrayFeatureExtractor classes i;"
        "label = Reshape e flat; scores = ai.onnx.ml.ZipMap p classlabels_int64s=7,9; output label "
        "scores",
        NULL);
    expect_outputs(graph, "1,1.5", "9 0.268941,0.731059");
    cr_expect_str_eq(graph->inputs[0].source_type, "f8");
    cr_expect_str_eq(graph->outputs[0].source_type, "i4");
    cr_expect_str_eq(graph->outputs[1].source_type, "f8");
}

Test(onnx_operators, einsum_takes_diagonals_and_several_operands)
{
    check_one("2x2", "y = Einsum x equation=ii", "1,2,3,4", "5");
    check_one("2", "const w f32 2x2 1,2,3,4; y = Einsum x w x equation='i,ij,j->j'", "1,10",
              "31,420");
}
