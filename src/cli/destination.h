/* Where the results of a batch go. A function that is NULL has nothing to do. */
#ifndef KT_CLI_DESTINATION_H
#define KT_CLI_DESTINATION_H

#include "cli/batch.h"

typedef struct kt_destination {
    /* Before any file is read. */
    bool (*open)(kt_batch *batch, keytrim_error *error);
    /* On any thread, for a file that has been read: decides how it is trimmed, or refuses it. */
    bool (*prepare)(kt_work *work, keytrim_options *options, keytrim_error *error);
    /* On the same thread: writes its result under hidden names. */
    bool (*stage)(kt_work *work, keytrim_error *error);
    /* Puts all that was staged in place. A file that fails does not fail the call. */
    bool (*commit)(kt_batch *batch, keytrim_error *error);
    /* After what is still staged has been discarded, even if `open` failed. */
    void (*close)(kt_batch *batch);
} kt_destination;

extern const kt_destination kt_output;   /* -o */
extern const kt_destination kt_in_place; /* --in-place, simulated or not */

#endif
