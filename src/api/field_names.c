/* Puts the names of options in the place of flags. */
#include "api/field_names.h"

#include <stdio.h>
#include <string.h>

/* The first that fits is taken. */
static const char *const names[][2] = {
    {"--clip", "clip_globs"},
    {"--constants drop", "KEYTRIM_CONSTANTS_DROP"},
    {"--curve-tolerance", "curve_rules"},
    {"--dedup", "dedup"},
    {"--drop-editor-curves", "drop_editor_curves"},
    {"--find-rigs", "find_rigs"},
    {"--rig FILE.prefab", "rig_data"},
    {"--rig", "rig_data"},
    {"--shell", "shell"},
    {"--tolerance", "max_error"},
};

static const char *const *find_flag(const char *text) {
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strncmp(text, names[i][0], strlen(names[i][0])) == 0) {
            return names[i];
        }
    }
    return NULL;
}

/* What is in quotes came from the user's file, and stays. The rest is cut off if it does not fit.
 */
static void name_fields(const char *text, char *out, size_t size) {
    bool quoted = false;
    size_t used = 0;
    for (const char *at = text; *at && used + 1 < size;) {
        quoted ^= *at == '"';
        const char *const *name = !quoted && (at == text || at[-1] == ' ') ? find_flag(at) : NULL;
        if (name) {
            used += (size_t)snprintf(out + used, size - used, "%s", name[1]);
            at += strlen(name[0]);
        } else {
            out[used++] = *at++;
        }
    }
    out[used < size ? used : size - 1] = '\0';
}

void kt_name_fields_in_error(keytrim_error *error) {
    const keytrim_error given = *error;
    name_fields(given.message, error->message, sizeof error->message);
}

bool kt_name_fields_in_warnings(kt_job *job) {
    for (size_t i = 0; i < job->warning_count; i++) {
        char text[sizeof job->error->message];
        name_fields(job->warnings[i].text, text, sizeof text);
        job->warnings[i].text = kt_copy_text(job->arena, text, strlen(text));
        if (!job->warnings[i].text) {
            return kt_fail_memory(job->error);
        }
    }
    return true;
}
