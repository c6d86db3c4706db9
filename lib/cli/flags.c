#include "lib/cli/flags.h"

#include <string.h>

#include "lib/io/folder.h"

const chm_flag chm_source_flags[] = {
    {"--shape", "NAME=1x3x8x8", "fix an input's open dimensions", true},
    {"--set", "NAME=VALUE", "make an input a constant", true},
    {"--state", "OUT=IN", "feed an output back to an input", true},
    {"--output", "NAME", "an output wanted, or an inner tensor", true},
    {"--input-type", "NAME=TYPE[:SCALE[:ZERO]]",
     "bind an input as int8, uint8 or int16, such as input=int8:1/128", true},
    {"--output-type", "NAME=TYPE[:SCALE[:ZERO]]", "likewise for an output", true},
    {"--audio", "RATE", "the input is int16 PCM at this rate in Hz, repeated when short", false},
    {"--frontend", "FILE|lfcc",
     "put an ONNX or TFLite model before the model, or the built-in LFCC for 16 kHz audio", false},
    {"--frame-step", "N", "samples between frames, for a front end that gives one frame a run",
     false},
    {"--signature", "NAME",
     "which of a TFLite file's signatures; none keeps its tensors' names and order", false},
    {0},
};

const chm_flag chm_label_flags[] = {
    {"--labels", "a,b,c",
     "the names of the classes; with one score and two labels, 0.5 or more picks the second",
     false},
    {0},
};

const chm_flag chm_input_flags[] = {
    {"--hop", "N", "take a long recording window by window, N steps or audio samples apart", false},
    {"--scale", "X", "multiply the numbers in the files by X, such as 1/128 for raw sensor counts",
     false},
    {"--columns", "a,b,c", "the CSV columns to read, in this order, by name or by number from 1",
     false},
    {0},
};

const chm_flag chm_runtime_flags[] = {
    {"--backend", "NAME",
     "the instruction set, such as portable or avx2; the default is the fastest", false},
    {"--threads", "N", "split each run over N threads", false},
    {0},
};

const chm_flag chm_stream_flags[] = {
    {"--stream", NULL, "keep the graph's state from sample to sample", false},
    {0},
};

const chm_flag chm_json_flags[] = {
    {"--json", NULL, "print JSON", false},
    {0},
};

static chm_texts assignments(chm_cli *cli, const chm_flag *flag)
{
    chm_texts texts = chm_flag_texts(cli, flag->name);
    for (size_t i = 0; i < texts.count; i++) {
        const char *equals = strrchr(texts.items[i], '=');
        if (!equals || equals == texts.items[i] || !equals[1])
            chm_wrong_call(cli, chm_text(cli->job, "%s takes the form %s, not '%s'", flag->name,
                                         flag->value, texts.items[i]));
    }
    return texts;
}

chm_source_options chm_source_options_of(chm_cli *cli)
{
    chm_source_options options = {0};
    options.shapes = assignments(cli, &chm_source_flags[0]);
    options.sets = assignments(cli, &chm_source_flags[1]);
    options.states = assignments(cli, &chm_source_flags[2]);
    options.outputs = chm_flag_texts(cli, "--output");
    options.input_types = assignments(cli, &chm_source_flags[4]);
    options.output_types = assignments(cli, &chm_source_flags[5]);
    options.audio_rate = (uint32_t)chm_flag_count(cli, "--audio", CHM_MAX_AUDIO_RATE);
    options.frontend = chm_flag_text(cli, "--frontend");
    if (chm_has_frontend_file(&options) && !strpbrk(options.frontend, "./\\") &&
        !chm_exists(options.frontend))
        chm_wrong_call(cli, chm_text(cli->job, "--frontend takes lfcc or a model's file, not '%s'",
                                     options.frontend));
    options.frame_step = chm_flag_count(cli, "--frame-step", CHM_MAX_TENSOR_ELEMENTS);
    if (options.frame_step && !chm_has_frontend_file(&options))
        chm_wrong_call(cli, "--frame-step applies to a front end's frames; add --frontend FILE");
    options.chunk = chm_flag_count(cli, "--chunk", CHM_MAX_TENSOR_ELEMENTS);
    options.signature = chm_flag_text(cli, "--signature");
    return options;
}

static chm_texts names_of(chm_cli *cli, const char *flag)
{
    chm_texts names = chm_split(cli->job, chm_flag_text(cli, flag));
    for (size_t i = 0; i < names.count; i++)
        if (!*names.items[i])
            chm_wrong_call(cli,
                           chm_text(cli->job, "%s has an empty name; the form is a,b,c", flag));
    return names;
}

chm_texts chm_labels_of(chm_cli *cli)
{
    return names_of(cli, "--labels");
}

chm_texts chm_columns_of(chm_cli *cli)
{
    return names_of(cli, "--columns");
}

void chm_refuse_flags(chm_cli *cli, const chm_flag *flags, const char *reason)
{
    for (; flags->name; flags++)
        if (chm_has_flag(cli, flags->name))
            chm_wrong_call(cli, chm_text(cli->job, "%s %s", flags->name, reason));
}

void chm_refuse_overwrite(chm_cli *cli, const char *flag, const char *path)
{
    size_t count;
    const char *const *inputs = chm_job_inputs(cli->job, &count);
    for (size_t i = 0; path && i < count; i++)
        if (chm_same_file(path, inputs[i]))
            chm_wrong_call(
                cli, chm_text(cli->job,
                              "%s would overwrite %s, which this command reads; write elsewhere",
                              flag, inputs[i]));
}
