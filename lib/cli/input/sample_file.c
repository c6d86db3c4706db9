#include "lib/cli/input/sample_file.h"

#include <math.h>

#include "lib/base/file.h"
#include "lib/cli/columns.h"
#include "lib/cli/input/clip.h"
#include "lib/cli/input/layout.h"
#include "lib/cli/input/mapped.h"
#include "lib/cli/report.h"
#include "lib/io/folder.h"
#include "lib/io/npy.h"
#include "lib/io/table.h"

enum {
    MAX_TABLE_BYTES = 128 << 20, /* a table is parsed whole */
    VALUES_BETWEEN_SHEDS = 1 << 20,
    SILENT_QUANTA = 8 /* from lowest to highest, of 65536: room for dither */
};

#define NOTHING_SEEN ((chm_range){INFINITY, -INFINITY})

static const char audio_extensions[] = "wav wave flac mp3 ogg oga opus m4a aac wma aif aiff amr";
static const char table_extensions[] = "csv tsv txt";

struct chm_sample_file {
    chm_job *job;
    const char *path;
    const chm_slot *input;
    chm_reading reading;
    int time_axis; /* of recordings; -1 for samples */
    chm_file source;
    chm_pipe_reader *live; /* instead of `source`, for WAV that is read as it arrives */
    chm_array array;
    const char *columns; /* of a table, for messages */
    chm_layout layout;
    chm_clip clip; /* in use if its input is set */
    double zero;   /* real = (number - zero) * factor */
    double factor;
    bool raw;

    double *values;    /* of the sample being read */
    chm_steps *steps;  /* or those of a recording */
    size_t steps_read; /* of that recording */
    chm_range seen;    /* in the sample or recording */
    bool ended;
    size_t samples;
    size_t saturated;
    size_t silent;
    bool unlike_counts;
    double power; /* the sum of squares, and that of what rounding takes away */
    double power_lost;
    size_t unshed;
    chm_texts warnings;
};

bool chm_suits_input(const char *path, const chm_slot *input)
{
    return chm_has_extension(path, "npy bin") ||
           chm_has_extension(path, input->sample_rate ? audio_extensions : table_extensions);
}

static void add_warning(chm_sample_file *file, const char *warning)
{
    if (warning)
        chm_append_text(file->job, &file->warnings, warning);
}

static void take_as_stored(chm_sample_file *file, chm_format format)
{
    if (file->reading.scale != 0)
        return;
    if (!format.type)
        chm_fail(file->job, "a source model has no fixed-point format to read it by; add --scale X "
                            "for the value of one step, or use .npy");
    file->raw = true;
    file->zero = format.zero;
    file->factor = format.scale;
}

static bool is_stored_form(chm_element element, const chm_slot *input)
{
    bool has_one = input->sample_rate || input->typed || input->format.type == CHIMERA_INT8 ||
                   input->format.type == CHIMERA_UINT8;
    return has_one && element.kind == input->element.kind && element.size == input->element.size;
}

/* A quantised model's own files keep their meaning when its input is given another type. */
static bool is_model_s_form(chm_element element, chm_format own)
{
    return element.size == 1 && own.type == (element.kind == 'u' ? CHIMERA_UINT8 : CHIMERA_INT8);
}

static bool takes_clips(const chm_sample_file *file)
{
    const chm_slot *input = file->input;
    return input->sample_rate &&
           (file->time_axis < 0 || input->count == (size_t)input->shape.dims[file->time_axis]);
}

static size_t hop_in_clip(const chm_sample_file *file)
{
    return file->reading.hop ? file->reading.hop : file->reading.clip_hop;
}

