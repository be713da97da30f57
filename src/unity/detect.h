/* Telling Unity text from the things that are found in its place. */
#ifndef KT_UNITY_DETECT_H
#define KT_UNITY_DETECT_H

#include "base/error.h"

/* Whether the bytes begin as Unity text does, with or without a byte order mark. */
bool kt_unity_is_text(const void *data, size_t size);

/* If the file is a binary Unity asset, an FBX file or a Git LFS pointer (all unsupported), or has
 * merge conflict markers or is UTF-16 YAML (both invalid), sets an error with the cause and the
 * mend and returns true. Otherwise returns false, and leaves `error` alone. */
bool kt_unity_explain(const void *data, size_t size, keytrim_error *error);

/* The number, from 1, of the line that holds `place`. */
size_t kt_line_number(const char *text, const char *place);

#endif
