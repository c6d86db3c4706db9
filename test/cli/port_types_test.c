/* --input-type and --output-type: what is refused, and what the numbers in files mean. */
#include "lib/compiler/import.h"
#include "lib/io/npy.h"
#include "test/cli/program.h"

static void save_typed_echo(const char *input, const char *output, const chm_quantisation *own)
{
    chm_graph *graph = chm_graph_new(test_job());
    chm_tensor *x = graph_input(graph, "x", CHM_SHAPE(2));
    x->quantisation = own;
    graph->inputs[0].quantised = own != NULL;
    finished(graph, chm_reshape(graph, x, x->shape));
    chm_compile_options options = {
        .source = {.input_types = {&input, 1}, .output_types = {&output, output != NULL}}};
    chm_apply_port_types(graph, &options.source);
    chm_compiled compiled = chm_compile(graph, &options);
    scratch_file("g.chm", compiled.blob, compiled.blob_size);
}

Test(port_types, only_a_file_of_the_bound_type_holds_stored_values)
{
    save_typed_echo("x=int16:1/4:100", NULL, NULL);
    save_npy("raw.npy", "i2", CHM_SHAPE(2), (double[]){110, -2});
    save_npy("real.npy", "f4", CHM_SHAPE(2), (double[]){2.5, -25.5});
    scratch_text("real.csv", "2.5,-25.5\n");
    EXPECT_Y(output_of("run g.chm raw.npy real.npy real.csv --json"), 2.5, -25.5, 2.5, -25.5, 2.5,
             -25.5);
}

Test(port_types, a_quantised_model_s_files_keep_their_meaning)
{
    save_typed_echo("x=uint8", NULL, chm_quantisation_new(test_job(), CHIMERA_INT8, 0.5, 10));
    save_npy("own.npy", "i1", CHM_SHAPE(2), (double[]){14, -128});
    save_npy("bound.npy", "u1", CHM_SHAPE(2), (double[]){142, 0});
    EXPECT_Y(output_of("run g.chm own.npy bound.npy --json"), 2, -69, 2, -69);
}

Test(port_types, numbers_in_the_wrong_units_get_a_warning)
{
    save_typed_echo("x=int8:1/2", NULL, NULL);
    scratch_text("counts.csv", "3,-20\n");
    scratch_text("large.csv", "100,-20\n");
    scratch_text("small.csv", "0.1,-0.2\n");
    expect_message("run g.chm counts.csv", 0, "for raw counts, add --scale 0.5");
    expect_message("run g.chm large.csv", 0, "1 value beyond the range of input 'x'");
    expect_message("run g.chm small.csv", 0, "mostly lost in the steps of input 'x'");
    EXPECT_Y(output_of("run g.chm counts.csv --scale 1/2 --json"), 1.5, -10);
    EXPECT_Y(output_of("run g.chm counts.csv --scale 1 --json"), 3, -20);
}

Test(port_types, an_output_is_saved_as_stored_and_warns_at_its_limits)
{
    save_typed_echo("x=int8:1", "y=uint8:1/2:10", NULL);
    scratch_text("x.csv", "3,-4\n");
    scratch_text("loud.csv", "127,-4\n");
    EXPECT_Y(output_of("run g.chm x.csv --json -o ."), 3, -4);
    chm_array saved = chm_read_npy(test_job(), scratch_path("output_0.npy"));
    cr_assert(saved.element.kind == 'u' && saved.element.size == 1 && saved.count == 2);
    cr_expect_arr_eq(saved.data, "\x10\x02", 2);
    expect_message("run g.chm loud.csv", 0, "1 value of output 'y' reached the limits");
}

#define COMPILE                                                                                    \
    "compile " WAVEFORMER "/waveformer_int8.onnx --ranges " WAVEFORMER                             \
    "/waveformer_int8.tranges -o g.chm "

Test(port_types, the_header_and_validate_follow_the_types)
{
    output_of(COMPILE "--input-type input=int8:1/128 --output-type logits=int16 --emit-c c");
    const char *header = shell("cat c/g.h").out;
    expect_within(header, "typedef int8_t g_input_0_element;");
    expect_within(header, "#define G_INPUT_0_SCALE 7.81250000e-03F");
    expect_within(header, "typedef int16_t g_output_0_element;");
    const char *json = output_of("validate g.chm " WAVEFORMER "/waveformer_int8.onnx " WAVEFORMER
                                 "/examples/hand_close.csv --json");
    cr_expect_gt(json_number(json, "snr_db"), 25);
}

Test(port_types, bad_specifications_are_refused)
{
    static const char *const cases[][2] = {
        {"--input-type x=int8", "no such input; the graph has: input"},
        {"--output-type input=int8", "no such output; the graph has: logits"},
        {"--input-type input=int4", "must be int8, uint8 or int16"},
        {"--input-type input=int8:", "must be a positive number"},
        {"--input-type input=int8:1/0", "must be a positive number"},
        {"--input-type input=int8:-1", "must be a positive number"},
        {"--input-type input=int8:1:128", "whole number from -128 to 127"},
        {"--input-type input=uint8:1:0.5", "whole number from 0 to 255"},
        {"--input-type input=int8 --input-type input=int16", "already has a type"},
        {"--audio 8000 --input-type input=int8", "always int16 PCM"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_message(chm_text(test_job(), COMPILE "%s", cases[i][0]), 1, cases[i][1]);
    expect_message(COMPILE "--input-type int8", 2, "takes the form NAME=TYPE");
    expect_message("run waveformer x.csv --input-type input=int8", 2, "give it to compile");
}
