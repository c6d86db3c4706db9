#include "lib/cli/graph/locate.h"

#include <stdlib.h>
#include <string.h>

#include "lib/cli/columns.h"
#include "lib/io/folder.h"
#include "lib/system/system.h"

static const char *program_folder(const chm_cli *cli)
{
    char *path = chm_os_program_path();
    chm_defer(cli->job, free, path);
    return chm_folder_of(cli->job, path ? path : cli->path);
}

static bool can_list(const char *path)
{
    chm_os_folder *folder = chm_os_open_folder(path);
    if (folder)
        chm_os_close_folder(folder);
    return folder != NULL;
}

static chm_texts graph_names(chm_job *job, const char *folder)
{
    size_t count;
    const char **paths = chm_list_folder(job, folder, &count);
    chm_texts names = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = chm_base_name(paths[i]);
        if (chm_has_extension(name, "chm"))
            chm_append_text(job, &names,
                            chm_text(job, "%.*s", (int)(strlen(name) - strlen(".chm")), name));
    }
    return names;
}

const char *chm_locate_graph(const chm_cli *cli, const char *name)
{
    if (chm_base_name(name) != name || strchr(name, '.') ||
        (chm_exists(name) && !chm_is_folder(name)))
        return name;
    /* Relative to the program first, so that a moved or staged installation finds its own. */
    chm_job *job = cli->job;
    const char *home = program_folder(cli);
    const char *folders[] = {
        chm_text(job, "%s/graphs", home),
        chm_text(job, "%s/%s", home, CHM_GRAPHS_FROM_BIN),
        chm_text(job, "%s/graphs", chm_folder_of(job, home)),
        CHM_GRAPHS_FOLDER,
    };
    chm_texts names = {0};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const char *path = chm_text(job, "%s/%s.chm", folders[i], name);
        if (chm_exists(path))
            return path;
        if (names.count == 0 && can_list(folders[i]))
            names = graph_names(job, folders[i]);
    }
    chm_fail(job, "%s: no such file or shipped graph; give the path of a .chm file%s%s", name,
             names.count ? ", or one of " : "", names.count ? chm_joined(job, names) : "");
}
