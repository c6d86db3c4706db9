/* Classifies one window of sEMG: classify waveformer.chm window.csv */
#include <chimera.h>
#include <stdio.h>

static _Alignas(CHIMERA_ALIGNMENT) char blob[3 << 20], arena[256 << 10];
static int32_t window[8][1000]; /* FixedPoint32<30>, electrode by electrode */
static int32_t logits[6];

int main(int argc, char **argv)
{
    FILE *graph = argc == 3 ? fopen(argv[1], "rb") : NULL;
    FILE *csv = graph ? fopen(argv[2], "r") : NULL;
    if (!csv)
        return fputs("usage: classify waveformer.chm window.csv\n", stderr), 2;
    size_t blob_size = fread(blob, 1, sizeof blob, graph);
    for (int i = 0; i < 8 * 1000; i++) {
        float value; /* a header line, then rows of eight values from -1 to 1 */
        if (fscanf(csv, i == 0 ? "%*[^\n]%f" : "%f", &value) != 1 || !(value * value <= 1))
            return fputs("expected 1000 rows of 8 values from -1 to 1\n", stderr), 1;
        window[i % 8][i / 8] = (int32_t)(value * (1 << 30));
        fgetc(csv);
    }

    chimera *model;
    chimera_status status = chimera_load(blob, blob_size, arena, sizeof arena, &model);
    status = status ? status : chimera_bind(model, "input", window, sizeof window);
    status = status ? status : chimera_bind(model, "logits", logits, sizeof logits);
    status = status ? status : chimera_run(model);
    if (status != CHIMERA_OK)
        return fprintf(stderr, "%s\n", chimera_status_text(status)), 1;

    size_t best = 0;
    for (size_t i = 1; i < 6; i++)
        best = logits[i] > logits[best] ? i : best;
    puts(chimera_label(model, best));
}
