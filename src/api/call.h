/* What the public functions share: their options, their result, and the start and end of a call. */
#ifndef KT_API_CALL_H
#define KT_API_CALL_H

#include "report/outcome.h"
#include "rules/rules.h"

/* ---- Options (options.c) */

/* Copies a struct that begins with `struct_size`, which must be `size`. `name` is its place in
 * messages. */
bool kt_struct_read(void *ours, size_t size, const void *theirs, const char *name,
                    keytrim_error *error);

/* Refuses a struct that kt_struct_read would fail on. */
void kt_check_struct(kt_job *job, const void *theirs, size_t size, const char *name);

/* Makes `options` complete and valid. `given` may be NULL. */
bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error);

/* Messages name flags. Unless the options ask for those, this puts their fields in their place,
 * except within quotes. */
void kt_name_fields(const keytrim_options *options, keytrim_error *message);

/* What a player can be trusted with; docs/web.md gives the reasons. */
typedef struct kt_player {
    bool reads_meshopt;
    bool has_loader;  /* for packed animation */
    bool copies_keys; /* if not, it changes the file's arrays in place, so none may be shared */
    bool slerps;
    bool plays_tangents;   /* as glTF defines them */
    bool takes_any_length; /* of a rotation that is rounded to 8 bits */
} kt_player;

/* What holds for all of a sum of keytrim_player. With 0, any player may get the file. */
kt_player kt_players_of(uint32_t players);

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

/* Fills the call's result, which starts empty and with its rules started. It may unwind. */
typedef bool (*kt_work_fn)(kt_call *call, void *arguments);

/* Reads the options, does the work, and hands the caller the result or else the error. */
keytrim_status kt_call_run(kt_work_fn work, void *arguments, const keytrim_options *options,
                           keytrim_result **result, keytrim_error *error);

/* What messages about one of several inputs begin with, such as "the rig: ". */
const char *kt_source_prefix(keytrim_source source);

/* Says in the message which input caused a failure. Returns false. */
bool kt_blame_for(keytrim_error *error, const char *prefix);

static inline bool kt_blame(keytrim_error *error, keytrim_source source) {
    return kt_blame_for(error, kt_source_prefix(source));
}

#endif
