/* Which glTF files use which external files. Models are read only once someone asks. */
#ifndef KT_CLI_SHARING_H
#define KT_CLI_SHARING_H

#include "cli/inputs.h"

typedef struct kt_sharing kt_sharing;

kt_sharing *kt_sharing_start(const kt_inputs *inputs);

/* The resolved path of the one model that uses the existing file at `path`; "" if it has several
 * uses, or that cannot be ruled out; and NULL if it has none. The models asked are all in the
 * projects of the inputs, of `path` and of `folder`. Any thread may call it. */
const char *kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder);

#endif
