#include "lib/base/path.h"

#include <string.h>
#include <strings.h>

const char *chm_folder_of(chm_job *job, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : chm_text(job, "%.*s", (int)(slash - path), path);
}

const char *chm_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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
