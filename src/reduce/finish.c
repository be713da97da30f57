#include "reduce/finish.h"

#include "reduce/constants.h"
#include "reduce/timelines.h"

bool kt_finish_clip(const kt_job *job, const kt_rig *rig, const kt_goal *goal, const kt_clip *clip,
                    const bool *settled, kt_clip *result) {
    kt_arena scratch = kt_job_scratch(job);
    const bool done =
        kt_constants_shrink(&scratch, rig, goal->constants, clip, result) &&
        (goal->minimize == KEYTRIM_MINIMIZE_KEYS ||
         kt_timelines_keep_shared(&scratch, &goal->prices, clip, settled, result->tracks));
    kt_arena_clear(&scratch);
    return done || kt_fail_memory(job->error);
}
