/* Tests and runs two libraries' graphs, and then offers `image` each blob that is named. It prints
 * the same on the host and on a board. */
#include "image.h"
#include "ports/board.h"
#include "sequence.h"

static _Alignas(CHIMERA_ALIGNMENT) uint8_t slots[2][16 << 10];

static void fill(int32_t *values, size_t count, int fraction_bits)
{
    for (size_t i = 0; i < count; i++)
        values[i] = ((int32_t)(i * 37 % 64) - 32) * (1 << (fraction_bits - 5));
}

static void print_values(const char *title, chimera_status status, const int32_t *values,
                         size_t count)
{
    board_printf("%s: %s:", title, chimera_status_text(status));
    for (size_t i = 0; i < count; i++)
        board_printf(" %x", (uint32_t)values[i]);
    board_print("\n");
}

static void run_image(void)
{
    fill(image_input_0, IMAGE_INPUT_0_COUNT, IMAGE_INPUT_0_FRACTION_BITS);
    print_values("image", image_run(), image_output_0, IMAGE_OUTPUT_0_COUNT);
}

static void offer(const char *path)
{
    static size_t idle;
    uint8_t *slot = slots[idle];
    const size_t size = board_read_file(path, slot, sizeof slots[0]);
    chimera_blob_info info = {.size = sizeof info};
    chimera_status status = image_verify(slot, size, NULL, &info);
    if (image_load(slot, size, NULL) == CHIMERA_OK) {
        idle = !idle;
        status = chimera_self_test(image_model());
    }
    const char *version = chimera_metadata(slot, size, "version");
    board_printf("%s: version %s, lacks %s: %s\n", path, version ? version : "none",
                 info.missing_op ? info.missing_op : "nothing", chimera_status_text(status));
    run_image();
}

int main(int argc, char **argv)
{
    if (image_init() != CHIMERA_OK || sequence_init() != CHIMERA_OK)
        return 1;
    board_printf("self-test of image: %s\n", chimera_status_text(chimera_self_test(image_model())));
    board_printf("self-test of sequence: %s\n",
                 chimera_status_text(chimera_self_test(sequence_model())));
    run_image();
    fill(sequence_input_0, SEQUENCE_INPUT_0_COUNT, SEQUENCE_INPUT_0_FRACTION_BITS);
    print_values("sequence", sequence_run(), sequence_output_0, SEQUENCE_OUTPUT_0_COUNT);
    for (int i = 1; i < argc; i++)
        offer(argv[i]);
    return 0;
}
