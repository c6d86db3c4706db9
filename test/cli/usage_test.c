/* Help, wrong calls, and blobs that cannot be used. */

#include "lib/base/file.h"
#include "test/cli/program.h"

Test(usage, help_and_version_go_to_stdout)
{
    cr_expect_str_eq(output_of("--version"), "chimera " CHIMERA_VERSION "\n");
    static const char *const commands[] = {"compile", "run",   "validate",
                                           "inspect", "bench", "cost"};
    const char *overview = output_of("--help");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        expect_within(overview, commands[i]);
        const char *help = output_of(chm_text(test_job(), "%s --help", commands[i]));
        expect_within(help, chm_text(test_job(), "Usage: chimera %s ", commands[i]));
        cr_expect_str_eq(help, output_of(chm_text(test_job(), "help %s", commands[i])));
    }
}

Test(usage, wrong_calls_exit_with_2)
{
    static const char *const cases[][2] = {
        {"", "no command"},
        {"fly", "unknown command 'fly'"},
        {"run", "too few arguments"},
        {"run waveformer", "needs one for each input (input)"},
        {"inspect a b", "unexpected argument 'b'"},
        {"bench waveformer --thread 2", "did you mean --threads?"},
        {"bench waveformer --threads 0", "--threads takes a whole number"},
        {"bench waveformer --threads=2x", "not '2x'"},
        {"bench waveformer --threads", "--threads needs a value"},
        {"bench waveformer --json=1", "takes no value"},
        {"bench waveformer --backend gpu", "one of portable"},
        {"run waveformer x.csv --hop -5", "--hop takes"},
        {"run waveformer x.csv --scale 1/0", "--scale takes a positive number"},
        {"run waveformer x.csv --output y", "give it to compile"},
        {"compile m.onnx", "add -o"},
        {"compile m.onnx -o a -o b", "given twice"},
        {"compile m.onnx -o a --precision int4", "auto|int8|fx32"},
        {"compile m.onnx -o a --tune z80", "cortex-m4"},
        {"compile m.onnx -o a --shape 1x3", "NAME="},
        {"compile m.onnx -o a --labels a,,b", "empty name"},
        {"compile m.onnx -o a --max-arena lots", "a positive size"},
        {"compile m.onnx -o a --save-ranges a", "the same file"},
        {"compile m.onnx -o a --hop 5", "add --calib"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_message(cases[i][0], 2, cases[i][1]);
}

Test(usage, each_fault_of_a_blob_has_its_own_message)
{
    save_echo("good.chm", CHM_SHAPE(2), 0);
    chm_bytes good = chm_read_file(test_job(), scratch_path("good.chm"), SIZE_MAX);
    uint8_t *copy = chm_duplicate(test_job(), good.data, good.size, 1);
    scratch_file("cut.chm", copy, good.size - 16);
    copy[good.size / 2] ^= 1;
    scratch_file("damaged.chm", copy, good.size);
    copy[offsetof(chm_header, version)]++;
    scratch_file("newer.chm", copy, good.size);
    scratch_text("empty.chm", "");
    scratch_text("text.chm", "This is a note, and nothing like a compiled graph.");
    static const char *const cases[][2] = {
        {"cut.chm", "cut.chm: the data is cut short"},
        {"damaged.chm", "damaged.chm: the data is damaged"},
        {"newer.chm", "newer.chm: written by a newer version"},
        {"empty.chm", "empty.chm: it is empty"},
        {"text.chm", "text.chm: not a chimera blob"},
        {"missing.chm", "missing.chm: cannot read it"},
        {"missing", "one of asvspoof, waveformer"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        expect_message(chm_text(test_job(), "inspect %s", cases[i][0]), 1, cases[i][1]);
        expect_message(chm_text(test_job(), "run %s x.csv", cases[i][0]), 1, cases[i][1]);
    }
    expect_message("bench " WAVEFORMER "/waveformer_int8.onnx", 1, "compile this model first");
}

Test(usage, a_moved_installation_finds_its_graphs)
{
    save_echo("moved/bin/" CHM_GRAPHS_FROM_BIN "/echo.chm", CHM_SHAPE(2), 0);
    outcome result = shell("cp " PROGRAM " moved/bin && ln -s moved/bin/chimera link && "
                           "./link inspect echo");
    cr_expect_eq(result.status, 0, "%s", result.err);
    expect_within(result.out, "/moved/");
}

Test(usage, results_that_cannot_be_written_are_a_failure)
{
    outcome result = shell("ulimit -f 1; " PROGRAM " inspect waveformer > listing");
    cr_expect_eq(result.status, 1);
    expect_within(result.err, "cannot write the results");
}
