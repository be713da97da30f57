/* What the public functions share: their options, their result, and the start and end of a call. */
#ifndef KT_API_CALL_H
#define KT_API_CALL_H

#include "report/outcome.h"
#include "rules/rules.h"

/* Copies a struct that begins with `struct_size`, which must be `size`. `name` is its place in
 * messages. `ours` may be NULL. */
static inline bool kt_struct_read(void *ours, size_t size, const void *theirs, const char *name,
                                  keytrim_error *error) {
    if (!theirs) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s: is NULL", name);
    }
    if (memcmp(theirs, &size, sizeof size) != 0) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "%s: struct_size is not the struct's size in keytrim " KEYTRIM_VERSION,
                       name);
    }
    if (ours) {
        memcpy(ours, theirs, size);
    }
    return true;
}

/* Refuses a struct that kt_struct_read would fail on. */
static inline void kt_check_struct(kt_job *job, const void *theirs, size_t size, const char *name) {
    kt_require(job, kt_struct_read(NULL, size, theirs, name, job->error));
}

/* ---- Options (options.c) */

/* Makes `options` complete and valid. `given` may be NULL. */
bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error);

/* Messages name flags. Unless the options ask for those, this puts their fields in their place,
 * except within quotes. */
void kt_name_fields(const keytrim_options *options, keytrim_error *message);

/* What players can be trusted with, as the sum of those that can; docs/web.md gives the reasons. */
enum {
    KT_ON_THREE = KEYTRIM_PLAYER_THREE | KEYTRIM_PLAYER_MODEL_VIEWER,
    KT_READ_MESHOPT = KT_ON_THREE | KEYTRIM_PLAYER_BABYLON,
    KT_LOAD_PACKED = KEYTRIM_PLAYER_THREE | KEYTRIM_PLAYER_BABYLON,
    /* The others change the file's arrays in place, so none may be shared. glTFast mirrors an
     * accessor of translations, which a scale may equal. */
    KT_COPY_KEYS = 0xff & ~(KT_ON_THREE | KEYTRIM_PLAYER_GLTFAST),
    KT_NORMALIZE = KEYTRIM_PLAYER_GODOT | KEYTRIM_PLAYER_BLENDER | KEYTRIM_PLAYER_GLTFAST,
    KT_SLERP = KT_ON_THREE | KEYTRIM_PLAYER_BABYLON | KEYTRIM_PLAYER_GODOT | KEYTRIM_PLAYER_BEVY,
    KT_PLAY_TANGENTS =
        KT_ON_THREE | KEYTRIM_PLAYER_BABYLON | KEYTRIM_PLAYER_PLAYCANVAS | KEYTRIM_PLAYER_BEVY
};

/* Whether the options name a player that lacks one of those. */
static inline bool kt_player_lacks(const keytrim_options *options, uint32_t trait) {
    return options->players & ~trait;
}

/* ---- Results */

struct keytrim_result {
    kt_arena arena; /* owns the result itself, and all that it points to */
    kt_rules rules; /* started before a format's work begins; that work checks them */
    kt_outcome outcome;
    const void *data;
    size_t size;
    keytrim_buffer *buffers;
    size_t buffer_count;
    const char *spent;
    keytrim_trimmed_curve *curves;
    size_t curve_count;
    keytrim_trimmed_track *tracks;
    size_t track_count;
};

/* ---- The frame around each public function that returns a keytrim_result */

typedef struct kt_call {
    keytrim_options options; /* complete and valid */
    kt_job job;              /* its arena is the result's */
    keytrim_result *result;
} kt_call;

/* Fills the call's result, which starts empty and with its rules started. It fails by unwinding. */
typedef void (*kt_work_fn)(kt_call *call, void *arguments);

/* Reads the options, does the work, and hands the caller the result or else the error. */
keytrim_status kt_call_run(kt_work_fn work, void *arguments, const keytrim_options *options,
                           keytrim_result **result, keytrim_error *error);

/* Until kt_blame_none, errors and warnings say that they are about one of several inputs. */
void kt_blame(kt_job *job, keytrim_source source);

static inline void kt_blame_none(kt_job *job) {
    job->warnings->subject = NULL;
}

#endif
