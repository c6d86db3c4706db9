/* What the program does to files when its surroundings are against it. */
#include "test/cli/program.h"

enum {
    MANY = 20000 /* samples whose text fills any pipe or buffer */
};

Test(files, closed_streams_do_not_land_in_an_output)
{
    save_echo("g.chm", CHM_SHAPE(1), 0);
    save_npy("x.npy", "f4", CHM_SHAPE(MANY), counting(MANY));
    cr_assert_eq(call("run g.chm x.npy x.npy -o open >/dev/null").status, 0);
    cr_assert_eq(call("run g.chm x.npy x.npy -o no-err >/dev/null 2>&- <&-").status, 0);
    cr_expect_eq(shell("cmp open/output_0.npy no-err/output_0.npy").status, 0);
    expect_message("run g.chm x.npy -o no-out >&-", 1, "cannot write the results");
    cr_expect_neq(shell("test -e no-out/output_0.npy").status, 0);
}

/* The reader of the pipe cuts the file once the run is under way, and held up by the pipe. */
static outcome run_while_cutting(const char *file, size_t size)
{
    save_echo("g.chm", CHM_SHAPE(1), 0);
    save_npy("x.npy", "f4", CHM_SHAPE(MANY), chm_alloc(test_job(), MANY, sizeof(double)));
    scratch_text("last.csv", "7");
    return shell(chm_text(test_job(),
                          "(" PROGRAM " run g.chm x.npy last.csv --json; echo status $? >&2) | "
                          "(head -c 1 >/dev/null; truncate -s %zu %s; tail -n 2)",
                          size, file));
}

Test(files, an_input_that_shrinks_is_an_error_and_the_rest_still_run)
{
    const size_t sizes[] = {0, 4 * (size_t)MANY};
    for (size_t i = 0; i < 2; i++) {
        outcome result = run_while_cutting("x.npy", sizes[i]);
        expect_within(result.err, "x.npy: it shrank while it was being read");
        expect_within(result.err, "status 1");
        expect_within(result.out, "[7]}}\n]\n");
    }
}

Test(files, a_graph_that_shrinks_has_been_read_already)
{
    cr_expect_str_eq(run_while_cutting("g.chm", 0).err, "status 0\n");
}

Test(files, no_output_replaces_an_input)
{
    scratch_text("in/x.csv", "1,2,3,4\n");
    output_of("compile " SMALL_MODEL " --signature encode --calib in -o g.chm --save-ranges r");
    output_of("run g.chm in -o out");
    cr_assert_eq(shell("ln -s in/x.csv link && cp r g.h && cat in/x.csv r out/* >before").status,
                 0);
    static const char *const calls[] = {
        "compile " SMALL_MODEL " --signature encode --calib in -o ./in/x.csv",
        "compile " SMALL_MODEL " --signature encode --calib in/x.csv -o link",
        "compile " SMALL_MODEL " --signature encode --calib in -o g.chm --save-ranges in/x.csv",
        "compile " SMALL_MODEL " --signature encode --ranges r -o r",
        "compile " SMALL_MODEL " --signature encode --ranges g.h -o g.chm --emit-c .",
        "run g.chm out/output_0.npy -o out",
        "run g.chm out -o out/",
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        expect_message(calls[i], 2, "would overwrite");
    cr_expect_eq(shell("cat in/x.csv r out/* | cmp - before").status, 0);
    output_of("compile " SMALL_MODEL " --signature encode --ranges r --save-ranges r -o g.chm");
}
