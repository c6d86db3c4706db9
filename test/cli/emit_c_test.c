/* `compile --emit-c`: its files are compiled, linked and run. */
#include "lib/compiler/emit/c_source.h"
#include "test/cli/program.h"

#define COMPILE                                                                                    \
    "compile " ASVSPOOF "/asvspoof_backend.onnx --ranges " ASVSPOOF "/asvspoof_backend.tranges "   \
    "--frontend lfcc "
#define CC "cc -std=c11 -Wall -Wextra -Wpedantic -Werror -I'" SOURCE_ROOT "/include' "

/* Stands in for the library's ops: linking fails if any other is asked for. */
static const char dump_program[] =
    "#include <stdio.h>\n"
    "#include \"c/my_graph.h\"\n"
    "struct chimera_op { int unused; };\n"
    "#include \"ops.h\"\n"
    "int main(void) {\n"
    "    FILE *file = fopen(\"dumped\", \"wb\");\n"
    "    fwrite(my_graph_blob, 1, MY_GRAPH_BLOB_SIZE, file);\n"
    "    int ops = 0;\n"
    "    while (my_graph_ops[ops]) ops++;\n"
    "    printf(\"%d ops, arena %d, skew %d, %s %d x %d at %d Hz, %s %d %d\", ops,\n"
    "        MY_GRAPH_ARENA_SIZE, (int)((uintptr_t)my_graph_blob % CHIMERA_ALIGNMENT),\n"
    "        MY_GRAPH_INPUT_0_NAME, MY_GRAPH_INPUT_0_DIM_1, "
    "(int)sizeof(my_graph_input_0_element),\n"
    "        MY_GRAPH_INPUT_0_SAMPLE_RATE, MY_GRAPH_OUTPUT_1_NAME, MY_GRAPH_OUTPUT_1_SIZE,\n"
    "        MY_GRAPH_OUTPUT_1_SCALE * (1 << MY_GRAPH_OUTPUT_1_FRACTION_BITS) == 1);\n"
    "    return fclose(file);\n"
    "}\n";

Test(emit_c, gives_the_blob_its_sizes_and_just_its_ops)
{
    output_of(COMPILE "-o my-graph.chm --emit-c c");
    scratch_text("dump.c", dump_program);
    const char *ops =
        shell(PROGRAM " inspect my-graph.chm | awk '/^Node/ { on = 1; next } !NF { on = 0 } on "
                      "{ print \"const chimera_op chimera_op_\" $2 \" = {0};\" }' | sort -u > ops.h"
                      " && grep -c . ops.h | tr -d '\\n'")
            .out;
    outcome dump = shell(CC "dump.c c/my_graph.c -o dump && ./dump && cmp dumped my-graph.chm");
    cr_assert_eq(dump.status, 0, "%s", dump.err);
    double arena = json_number(output_of("inspect my-graph.chm --json"), "arena_bytes");
    cr_expect_str_eq(dump.out, chm_text(test_job(),
                                        "%s ops, arena %.0f, skew 0, waveform 63840 x 2 at 16000 "
                                        "Hz, logit 4 1",
                                        ops, arena));
}

Test(emit_c, keeps_every_byte_of_a_name)
{
    const char *name = "a\"b\\c?\?/\n1*/\xC3\xA9";
    chm_graph *graph = chm_graph_new(test_job());
    chm_shape shape = {1, {2}};
    chm_tensor *y = chm_reshape(graph, graph_input(graph, name, shape), shape);
    save_graph("g.chm", finished(graph, y), (chm_texts){0});
    output_of("compile g.chm --emit-c .");
    scratch_text("name.c", "#include <stdio.h>\n#include \"g.h\"\n"
                           "int main(void) { return fputs(G_INPUT_0_NAME, stdout) < 0; }\n");
    cr_expect_str_eq(shell(CC "name.c -o name && ./name").out, name);
}

Test(emit_c, any_file_name_gives_an_identifier)
{
    cr_expect_str_eq(chm_c_name(test_job(), "kws v1.2.chm"), "kws_v1_2");
    cr_expect_str_eq(chm_c_name(test_job(), "3x3"), "graph_3x3");
    cr_expect_str_eq(chm_c_name(test_job(), ".chm"), "graph_");
    cr_expect_str_eq(chm_c_name(test_job(), "Chimera.chm"), "graph_Chimera");
}

Test(emit_c, a_failure_writes_no_file)
{
    scratch_text("taken", "");
    expect_message(COMPILE "-o g.chm --emit-c taken", 1, "taken");
    expect_message(COMPILE "-o g.chm --emit-c . --max-arena 1000", 1, "arena");
    expect_message(COMPILE "-o g.c --emit-c .", 2, "would overwrite");
    cr_expect_str_eq(shell("ls").out, "taken\n");
}

Test(emit_c, a_finished_blob_gives_the_same_files_as_its_model)
{
    output_of("compile " QUANTISED_MODEL " -o g.chm --emit-c first --spare-ops top_k");
    output_of("compile g.chm --emit-c second --spare-ops top_k");
    cr_expect_eq(shell("diff -r first second && grep -q chimera_op_top_k second/g.c").status, 0);
    output_of("compile g.chm --emit-c third -o copy.chm");
    cr_expect_eq(shell("cmp g.chm copy.chm && grep -q copy_blob third/copy.h").status, 0);
}

Test(emit_c, a_finished_blob_must_be_whole_and_takes_no_options_of_a_model)
{
    save_echo("g.chm", CHM_SHAPE(1, 4), 0);
    expect_message("compile g.chm --emit-c c --tune cortex-m4", 2, "--tune applies to a model");
    expect_message("compile g.chm --emit-library c --labels a,b", 2, "--labels applies to a model");
    expect_message("compile g.chm --emit-c c --spare-ops conv,convolve", 2, "no op 'convolve'");
    expect_message("compile g.chm --emit-c c --spare-arena 1kB", 2, "--emit-library");
    expect_message("compile g.chm --emit-c c -o g.chm", 2, "would overwrite");
    shell("head -c 200 g.chm >short.chm");
    expect_message("compile short.chm --emit-c c", 1, "cut short");
    cr_expect_str_eq(shell("ls").out, "g.chm\nshort.chm\n");
}

/* Its windows of 512 steps need 32 chunks of 16. */
Test(emit_c, tells_how_a_graph_is_chunked)
{
    save_npy("x.npy", "f4", CHM_SHAPE(1, 6, 512), random_values(6 * 512, -1, 1));
    output_of("compile '" SOURCE_ROOT "/test/streams/motion_cnn.onnx' --calib x.npy --precision "
              "int8 --chunk 16 -o g.chm --emit-c .");
    const double delay = json_number(output_of("inspect g.chm --json"), "delay");
    expect_within(scratch_contents("g.h"),
                  chm_text(test_job(),
                           "G_CHUNK 16\n#define G_TIME_AXIS 2\n#define G_DELAY %.0f\n"
                           "#define G_WARM_UP_RUNS 31\n",
                           delay));
}