static void open_audio(chm_sample_file *file)
{
    const chm_slot *input = file->input;
    if (!input->sample_rate)
        chm_fail(file->job,
                 "it is audio, but input '%s' is not; give the model --audio RATE, and --frontend "
                 "if it takes features",
                 input->name);
    if (!takes_clips(file))
        chm_fail(file->job, "it is one clip, but input '%s' takes several at once; use .npy",
                 input->name);
    file->clip = (chm_clip){.input = input, .hop = hop_in_clip(file), .live = file->live != NULL};
    const chm_bytes bytes = file->source.bytes;
    file->clip.audio = file->live
                           ? chm_audio_open_pipe(file->job, file->live, input->sample_rate)
                           : chm_audio_open(file->job, bytes.data, bytes.size, input->sample_rate);
    file->factor *= 0x1p-15;
}

static chm_array_source parse_array(chm_sample_file *file)
{
    const uint8_t *data = file->source.bytes.data;
    size_t size = file->source.bytes.size;
    if (chm_is_npy(data, size) || chm_has_extension(file->path, "npy")) {
        file->array = chm_parse_npy(file->job, data, size);
        if (is_stored_form(file->array.element, file->input))
            take_as_stored(file, file->input->format);
        else if (is_model_s_form(file->array.element, file->input->own))
            take_as_stored(file, file->input->own);
        return CHM_FROM_NPY;
    }
    if (chm_has_extension(file->path, "bin")) {
        file->array = chm_parse_raw_int32(file->job, data, size);
        take_as_stored(file, file->input->format);
        return CHM_FROM_RAW;
    }
    if (chm_has_extension(file->path, "npz"))
        chm_fail(file->job, "it is an archive; save the array alone, with numpy.save");
    if (size > MAX_TABLE_BYTES)
        chm_fail(file->job, "it is over the limit of %d MiB for CSV; save it as .npy",
                 MAX_TABLE_BYTES >> 20);
    chm_number_table table =
        chm_parse_table(file->job, data, size, chm_takes_pairs(file->input), file->reading.columns);
    file->array = table.array;
    file->columns = table.columns;
    add_warning(file, table.dropped);
    add_warning(file, table.reordered);
    return file->reading.columns.count ? CHM_FROM_COLUMNS : CHM_FROM_TABLE;
}

static bool is_one_row(const chm_array *array)
{
    bool row = array->count == 1;
    for (int axis = 0; axis < array->rank; axis++)
        row |= array->count > 0 && array->shape[axis] == array->count;
    return row;
}

static size_t hop_in_array(const chm_sample_file *file, chm_array_source source)
{
    bool whole_samples = source == CHM_FROM_RAW && file->array.count % file->input->count == 0;
    return file->reading.hop || whole_samples ? file->reading.hop : file->reading.spare_hop;
}

static void parse_file(chm_job *job, void *argument)
{
    chm_sample_file *file = argument;
    /* Raw numbers may start like anything. */
    bool raw = chm_has_extension(file->path, "bin");
    if (file->live || chm_has_extension(file->path, audio_extensions) ||
        (!raw && chm_is_audio(file->source.bytes.data, file->source.bytes.size))) {
        open_audio(file);
        return;
    }
    chm_array_source source = parse_array(file);
    if (takes_clips(file) && is_one_row(&file->array))
        file->clip =
            (chm_clip){.input = file->input, .hop = hop_in_clip(file), .array = &file->array};
    else if (file->time_axis >= 0)
        file->layout = chm_find_recordings(job, &file->array, source, file->input,
                                           (size_t)file->time_axis, file->columns);
    else
        file->layout = chm_find_layout(job, &file->array, source, file->input,
                                       hop_in_array(file, source), file->columns);
}

static void open_file(chm_job *job, void *argument)
{
    chm_sample_file *file = argument;
    if (!chm_is_piped(file->path))
        file->source = chm_open_file(job, file->path, SIZE_MAX);
    else if (chm_piped_open(file->reading.piped))
        file->live = &file->reading.piped->reader;
    else
        file->source.bytes = file->reading.piped->whole;
    if (!file->live && file->source.bytes.size == 0)
        chm_fail(job, "it is empty; record or save it again");
    chm_read_mapped(job, &file->source, parse_file, file);
    if (file->reading.columns.count && !file->columns)
        add_warning(file, "--columns does not apply, as it is not a CSV file");
}

