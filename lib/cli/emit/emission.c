#include "lib/cli/emit/emission.h"

#include <string.h>

#include "lib/cli/emit/folder_update.h"
#include "lib/cli/flags.h"
#include "lib/compiler/emit/library.h"
#include "lib/io/folder.h"
#include "ops/all.h"

const chm_flag chm_emit_flags[] = {
    {"--emit-c", "DIR", "write the graph as C, with its sizes and ops", false},
    {"--emit-library", "DIR",
     "write the graph and its runtime as a library for CMake, Arduino, PlatformIO, ESP-IDF and "
     "Zephyr",
     false},
    {"--spare-ops", "a,b,c", "link these ops too, or all, for the blobs of later updates", false},
    {"--spare-arena", "BYTES", "likewise, make the library's arena this much larger", false},
    {0},
};

bool chm_emits(const chm_cli *cli)
{
    return chm_has_flag(cli, "--emit-c") || chm_has_flag(cli, "--emit-library");
}

static chm_texts spare_ops(chm_cli *cli)
{
    chm_texts all = {0}, given = chm_split(cli->job, chm_flag_text(cli, "--spare-ops"));
    const char *choices = "all";
    for (const chimera_op *const *op = chm_all_ops; *op; op++) {
        chm_append_text(cli->job, &all, chm_op_name((*op)->code));
        choices = chm_text(cli->job, "%s %s", choices, chm_op_name((*op)->code));
    }
    bool wants_all = false;
    for (size_t i = 0; i < given.count; i++) {
        const int index = chm_word_index(given.items[i], choices);
        if (index < 0)
            chm_wrong_call(cli, chm_text(cli->job, "--spare-ops has no op '%s'; choose from: %s",
                                         given.items[i], choices));
        wants_all |= index == 0;
    }
    return wants_all ? all : given;
}

static size_t spare_arena(chm_cli *cli)
{
    const size_t bytes = chm_flag_bytes(cli, "--spare-arena");
    if (bytes && !chm_has_flag(cli, "--emit-library"))
        chm_wrong_call(cli, "--spare-arena applies to a library; add --emit-library DIR");
    if (bytes >= CHM_TOO_LARGE)
        chm_wrong_call(cli, "--spare-arena must be under 1 GiB, as every arena is");
    return bytes;
}

static const char *c_path(chm_cli *cli, const chm_emission *emission, const char *extension)
{
    return chm_path_in(cli->job, chm_flag_text(cli, "--emit-c"),
                       chm_text(cli->job, "%s.%s", emission->graph.name, extension));
}

static chm_output *open_c_file(chm_cli *cli, const chm_emission *emission, const char *extension)
{
    const char *path = c_path(cli, emission, extension), *blob = chm_flag_text(cli, "-o");
    if (blob && strcmp(chm_base_name(path), chm_base_name(blob)) == 0)
        chm_wrong_call(cli,
                       chm_text(cli->job, "--emit-c would overwrite %s; end it in .chm", blob));
    return chm_output_open(cli->job, path);
}

chm_emission chm_emission_open(chm_cli *cli)
{
    if (chm_has_flag(cli, "--spare-ops") && !chm_emits(cli))
        chm_wrong_call(cli, "--spare-ops applies to firmware; add --emit-c or --emit-library");
    const char *named = chm_has_flag(cli, "-o") ? chm_flag_text(cli, "-o") : cli->operands.items[0];
    chm_emission emission = {
        .graph = {.name = chm_c_name(cli->job, chm_base_name(named)), .spare_ops = spare_ops(cli)},
        .spare_arena = spare_arena(cli)};
    if (chm_has_flag(cli, "--emit-library"))
        chm_make_folder(cli->job, chm_flag_text(cli, "--emit-library"));
    if (chm_has_flag(cli, "--emit-c")) {
        chm_make_folder(cli->job, chm_flag_text(cli, "--emit-c"));
        emission.header = open_c_file(cli, &emission, "h");
        emission.source = open_c_file(cli, &emission, "c");
    }
    return emission;
}

void chm_emission_spare_inputs(chm_cli *cli, const chm_emission *emission)
{
    if (!emission->header)
        return;
    chm_refuse_overwrite(cli, "--emit-c", c_path(cli, emission, "h"));
    chm_refuse_overwrite(cli, "--emit-c", c_path(cli, emission, "c"));
}

void chm_emission_prepare(chm_cli *cli, chm_emission *emission, const chm_header *blob)
{
    chm_job *job = cli->job;
    emission->graph.blob = blob;
    if (emission->header) {
        chm_draft *header = chm_draft_new(job, NULL, NULL),
                  *source = chm_draft_new(job, NULL, NULL);
        chm_write_c_header(header, &emission->graph);
        chm_write_c_source(source, &emission->graph, chm_text(job, "%s.h", emission->graph.name));
        chm_output_write(emission->header, header->text, header->size);
        chm_output_write(emission->source, source->text, source->size);
    }
    if (chm_has_flag(cli, "--emit-library")) {
        emission->library = chm_library_files(job, emission->graph, emission->spare_arena);
        chm_check_folder_update(job, chm_flag_text(cli, "--emit-library"), emission->library);
    }
}

void chm_emission_finish(chm_cli *cli, const chm_emission *emission, chm_texts *notes)
{
    const char *folder = chm_flag_text(cli, "--emit-library");
    if (!folder)
        return;
    chm_update_folder(cli, folder, emission->library);
    chm_append_text(cli->job, notes,
                    chm_text(cli->job, "The library is in %s; include %s", folder,
                             chm_base_name(emission->library.items[0]->path)));
}
