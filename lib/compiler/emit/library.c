#include "lib/compiler/emit/library.h"

#include <string.h>

#include "lib/base/names.h"
#include "lib/base/path.h"
#include "lib/compiler/emit/embedded.h"
#include "lib/compiler/emit/runtime_copy.h"
#include "lib/runtime/tools.h"

static const struct {
    const char *template;
    const char *path;
} templates[] = {
    {"wrapper.h.in", "src/@name@.h"},
    {"wrapper.c.in", "src/@name@.c"},
    {"sharing.h.in", "src/chimera/sharing.h"},
    {"example.c.in", "examples/@name@_example.c"},
    {"example.ino.in", "examples/@name@_sketch/@name@_sketch.ino"},
    {"CMakeLists.txt.in", "CMakeLists.txt"},
    {"library.properties.in", "library.properties"},
    {"library.json.in", "library.json"},
    {"idf_component.yml.in", "idf_component.yml"},
    {"module.yml.in", "zephyr/module.yml"},
    {"zephyr.cmake.in", "zephyr/CMakeLists.txt"},
};

/* src/ is on the include path, where NAME.h must not hide a header of the system's. */
static const char taken_names[] =
    "alloca arduino assert autoconf chm complex cpuid ctype endian errno features fenv float "
    "inttypes limits locale malloc math memory sched sdkconfig setjmp signal stdarg stdatomic "
    "stdbool stddef stdint stdio stdlib string strings threads time unistd wchar";

static const char *library_name(chm_job *job, const char *name)
{
    const char *taken = chm_in_capitals(job, taken_names);
    return chm_word_index(chm_in_capitals(job, name), taken) < 0 ? name
                                                                 : chm_text(job, "graph_%s", name);
}

/* Replaces each @key@. No value holds any text of the user's but an identifier and a version. */
static void fill_in(chm_draft *draft, const char *template, const chm_names *values)
{
    for (const char *at; (at = strchr(template, '@'));) {
        const size_t length = strcspn(at + 1, "@");
        const char *value =
            chm_names_get(values, chm_text(draft->job, "%.*s", (int)length, at + 1));
        chm_draft_print(draft, "%.*s%s", (int)(at - template), template, value);
        template = at + length + 2;
    }
    chm_draft_print(draft, "%s", template);
}

/* The user's own, if it is three numbers, which all the manifests accept. */
static const char *version_of(const chm_header *blob)
{
    const char *version = chm_find_entry(blob, CHM_USER_KEY, "version"), *at = version;
    for (int part = 0; at && part < 3; part++) {
        const size_t digits = strspn(at, "0123456789");
        const bool sound = digits > 0 && digits < 10 && (digits == 1 || *at != '0') &&
                           at[digits] == (part < 2 ? '.' : 0);
        at = sound ? at + digits + 1 : NULL;
    }
    return at ? version : "1.0.0";
}

static uint32_t runtime_hash(chm_drafts embedded)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < embedded.count; i++)
        if (chm_has_extension(embedded.items[i]->path, "c h"))
            hash = chm_hash(hash, embedded.items[i]->text, embedded.items[i]->size);
    return hash;
}

static void put_buffers(chm_job *job, chm_names *values, const chm_c_graph *graph)
{
    chm_draft *declared = chm_draft_new(job, NULL, NULL), *defined = chm_draft_new(job, NULL, NULL),
              *listed = chm_draft_new(job, NULL, NULL), *filled = chm_draft_new(job, NULL, NULL);
    for (uint32_t i = 0; i < graph->blob->ports.count; i++) {
        const char *name = chm_c_port_name(job, graph, i), *macro = chm_in_capitals(job, name);
        const char *buffer = chm_text(job, "%s_element %s[%s_COUNT];\n", name, name, macro);
        chm_draft_print(declared, "extern %s", buffer);
        chm_draft_print(defined, "%s", buffer);
        chm_draft_print(listed, "%s, ", name);
        if (i < graph->blob->input_count)
            chm_draft_print(filled,
                            "    for (size_t i = 0; i < %s_COUNT; i++)\n"
                            "        %s[i] = %s_ZERO_POINT;\n",
                            macro, name, macro);
    }
    chm_names_put(job, values, "declared_buffers", declared->text);
    chm_names_put(job, values, "defined_buffers", defined->text);
    chm_names_put(job, values, "listed_buffers", listed->text);
    chm_names_put(job, values, "filled_inputs", filled->text);
}

static void list_sources(chm_job *job, chm_drafts *library, const char *name)
{
    chm_draft *list = chm_draft_new(job, library, "sources.cmake");
    chm_draft_print(list, "# Written by chimera compile --emit-library.\nset(%s_sources\n", name);
    for (size_t i = 0; i < library->count; i++) {
        const char *path = library->items[i]->path;
        if (chm_after(path, "src/") && chm_has_extension(path, "c"))
            chm_draft_print(list, "  \"${CMAKE_CURRENT_LIST_DIR}/%s\"\n", path);
    }
    chm_draft_print(list, ")\n");
}

static chm_names values_of(chm_job *job, const chm_c_graph *graph, chm_drafts embedded,
                           size_t spare_arena)
{
    chm_names values = {0};
    chm_names_put(job, &values, "name", chm_text(job, "%s", graph->name));
    chm_names_put(job, &values, "NAME", chm_in_capitals(job, graph->name));
    chm_names_put(job, &values, "version", chm_text(job, "%s", version_of(graph->blob)));
    chm_names_put(job, &values, "spare_arena", chm_text(job, "%zu", spare_arena));
    chm_names_put(job, &values, "runtime_hash",
                  chm_text(job, "0x%08XU", (unsigned)runtime_hash(embedded)));
    put_buffers(job, &values, graph);
    return values;
}

chm_drafts chm_library_files(chm_job *job, chm_c_graph graph, size_t spare_arena)
{
    graph.name = library_name(job, graph.name);
    const chm_drafts embedded = chm_embedded_files(job);
    const chm_names values = values_of(job, &graph, embedded, spare_arena);
    chm_drafts library = {0};
    for (size_t i = 0; i < sizeof templates / sizeof *templates; i++) {
        chm_draft *path = chm_draft_new(job, NULL, NULL);
        fill_in(path, templates[i].path, &values);
        const size_t index =
            chm_embedded_index(embedded, "lib/compiler/emit/templates/", templates[i].template);
        fill_in(chm_draft_new(job, &library, path->text), embedded.items[index]->text, &values);
    }
    const char *header = chm_text(job, "%s_graph.h", graph.name);
    chm_write_c_header(chm_draft_new(job, &library, chm_text(job, "src/%s", header)), &graph);
    chm_write_c_source(chm_draft_new(job, &library, chm_text(job, "src/%s_graph.c", graph.name)),
                       &graph, header);
    chm_copy_runtime(job, embedded, chm_c_ops(job, &graph), &library);
    for (const char *const *name = (const char *[]){"LICENSE", "NOTICE", NULL}; *name; name++)
        chm_draft_print(chm_draft_new(job, &library, chm_text(job, "src/chimera/%s", *name)), "%s",
                        embedded.items[chm_embedded_index(embedded, "", *name)]->text);
    list_sources(job, &library, graph.name);
    return library;
}