static chm_sample_file *opened(chm_sample_file contents)
{
    chm_sample_file *file = chm_duplicate(contents.job, &contents, 1, sizeof contents);
    file->factor = file->reading.scale != 0 ? file->reading.scale : 1;
    file->seen = NOTHING_SEEN;
    chm_about_file(file->job, file->path, open_file, file);
    return file;
}

chm_sample_file *chm_sample_file_open(chm_job *job, const char *path, const chm_slot *input,
                                      chm_reading reading)
{
    return opened((chm_sample_file){job, path, input, reading, .time_axis = -1});
}

chm_sample_file *chm_recording_file_open(chm_job *job, const char *path, const chm_slot *window,
                                         size_t axis, chm_reading reading)
{
    return opened((chm_sample_file){job, path, window, reading, .time_axis = (int)axis});
}

size_t chm_recording_count(const chm_sample_file *file)
{
    return file->clip.input ? 1 : file->layout.samples;
}

size_t chm_recording_length(const chm_sample_file *file)
{
    const size_t step = file->input->count / (size_t)file->input->shape.dims[file->time_axis];
    return file->clip.input ? 0 : chm_region_count(&file->layout.sample) / step;
}

size_t chm_sample_file_count(const chm_sample_file *file)
{
    return file->clip.input ? file->clip.hop == 0 : file->layout.samples;
}

/* Gathers the signs that a file's numbers are not in the units that its input was given. */
static void weigh_units(chm_sample_file *file, size_t count)
{
    const chm_format format = file->input->format;
    const chm_range stored = chm_type_range(format.type);
    for (size_t i = 0; i < count; i++) {
        const double value = file->values[i], lost = remainder(value, format.scale);
        file->unlike_counts |= value != rint(value) || value < stored.low || value > stored.high;
        file->power += value * value;
        file->power_lost += lost * lost;
    }
}

static _Noreturn void refuse_value(const chm_sample_file *file, size_t at, double value)
{
    const chm_steps *steps = file->steps;
    const char *place = steps ? chm_text(file->job, "a value of step %zu",
                                         file->steps_read + at / steps->inner % steps->length)
                              : chm_text(file->job, "value %zu", at);
    chm_fail(file->job, "%s of sample %zu is %s; replace it with a number", place, file->samples,
             isnan(value) ? "NaN" : "infinite");
}

static void make_real(chm_sample_file *file, size_t count)
{
    chm_range held = file->input->held, seen = file->seen;
    for (size_t i = 0; i < count; i++) {
        double value = (file->values[i] - file->zero) * file->factor;
        /* Minus infinity may be a mask, which the compiler can tell. */
        if (isnan(value) || (value == INFINITY && !file->input->format.type))
            refuse_value(file, i, value);
        file->saturated += (value < held.low && !file->input->is_mask) || value > held.high;
        seen.low = value < seen.low ? value : seen.low;
        seen.high = value > seen.high ? value : seen.high;
        file->values[i] = value;
    }
    file->seen = seen;
    if (file->input->typed && !file->raw)
        weigh_units(file, count);
    file->unshed += count + file->reading.hop;
    if (file->unshed >= VALUES_BETWEEN_SHEDS) {
        chm_shed_pages(&file->source);
        file->unshed = 0;
    }
}

static void end_sample(chm_sample_file *file)
{
    file->silent +=
        file->input->sample_rate && file->seen.high - file->seen.low <= SILENT_QUANTA * 0x1p-15;
    file->seen = NOTHING_SEEN;
    file->steps_read = 0;
    file->samples++;
}

static void read_sample(chm_job *job, void *argument)
{
    chm_sample_file *file = argument;
    file->ended = file->clip.input ? !chm_clip_next(job, &file->clip, file->values)
                                   : file->samples == file->layout.samples;
    if (file->ended)
        return;
    if (!file->clip.input)
        chm_read_sample(&file->array, &file->layout, file->samples, file->values);
    make_real(file, file->input->count);
    end_sample(file);
}

