#include "lib/cli/input/paths.h"

#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/input/sample_file.h"
#include "lib/cli/report.h"
#include "lib/io/folder.h"

static const char *input_names(chm_job *job, const chm_signature *signature)
{
    chm_texts names = {0};
    for (size_t i = 0; i < signature->input_count; i++)
        chm_append_text(job, &names, signature->inputs[i].name);
    return chm_joined(job, names);
}

static bool take_prefix(const char **word, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(*word, name, length) != 0 || (*word)[length] != '=')
        return false;
    *word += length + 1;
    return true;
}

/* For NAME=FILE, moves `*word` on to the file and returns the input's index; otherwise -1. */
static int take_name(chm_cli *cli, const chm_signature *signature, const char **word)
{
    const char *equals = strchr(*word, '=');
    if (!equals || chm_exists(*word))
        return -1;
    for (size_t i = 0; i < signature->input_count; i++)
        if (take_prefix(word, signature->inputs[i].name))
            return (int)i;
    for (size_t i = 0; i < signature->input_count; i++)
        if (signature->inputs[i].alias && take_prefix(word, signature->inputs[i].alias))
            return (int)i;
    if (chm_exists(equals + 1))
        chm_fail(cli->job, "%s: the graph has no input '%.*s'; its inputs are: %s", equals + 1,
                 (int)(equals - *word), *word, input_names(cli->job, signature));
    return -1;
}

typedef struct listing {
    chm_cli *cli;
    const chm_slot *input;
    const char *folder;
    chm_texts *paths;
} listing;

static void add_folder(chm_job *job, void *argument)
{
    const listing *call = argument;
    size_t count, skipped = 0;
    const char **entries = chm_list_folder(job, call->folder, &count);
    const char *example = NULL;
    for (size_t i = 0; i < count; i++) {
        if (chm_suits_input(entries[i], call->input) && !chm_is_folder(entries[i]))
            chm_append_text(job, call->paths, entries[i]);
        else if (skipped++ == 0)
            example = chm_base_name(entries[i]);
    }
    const char *kinds = call->input->sample_rate ? "audio, .npy or .bin" : "CSV, .npy or .bin";
    if (skipped == count)
        chm_fail(job, "%s: it holds no %s file; name a folder that does", call->folder, kinds);
    const char *others = skipped > 1 ? chm_text(job, " and %zu more", skipped - 1) : "";
    if (skipped)
        chm_warn(call->cli, call->folder,
                 chm_text(job, "skipped %s%s: not %s", example, others, kinds));
}

static chm_texts for_one_input(chm_cli *cli, const chm_signature *signature, chm_texts words)
{
    chm_texts paths = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        take_name(cli, signature, &word);
        if (chm_is_piped(word) || !chm_is_folder(word))
            chm_append_text(cli->job, &paths, word);
        else if (!chm_try(cli->job, add_folder, &(listing){cli, signature->inputs, word, &paths}))
            chm_report_failure(cli);
    }
    return paths;
}

static chm_texts for_each_input(chm_cli *cli, const chm_signature *signature, chm_texts words)
{
    chm_texts paths = {chm_alloc(cli->job, words.count, sizeof *paths.items), words.count};
    chm_texts unnamed = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        int input = take_name(cli, signature, &word);
        if (input < 0)
            chm_append_text(cli->job, &unnamed, word);
        else if (paths.items[input])
            chm_wrong_call(cli, chm_text(cli->job, "input '%s' is given twice; keep one",
                                         signature->inputs[input].name));
        else
            paths.items[input] = word;
    }
    chm_texts filled = {0};
    for (size_t i = 0; filled.count < unnamed.count; i++) {
        if (!paths.items[i]) {
            paths.items[i] = unnamed.items[filled.count];
            chm_append_text(cli->job, &filled, signature->inputs[i].name);
        }
    }
    /* Aliases come with a TFLite signature, which sorts the inputs by name. */
    if (unnamed.count > 1 && signature->inputs[0].alias)
        chm_warn(cli, unnamed.items[0],
                 chm_text(cli->job,
                          "the files are taken as %s, which need not be the framework's order; "
                          "give each as NAME=FILE",
                          chm_joined(cli->job, filled)));
    return paths;
}

chm_texts chm_input_paths(chm_cli *cli, const chm_signature *signature, chm_texts words)
{
    if (signature->input_count == 1 && words.count > 0)
        return for_one_input(cli, signature, words);
    if (words.count != signature->input_count)
        chm_wrong_call(cli, chm_text(cli->job,
                                     "%s given, but the graph needs one for each input (%s), in "
                                     "that order or as NAME=FILE",
                                     chm_counted(cli->job, words.count, "input file"),
                                     input_names(cli->job, signature)));
    return for_each_input(cli, signature, words);
}
