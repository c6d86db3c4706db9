#include <string.h>

#include "lib/base/option_values.h"
#include "lib/cli/command.h"

void chm_wrong_call(chm_cli *cli, const char *message)
{
    cli->status = CHM_EXIT_WRONG_CALL;
    chm_fail(cli->job, "%s", message);
}

/* With `whole` false, the first flag whose name starts with the word. */
static const chm_flag *find_flag(const chm_cli *cli, const char *word, size_t length, bool whole)
{
    for (const chm_flag_group *group = cli->command->groups; group->flags; group++)
        for (const chm_flag *flag = group->flags; flag->name; flag++)
            if (strncmp(flag->name, word, length) == 0 && (!whole || !flag->name[length]))
                return flag;
    return NULL;
}

static const chm_flag *known_flag(chm_cli *cli, const char *word, size_t length)
{
    enum {
        TELLING_LENGTH = 5
    };
    const chm_flag *flag = find_flag(cli, word, length, true);
    if (flag)
        return flag;
    const chm_flag *near = length >= TELLING_LENGTH ? find_flag(cli, word, length, false) : NULL;
    if (!near && length >= TELLING_LENGTH)
        near = find_flag(cli, word, TELLING_LENGTH, false);
    const char *hint = near ? chm_text(cli->job, "; did you mean %s?", near->name) : "";
    chm_wrong_call(cli, chm_text(cli->job, "unknown option %.*s%s", (int)length, word, hint));
}

/* Returns how many words it took. */
static size_t take_flag(chm_cli *cli, const char *word, const char *next)
{
    size_t length = strcspn(word, "=");
    const chm_flag *flag = known_flag(cli, word, length);
    const char *attached = word[length] ? word + length + 1 : NULL;
    if (next && strncmp(next, "--", 2) == 0)
        next = NULL;
    const char *value = attached ? attached : next;
    if (!flag->value && attached)
        chm_wrong_call(cli, chm_text(cli->job, "%s takes no value", flag->name));
    if (flag->value && (!value || !*value))
        chm_wrong_call(cli, chm_text(cli->job, "%s needs a value: %s", flag->name, flag->value));
    if (flag->value && !flag->repeats && chm_has_flag(cli, flag->name))
        chm_wrong_call(cli, chm_text(cli->job, "%s is given twice; keep one", flag->name));
    chm_append_text(cli->job, &cli->flags, flag->name);
    chm_append_text(cli->job, &cli->values, flag->value ? value : "");
    return flag->value && !attached ? 2 : 1;
}

static void check_operands(chm_cli *cli)
{
    const chm_command *command = cli->command;
    if (cli->operands.count < command->min_operands)
        chm_wrong_call(cli, chm_text(cli->job, "too few arguments; the form is: %s %s", cli->call,
                                     command->operands));
    if (cli->operands.count > command->max_operands)
        chm_wrong_call(cli, chm_text(cli->job,
                                     "unexpected argument '%s'; an option takes one value, so "
                                     "repeat the option to give more",
                                     cli->operands.items[command->max_operands]));
}

void chm_parse_arguments(chm_cli *cli, char *const *words, size_t count)
{
    bool only_operands = false;
    for (size_t i = 0; i < count;) {
        if (only_operands || words[i][0] != '-' || !words[i][1]) {
            chm_append_text(cli->job, &cli->operands, words[i++]);
        } else if (strcmp(words[i], "--") == 0) {
            only_operands = true;
            i++;
        } else {
            i += take_flag(cli, words[i], i + 1 < count ? words[i + 1] : NULL);
        }
    }
    check_operands(cli);
}

const char *chm_flag_text(const chm_cli *cli, const char *name)
{
    for (size_t i = 0; i < cli->flags.count; i++)
        if (strcmp(cli->flags.items[i], name) == 0)
            return cli->values.items[i];
    return NULL;
}

bool chm_has_flag(const chm_cli *cli, const char *name)
{
    return chm_flag_text(cli, name) != NULL;
}

chm_texts chm_flag_texts(const chm_cli *cli, const char *name)
{
    chm_texts texts = {0};
    for (size_t i = 0; i < cli->flags.count; i++)
        if (strcmp(cli->flags.items[i], name) == 0)
            chm_append_text(cli->job, &texts, cli->values.items[i]);
    return texts;
}

static _Noreturn void refuse_value(chm_cli *cli, const char *name, const char *form)
{
    chm_wrong_call(
        cli, chm_text(cli->job, "%s takes %s, not '%s'", name, form, chm_flag_text(cli, name)));
}

size_t chm_flag_count(chm_cli *cli, const char *name, size_t highest)
{
    const char *text = chm_flag_text(cli, name);
    if (!text)
        return 0;
    const size_t count = chm_count_in(text, highest);
    if (count == 0)
        refuse_value(cli, name, chm_text(cli->job, "a whole number from 1 to %zu", highest));
    return count;
}

double chm_flag_number(chm_cli *cli, const char *name)
{
    const char *text = chm_flag_text(cli, name);
    if (!text)
        return 0;
    const double number = chm_number_in(text);
    if (number == 0)
        refuse_value(cli, name, "a positive number, such as 20, 0.5 or 1/128");
    return number;
}

size_t chm_flag_bytes(chm_cli *cli, const char *name)
{
    const char *text = chm_flag_text(cli, name);
    if (!text)
        return 0;
    const size_t bytes = chm_bytes_in(text);
    if (bytes == 0)
        refuse_value(cli, name, "a positive size, such as 18000, 256kB or 1.5MB");
    return bytes;
}

int chm_flag_choice(chm_cli *cli, const char *name)
{
    const char *text = chm_flag_text(cli, name);
    if (!text)
        return -1;
    const char *choices = find_flag(cli, name, strlen(name), true)->value;
    int index = chm_word_index(text, choices);
    if (index < 0)
        refuse_value(cli, name, choices);
    return index;
}
