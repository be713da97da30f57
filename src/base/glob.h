/* Matching names against globs: `*`, `?`, `[a-z]`, `[!a-z]`, and `\` to escape. */
#ifndef KT_BASE_GLOB_H
#define KT_BASE_GLOB_H

#include "base/buffer.h"

/* Whether all of `name` matches. A `*` also matches slashes. Never takes exponential time. */
bool kt_glob_match(const char *glob, const char *name);

/* Appends the few of `names` that are most like `glob`, quoted, printable and comma-separated. */
void kt_glob_nearest(kt_buffer *buffer, const char *glob, const char *const *names, size_t count);

#endif
