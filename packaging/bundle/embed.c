/* Writes the runtime's sources, and any other files, as the table of lib/compiler/emit/embedded.h.
 */
#include "tree.h"

#include <string.h>

enum {
    PIECE_BYTES = 4000 /* ISO C promises strings of 4,095 */
};

/* A question mark could start a trigraph. */
static void put_pieces(FILE *stream, const char *text)
{
    fputs("    \"", stream);
    for (size_t i = 0; text[i]; i++) {
        const unsigned char c = (unsigned char)text[i];
        if (i > 0 && i % PIECE_BYTES == 0)
            fputs("\",\n    \"", stream);
        if (c < ' ' || c > '~' || strchr("\"\\?", c))
            fprintf(stream, "\\%03o", c);
        else
            fputc(c, stream);
    }
    fputs("\",\n", stream);
}

int main(int argc, char **argv)
{
    static source_tree tree;
    if (argc < 4)
        give_up("embed sources.txt OUTPUT.c DEPENDENCIES [PATH]...", "usage");
    read_runtime(&tree, argv[1]);
    for (int i = 4; i < argc; i++)
        file_at(&tree, argv[i]);

    FILE *stream = open_output(argv[2]);
    fputs(
        "#include \"lib/compiler/emit/embedded.h\"\n\nconst char *const chm_embedded_table[] = {\n",
        stream);
    for (size_t i = 0; i < tree.count; i++) {
        put_pieces(stream, tree.files[i].path);
        put_pieces(stream, tree.files[i].text);
        fputs("    NULL,\n", stream);
    }
    fputs("    NULL,\n};\n", stream);
    close_output(stream, argv[2]);
    write_dependencies(&tree, argv[2], argv[3]);
    return 0;
}
