/* --include and --exclude. */
#ifndef KT_CLI_FILTER_H
#define KT_CLI_FILTER_H

#include "cli/options.h"

typedef struct kt_path_filter {
    kt_arena *arena;
    const kt_command *command;
    bool *matched;  /* for each include, then for each exclude */
    kt_texts names; /* of the files asked about, for suggestions */
} kt_path_filter;

bool kt_path_filter_start(kt_path_filter *filter, kt_arena *arena, const kt_command *command);

/* In these two, `relative` is the end of `path` that lies below the folder that was named. The path
 * is changed while they run. Ask the first about every name, so that any may satisfy its glob. */
bool kt_path_filter_excludes(kt_path_filter *filter, char *path, char *relative);
bool kt_path_filter_includes(kt_path_filter *filter, char *path, char *relative);

/* Fails if a glob has matched nothing. */
bool kt_path_filter_check(const kt_path_filter *filter, keytrim_error *error);

#endif
