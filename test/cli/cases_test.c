/* Compiles and runs each folder of test/cases, whose README has the rules, as a user would. */
#include "lib/base/path.h"
#include "lib/io/npy.h"
#include "test/cli/program.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct model_case {
    const char *folder;
    const char *name;
    const char *rules; /* the text of case.json */
} model_case;

/* Where the key's value starts, or NULL. */
static const char *rule(const model_case *c, const char *key)
{
    const char *marker = chm_text(test_job(), "\"%s\"", key), *at = strstr(c->rules, marker);
    return at ? at + strlen(marker) + strspn(at + strlen(marker), ": \n") : NULL;
}

static double number_rule(const model_case *c, const char *key, double otherwise)
{
    const char *value = rule(c, key);
    return value ? strtod(value, NULL) : otherwise;
}

static bool rule_is(const model_case *c, const char *key, const char *word)
{
    const char *value = rule(c, key);
    return value && strncmp(value, word, strlen(word)) == 0;
}

/* The text between the `index`th pair of quotes from `at`. */
static const char *quoted(const char *at, size_t index)
{
    for (size_t i = 0; i <= 2 * index; i++) {
        at = strchr(at, '"');
        cr_assert_not_null(at++);
    }
    return chm_text(test_job(), "%.*s", (int)strcspn(at, "\""), at);
}

static bool excuses(const model_case *c, const char *key, const char *message)
{
    return rule_is(c, key, "true") ||
           (rule_is(c, key, "\"") && strstr(message, quoted(rule(c, key), 0)));
}

/* NULL if there is no such file. */
static const char *numbered_file(const char *folder, const char *stem, size_t k)
{
    const char *path = chm_text(test_job(), "%s/%s_%zu.npy", folder, stem, k);
    return access(path, R_OK) == 0 ? path : NULL;
}

/* The files of one stem as arguments, each after `flag`. */
static const char *file_arguments(const model_case *c, const char *stem, const char *flag)
{
    const char *arguments = "", *names = rule(c, "names");
    for (size_t k = 0; numbered_file(c->folder, stem, k); k++)
        arguments =
            chm_text(test_job(), "%s %s '%s%s%s'", arguments, flag, names ? quoted(names, k) : "",
                     names ? "=" : "", numbered_file(c->folder, stem, k));
    return arguments;
}

/* How an output misses, or NULL if it is close enough. */
static const char *miss(const model_case *c, const char *expected_path, const char *actual_path)
{
    if (!actual_path)
        return "it is missing";
    chm_array wanted = chm_read_npy(test_job(), expected_path),
              got = chm_read_npy(test_job(), actual_path);
    if (wanted.rank != got.rank ||
        memcmp(wanted.shape, got.shape, (size_t)got.rank * sizeof *got.shape) != 0)
        return "its shape differs";
    double *expected = chm_array_values(test_job(), &wanted),
           *actual = chm_array_values(test_job(), &got);
    double masked = number_rule(c, "ignore_below", -INFINITY);
    double tolerance = rule_is(c, "exact", "true") ? 0 : number_rule(c, "rtol", NAN);
    for (size_t i = 0; i < got.count; i++) {
        if (expected[i] < masked)
            expected[i] = actual[i] = 0;
        if (!isnan(tolerance) && !(fabs(actual[i] - expected[i]) <= tolerance * fabs(expected[i])))
            return chm_text(test_job(), "element %zu is %g, not %g", i, actual[i], expected[i]);
    }
    double least = number_rule(c, "min_snr", NAN), snr = snr_db(expected, actual, got.count);
    cr_assert(!isnan(least) || !isnan(tolerance), "%s: case.json sets no bound", c->name);
    return isnan(least) || snr >= least ? NULL
                                        : chm_text(test_job(), "%.1f dB, not %g", snr, least);
}

static void expect_outputs(const model_case *c, const char *written)
{
    cr_assert(numbered_file(c->folder, "output", 0), "%s has no outputs", c->name);
    size_t most = (size_t)number_rule(c, "outputs", 4096);
    bool any_order = rule_is(c, "any_output_order", "true");
    for (size_t k = 0; k < most && numbered_file(c->folder, "output", k); k++) {
        const char *expected = numbered_file(c->folder, "output", k);
        const char *fault = miss(c, expected, numbered_file(written, "output", k));
        for (size_t j = 0; fault && any_order && numbered_file(written, "output", j); j++)
            if (!miss(c, expected, numbered_file(written, "output", j)))
                fault = NULL;
        cr_expect_null(fault, "%s: output %zu: %s", c->name, k, fault);
    }
}

static void check_case(const model_case *c)
{
    const char *stem = numbered_file(c->folder, "calib", 0) ? "calib" : "input";
    const char *samples =
        rule_is(c, "calibrate", "false") ? "" : file_arguments(c, stem, "--calib");
    outcome result =
        call(chm_text(test_job(), "compile '%s'/model.* -o case.chm%s", c->folder, samples));
    if (result.status == 1 && excuses(c, "or_refuses", result.err))
        return;
    if (result.status == 0 && strstr(result.err, "warning") && excuses(c, "or_warns", result.err))
        return;
    if (result.status == 0)
        result = call(chm_text(test_job(), "run case.chm -o '%s'%s", c->name,
                               file_arguments(c, "input", "")));
    cr_expect_eq(result.status, 0, "%s: %s", c->name, result.err);
    if (result.status == 0)
        expect_outputs(c, scratch_path(c->name));
}

Test(cases, each_gives_its_right_result)
{
    const char *chosen = getenv("CHIMERA_CASES");
    const char *pattern =
        chm_text(test_job(), "%s/case.json", chosen ? chosen : SOURCE_ROOT "/test/cases/*");
    glob_t files;
    cr_assert_eq(glob(pattern, 0, NULL, &files), 0, "nothing matches %s", pattern);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *folder = chm_folder_of(test_job(), files.gl_pathv[i]);
        chm_bytes rules = chm_read_file(test_job(), files.gl_pathv[i], 4096);
        check_case(
            &(model_case){folder, chm_base_name(folder),
                          chm_text(test_job(), "%.*s", (int)rules.size, (const char *)rules.data)});
    }
    globfree(&files);
}
