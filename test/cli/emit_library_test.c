/* `compile --emit-library`: which files it writes, and what it does to those that are there.
 * .ci/library.sh builds and runs them. */
#include "lib/base/names.h"
#include "lib/base/path.h"
#include "lib/compiler/emit/embedded.h"
#include "lib/compiler/emit/runtime_copy.h"
#include "ops/all.h"
#include "test/cli/program.h"

#include <stdio.h>
#include <string.h>

static void expect_true(const char *command)
{
    const outcome result = shell(command);
    cr_expect_eq(result.status, 0, "%s\n%s%s", command, result.out, result.err);
}

typedef struct symbol {
    char file[100]; /* as a library names it */
    char name[100];
    char kind;
} symbol;

/* What the C compiler made of the same sources. */
static symbol *symbols_of_runtime(size_t *count)
{
    const char *line =
        shell("nm -A -P -g '" BUILD_ROOT "/lib/libchimera.a' | "
              "sed -En 's/.*\\[(\\.\\._ops_)?(.*)\\.o\\]: ((chm|chimera)_\\w+ .).*/\\2 \\3/p'")
            .out;
    symbol *all = NULL;
    for (*count = 0; *line; line = strchr(line, '\n') + 1) {
        all = chm_grow(test_job(), all, *count, sizeof *all);
        symbol *s = &all[(*count)++];
        cr_assert_eq(sscanf(line, "%99s %99s %c", s->file, s->name, &s->kind), 3);
    }
    cr_assert_gt(*count, 100);
    return all;
}

static bool is_marked_shared(const chm_draft *file, const char *name)
{
    for (const char *at = file->text; (at = strstr(at, "CHM_SHARED ")); at++) {
        const char *found = strstr(at, name);
        if (found && found < at + strcspn(at, "{"))
            return true;
    }
    return false;
}

static void expect_complete(chm_job *job, chm_drafts library, const char *op, const symbol *symbols,
                            size_t count)
{
    chm_names files = {0}, defined = {0};
    for (size_t i = 0; i < library.count; i++)
        chm_names_put(job, &files, chm_base_name(library.items[i]->path), library.items[i]);
    for (const symbol *s = symbols; s < symbols + count; s++) {
        chm_draft *file = chm_names_get(&files, s->file);
        if (!file || s->kind == 'U')
            continue;
        chm_names_put(job, &defined, s->name, file);
        if (!is_marked_shared(file, s->name))
            cr_assert_fail("%s is not shared", s->name);
    }
    cr_expect_not_null(chm_names_get(&defined, chm_text(job, "chimera_op_%s", op)), "%s", op);
    for (const symbol *s = symbols; s < symbols + count; s++)
        if (s->kind == 'U' && chm_names_get(&files, s->file) && !chm_names_get(&defined, s->name))
            cr_assert_fail("with %s alone, %s lacks %s", op, s->file, s->name);
}

Test(emit_library, each_op_alone_brings_all_that_it_links)
{
    size_t count;
    const symbol *symbols = symbols_of_runtime(&count);
    const chm_drafts embedded = chm_embedded_files(test_job());
    for (const chimera_op *const *op = chm_all_ops; *op; op++) {
        chm_job *job = chm_job_child(test_job());
        chm_drafts library = {0};
        chm_copy_runtime(job, embedded, ONLY(chm_op_name((*op)->code)), &library);
        expect_complete(job, library, chm_op_name((*op)->code), symbols, count);
        chm_job_free(job);
    }
}

Test(emit_library, has_only_what_the_graph_uses_and_drops_what_it_no_longer_does)
{
    save_echo("g.chm", CHM_SHAPE(1, 4), 0);
    expect_within(output_of("compile g.chm --emit-library fresh"), "in fresh; include g.h");
    expect_true("! ls fresh/src/chimera | grep -E '(conv_|attention|norm|spectrum_|cost).*\\.c'");
    output_of("compile g.chm -o other.chm --emit-library used --spare-ops norm --spare-arena 1kB");
    expect_true("test -f used/src/chimera/kernels_dsp_norm_dsp.c && "
                "grep -q 'OTHER_SPARE_ARENA 1024' used/src/other.h");
    scratch_text("used/src/mine.c", "mine");
    output_of("compile g.chm --emit-library used");
    cr_expect_str_eq(shell("diff -r fresh used").out, "Only in used/src: mine.c\n");
}

Test(emit_library, never_replaces_or_removes_the_users_work)
{
    save_echo("g.chm", CHM_SHAPE(1, 4), 0);
    shell("mkdir project && echo mine >project/CMakeLists.txt");
    expect_message("compile g.chm -o h.chm --emit-library project", 1, "project/CMakeLists.txt");
    cr_expect_str_eq(shell("ls project; cat project/*; ls *.chm").out,
                     "CMakeLists.txt\nmine\ng.chm\n");

    output_of("compile g.chm --emit-library lib");
    shell("echo // mine >>lib/examples/g_example.c && cp -r lib before");
    expect_message("compile g.chm --emit-library lib", 0, "g_example.c");
    expect_message("compile g.chm -o h.chm --emit-library lib", 1, "would be removed");
    expect_true("diff -r before lib");

    shell("echo '00000000 ../g.chm' >>lib/emitted.txt");
    expect_message("compile g.chm --emit-library lib", 1, "emitted.txt");
}

Test(emit_library, line_ends_from_git_are_no_edits)
{
    save_echo("g.chm", CHM_SHAPE(1, 4), 0);
    output_of("compile g.chm --emit-library lib");
    shell("sed -i 's/$/\\r/' lib/emitted.txt lib/src/g*");
    output_of("compile g.chm -o h.chm --emit-library lib");
    cr_expect_str_eq(shell("cd lib/src && LC_ALL=C ls h* g*").out,
                     "h.c\nh.h\nh_graph.c\nh_graph.h\n");
}

Test(emit_library, takes_a_version_only_if_manifests_can_and_hides_no_header)
{
    output_of("compile " QUANTISED_MODEL " --metadata version=2.10.0 --emit-library a");
    expect_within(scratch_contents("a/library.properties"), "name=model\nversion=2.10.0\n");
    output_of("compile " QUANTISED_MODEL
              " --metadata 'version=2\"' -o Features.chm --emit-library b");
    expect_within(scratch_contents("b/library.properties"), "name=graph_Features\nversion=1.0.0\n");
    expect_within(output_of("inspect Features.chm --json"), "{\"version\": \"2\\\"\"}");
}

Test(emit_library, metadata_needs_keys_that_differ)
{
    expect_message("compile " QUANTISED_MODEL " -o g.chm --metadata version", 2, "KEY=VALUE");
    expect_message("compile " QUANTISED_MODEL " -o g.chm --metadata a=1 --metadata a=2", 2,
                   "twice");
}
