#include "lib/base/path.h"

#include <string.h>
#include <strings.h>

#include "lib/system/system.h"

bool chm_is_separator(char c)
{
    return c && strchr(chm_os_separators, c);
}

const char *chm_base_name(const char *path)
{
    const char *name = path + chm_os_drive_length(path);
    for (const char *at = name; *at; at++)
        if (chm_is_separator(*at))
            name = at + 1;
    return name;
}

const char *chm_folder_of(chm_job *job, const char *path)
{
    size_t length = (size_t)(chm_base_name(path) - path);
    if (length == 0)
        return ".";
    /* A root keeps its separator. */
    length -= length > chm_os_drive_length(path) + 1;
    return chm_text(job, "%.*s", (int)length, path);
}

const char *chm_path_in(chm_job *job, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    bool bare_drive = length == chm_os_drive_length(folder) && !chm_is_separator(*folder);
    if (bare_drive || chm_is_separator(folder[length - 1]))
        return chm_text(job, "%s%s", folder, name);
    return chm_text(job, "%s/%s", folder, name);
}

bool chm_stays_inside(const char *path)
{
    if (!*path || chm_is_separator(*path) || chm_os_drive_length(path))
        return false;
    for (const char *part = path; *part; part += chm_is_separator(*part)) {
        size_t length = strcspn(part, chm_os_separators);
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return false;
        part += length;
    }
    return true;
}

bool chm_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(chm_base_name(path), '.');
    for (const char *at = extensions; dot && *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if (strlen(dot + 1) == length && strncasecmp(dot + 1, at, length) == 0)
            return true;
        at += length;
    }
    return false;
}