static void read_steps(chm_job *job, void *argument)
{
    (void)job;
    chm_sample_file *file = argument;
    chm_steps *steps = file->steps;
    const size_t wanted = steps->length, step = steps->outer * steps->inner;
    if (file->clip.input) {
        steps->length = chm_clip_read(&file->clip, steps->values, wanted * step) / step;
    } else {
        const size_t left = chm_recording_length(file) - file->steps_read;
        steps->length = wanted < left ? wanted : left;
        chm_read_steps(&file->array, &file->layout, file->samples, file->steps_read, *steps);
    }
    make_real(file, steps->length * step);
    file->steps_read += steps->length;
    if (steps->length < wanted)
        end_sample(file);
}

static void read_safely(chm_job *job, void *argument)
{
    chm_sample_file *file = argument;
    chm_read_mapped(job, &file->source, file->steps ? read_steps : read_sample, file);
}

bool chm_sample_file_next(chm_sample_file *file, double *values)
{
    file->values = values;
    chm_about_file(file->job, file->path, read_safely, file);
    return !file->ended;
}

void chm_recording_read(chm_sample_file *file, chm_steps *steps)
{
    file->values = steps->values;
    file->steps = steps;
    chm_about_file(file->job, file->path, read_safely, file);
    file->steps = NULL;
}

static void drain(chm_job *job, void *pipe)
{
    (void)job;
    chm_pipe_skip(pipe, UINT64_MAX);
}

void chm_sample_file_drain(chm_sample_file *file)
{
    if (file->live)
        chm_about_file(file->job, file->path, drain, file->live);
}

static const char *raw_counts_hint(const chm_sample_file *file)
{
    const chm_format format = file->input->format;
    if (!file->input->typed)
        return "; --scale converts raw counts";
    return format.zero ? chm_text(file->job, "; for raw counts, save them as %s in an .npy file",
                                  chm_type_name(format.type))
                       : chm_text(file->job, "; for raw counts, add --scale %.9g", format.scale);
}

static const char *saturation_warning(const chm_sample_file *file, uint64_t saturated)
{
    chm_job *job = file->job;
    const chm_range range = file->input->held;
    return chm_text(job, "%s beyond the range of input '%s', %.4g to %.4g, saturated%s",
                    chm_counted(job, saturated, "value"), file->input->name, range.low, range.high,
                    file->clip.audio || file->raw ? "" : raw_counts_hint(file));
}

static const char *units_warning(const chm_sample_file *file)
{
    const chm_format format = file->input->format;
    if (file->power > 0 && !file->unlike_counts && file->reading.scale == 0 &&
        (format.scale != 1 || format.zero))
        return chm_text(file->job,
                        "its whole numbers are read as real values, as --scale 1 would say%s",
                        raw_counts_hint(file));
    if (file->power_lost > file->power / 10)
        return chm_text(file->job, "its values are mostly lost in the steps of input '%s', of %.4g",
                        file->input->name, format.scale);
    return NULL;
}

chm_texts chm_sample_file_warnings(chm_sample_file *file)
{
    add_warning(file, file->clip.audio ? chm_audio_warning(file->clip.audio) : NULL);
    add_warning(file, file->clip.input ? file->clip.note : file->layout.note);
    uint64_t saturated =
        file->saturated + (file->clip.audio ? chm_audio_clipped(file->clip.audio) : 0);
    if (saturated)
        add_warning(file, saturation_warning(file, saturated));
    else
        add_warning(file, units_warning(file));
    if (file->silent && file->samples == 1)
        add_warning(file, "the clip is silent, so its result means little");
    else if (file->silent)
        add_warning(file,
                    chm_text(file->job, "silent in %zu of %zu windows, whose results mean little",
                             file->silent, file->samples));
    return file->warnings;
}
