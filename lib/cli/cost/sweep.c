/* Reads --sweep. */
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/cli/cost/study.h"

enum {
    MAX_POINTS = 4096
};

static const char *bare_name(size_t figure)
{
    return chm_hardware_flags[figure].name + strlen("--");
}

const char *chm_swept_name(const chm_sweep *sweep, size_t column)
{
    return bare_name(sweep->figures[column]);
}

const char *chm_swept_value(const chm_sweep *sweep, const chm_point *point, size_t column)
{
    return point->figures.texts[sweep->figures[column]];
}

static size_t swept_figure(chm_cli *cli, const chm_sweep *sweep, const char *text)
{
    const char *name = text + strspn(text, "-");
    chm_texts names = {0};
    for (size_t figure = 0; figure < CHM_FIGURES; figure++) {
        size_t length = strlen(bare_name(figure));
        chm_append_text(cli->job, &names, bare_name(figure));
        if (strncmp(name, bare_name(figure), length) != 0 || name[length] != '=')
            continue;
        for (size_t i = 0; i < sweep->figure_count; i++)
            if (sweep->figures[i] == figure)
                chm_wrong_call(cli, chm_text(cli->job, "--sweep names %s twice; join the two lists",
                                             bare_name(figure)));
        return figure;
    }
    chm_wrong_call(cli, chm_text(cli->job,
                                 "--sweep takes the form FLAG=a,b,c, not '%s'; FLAG is one of %s",
                                 text, chm_joined(cli->job, names)));
}

/* Replaces each point by one for each value. */
static void multiply_points(chm_cli *cli, chm_sweep *sweep, const char *text)
{
    size_t figure = swept_figure(cli, sweep, text);
    chm_texts values = chm_split(cli->job, strchr(text, '=') + 1);
    if (values.count > MAX_POINTS / sweep->count)
        chm_wrong_call(
            cli,
            chm_text(cli->job, "--sweep makes more than %d points; give fewer values", MAX_POINTS));
    chm_point *points = chm_alloc(cli->job, sweep->count * values.count, sizeof *points);
    for (size_t i = 0; i < sweep->count * values.count; i++) {
        points[i].figures = sweep->points[i / values.count].figures;
        points[i].figures.texts[figure] = values.items[i % values.count];
    }
    sweep->figures[sweep->figure_count++] = figure;
    sweep->points = points;
    sweep->count *= values.count;
}

chm_sweep chm_sweep_of(chm_cli *cli, const chm_figures *base)
{
    chm_texts lists = chm_flag_texts(cli, "--sweep");
    if (!lists.count)
        return (chm_sweep){0};
    chm_sweep sweep = {.points = chm_alloc(cli->job, 1, sizeof(chm_point)), .count = 1};
    sweep.points->figures = *base;
    for (size_t i = 0; i < lists.count; i++)
        multiply_points(cli, &sweep, lists.items[i]);
    for (size_t i = 0; i < sweep.count; i++)
        sweep.points[i].hardware = chm_hardware_of(cli, &sweep.points[i].figures);
    return sweep;
}
