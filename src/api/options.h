/* Taking over the structs that callers fill, whichever version of keytrim.h they were built with.
 */
#ifndef KT_API_OPTIONS_H
#define KT_API_OPTIONS_H

#include "base/error.h"

/* Copies a struct that begins with `struct_size` over `ours`, which holds the defaults and is
 * `size` long. A shorter one leaves the last defaults; a longer one must be zero past `size`, so
 * that no request is ignored. `name` is the struct's place in messages. */
bool kt_struct_read(void *ours, size_t size, const void *theirs, const char *name,
                    keytrim_error *error);

/* Fills `options` from the caller's, which may be NULL, and checks every field. */
bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error);

/* A distance that the caller gave in metres or as a share of `size`, in metres. */
static inline double kt_metres(double metres, double share, double size) {
    return share > 0 ? share * size : metres;
}

#endif
