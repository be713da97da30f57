/* What keytrim_trim and keytrim_compare ask of a file format. */
#ifndef KT_API_FORMAT_H
#define KT_API_FORMAT_H

#include "api/call.h"
#include "compare/compare.h"

/* One trim or comparison. The arena of each job that a format is given is the result's, and the
 * others here are its scratch. */
typedef struct kt_run {
    keytrim_options *options; /* under a budget, `max_error` is the tolerance being tried */
    keytrim_result *result;
    const struct kt_format *format;
    const void *data[2]; /* by keytrim_source */
    size_t size[2];
    kt_arena *arena; /* owns what is read; only with `detail` does it outlast the call */

    /* A trim */
    void *state;             /* the format's own */
    double model_size;       /* metres; 0 if no tolerance in the world can apply */
    kt_arena *keys;          /* owns the last attempt's keys, and lasts as `arena` does */
    kt_arena *bytes;         /* owns the last attempt's output */
    size_t earlier_warnings; /* how many there were before the first attempt */
    bool worthwhile;         /* the last attempt was lossless, or gained by its tolerances */

    /* A comparison */
    kt_unmatched unmatched;
} kt_run;

typedef enum kt_attempt {
    KT_ATTEMPT_TRIAL, /* only the bytes that the budget counts matter */
    KT_ATTEMPT_FINAL,
    KT_ATTEMPT_LOSSLESS /* final, and without any tolerance */
} kt_attempt;

/* Each step fails by unwinding. */
typedef struct kt_format {
    /* Reads the input and applies the rules. Sets `state` and `model_size`. */
    void (*read)(kt_job *job, kt_run *run);
    /* Reduces and writes: sets `worthwhile`, and the result's output and weights. This job's arena
     * is `keys`, and its warnings go with the attempt. */
    void (*attempt)(kt_job *job, kt_run *run, kt_attempt kind);
    /* What kept the last attempt from being smaller, or NULL. */
    const char *(*floor_cause)(const kt_run *run);
    /* Completes the outcome from the last attempt. */
    void (*describe)(kt_job *job, kt_run *run);
    /* Reads and measures both files, and fills the outcome but for its verdict. */
    void (*compare)(kt_job *job, kt_run *run);
} kt_format;

extern const kt_format kt_gltf_format;
extern const kt_format kt_unity_format;

#endif
