/* One call of the library, for one item of a session, and the steps that follow it. */
#ifndef KT_CLI_REQUEST_H
#define KT_CLI_REQUEST_H

#include "cli/session.h"

/* Fill `session` and `item`, and leave the rest zero. It is the `user` of every callback. */
typedef struct kt_request {
    kt_session *session;
    kt_item *item;
    const kt_contents *input;
    const kt_command *command; /* with the settings for this input */
    keytrim_options options;
    keytrim_result *result;
    kt_table buffers; /* their kt_loaded, by source and path */
    double done;
    struct kt_naming *naming;
    keytrim_error unnamed; /* why a buffer or an image got no name, which the library cannot know */
    kt_digest digest;      /* in place: of the input, or empty until it is needed */
} kt_request;

/* Reads the input or the other file, whose buffers are then looked for beside `path`. */
const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error);

/* Once those are read: applies the settings, reads the rigs, and fills the options. */
bool kt_request_configure(kt_request *request, keytrim_error *error);

/* The input's external buffer that the library asked for by `path`. */
const kt_loaded *kt_request_buffer(const kt_request *request, const char *path);

/* Notes in the session which globs the result matched. */
void kt_request_note_matches(const kt_request *request);

/* If the result is a Unity clip on which a tolerance was spent, plans its note for the output at
 * the resolved `path`: in the list of the resolved `top`, or if that is NULL, of its project. */
bool kt_request_plan_note(const kt_request *request, const char *top, const char *path,
                          keytrim_error *error);

/* Adds the item to the report, and then keeps the result's warnings in it. */
bool kt_request_report(const kt_request *request, keytrim_error *error);

/* Lets go of the files and the result, and counts the rest of the item's share as done. */
void kt_request_end(kt_request *request);

/* ---- Where results go */

typedef struct kt_destination {
    /* Before any file is read. */
    bool (*open)(kt_session *session, keytrim_error *error);
    /* On any thread, for a request that is configured: adds to its options, or refuses it. */
    bool (*prepare)(kt_request *request, keytrim_error *error);
    /* On the same thread: writes its result under hidden names. */
    bool (*stage)(kt_request *request, keytrim_error *error);
    /* Puts all that was staged in place. A file that fails does not fail the call. */
    bool (*commit)(kt_session *session, keytrim_error *error);
} kt_destination;

extern const kt_destination kt_output;   /* -o */
extern const kt_destination kt_in_place; /* --in-place, simulated or not */

/* ---- The external buffers of an output (naming.c) */

typedef enum kt_placement {
    KT_PLACE_IN_PLACE,
    KT_PLACE_MIRRORED, /* under the input's name, among outputs that lie as their inputs do */
    KT_PLACE_APART
} kt_placement;

/* Sets `name_buffer`. A buffer keeps its path where that harms no other file, and otherwise is
 * named after `output`. It is never put outside the output's folder. */
void kt_naming_start(kt_request *request, kt_placement placement, const char *output);

/* ---- --copy-images (images.c) */

/* Decides how the images of all inputs lie in the folder of -o. */
void kt_images_start(kt_session *session);

/* For `name_image`. It stages a copy, unless another model has, and adds that to the item. */
const char *kt_images_name(void *user, const char *path, bool changed);

/* ---- What is told beside the library's summary (advice.c) */

/* Sets the item's prospects. A simulation of several files tries a tolerance for that. */
void kt_advice_weigh(const kt_request *request);

/* To standard error. Several files get one example of each kind, unless the command is verbose. */
void kt_advice_warn(const kt_session *session);

/* The steps that would save more, each with its figure. */
const char *kt_advice_steps(const kt_session *session);

#endif
