/* The files that a glTF file may refer to. This is a search and no parser, so that it serves for
 * files that the library would refuse; to find one too many only spares a file. */
#ifndef KT_CLI_URIS_H
#define KT_CLI_URIS_H

#include "cli/options.h"

/* Adds the value of each "uri" but for embedded data. Fails only if memory runs out. */
bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris);

/* The path that a relative URI stands for, or NULL if memory ran out. */
char *kt_uri_path(kt_arena *arena, const char *uri);

#endif
