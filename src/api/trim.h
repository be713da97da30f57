/* The steps of trimming a scene that files and arrays have in common. */
#ifndef KT_API_TRIM_H
#define KT_API_TRIM_H

#include "api/call.h"
#include "reduce/reduce.h"

/* A scene as one attempt reduces it. */
typedef struct kt_reduction {
    kt_scene scene;              /* a copy, with the attempt's tolerances */
    double tolerance;            /* the general one, in metres */
    bool moves;                  /* something may move in the world */
    bool lossy;                  /* that, or a track has a curve tolerance */
    kt_reduce_settings settings; /* what the options ask for, without costs or storage */
    kt_clip_versions version;
} kt_reduction;

/* Prepares all in the job's arena but the version's content. */
bool kt_reduction_start(kt_job *job, kt_rules *rules, const kt_scene *scene, bool lossless,
                        kt_reduction *reduction);

/* Fills in the outcome of a trim, but for its weights and `summary.changed`, which is set. */
bool kt_reduction_describe(kt_job *job, const keytrim_options *options, kt_reduction *reduction,
                           kt_outcome *outcome);

#endif
