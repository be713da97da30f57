#include "reduce/finish.h"

#include "reduce/constants.h"
#include "reduce/timelines.h"

enum { MOST_ROUNDS = 4 };

/* Shrinking constants and keeping timelines each change what the other would do. A second run must
 * find nothing, so both are repeated as that run would repeat them. */
static bool finish(kt_arena *scratch, const kt_rig *rig, const kt_reduce_settings *settings,
                   const kt_clip *clip, const bool *settled, kt_clip *result) {
    const size_t count = clip->track_count;
    const kt_track *trimmed = kt_copy(scratch, result->tracks, count, sizeof *trimmed);
    const kt_clip file = {clip->name, kt_copy(scratch, clip->tracks, count, sizeof(kt_track)),
                          count};
    bool done = trimmed && file.tracks;
    for (int round = 1; done; round++) {
        done =
            kt_constants_shrink(scratch, rig, settings->constants, clip, result) &&
            (settings->minimize == KEYTRIM_MINIMIZE_KEYS ||
             kt_timelines_keep_shared(scratch, &settings->costs, &file, settled, result->tracks));
        bool changed = false;
        for (size_t t = 0; t < count; t++) {
            changed |= file.tracks[t].count != result->tracks[t].count;
            file.tracks[t] = result->tracks[t];
        }
        if (!changed || settled || settings->constants == KEYTRIM_CONSTANTS_TWO ||
            round == MOST_ROUNDS) {
            break;
        }
        for (size_t t = 0; t < count; t++) {
            result->tracks[t] =
                trimmed[t].count < file.tracks[t].count ? trimmed[t] : file.tracks[t];
        }
    }
    return done;
}

bool kt_finish_clip(const kt_job *job, const kt_rig *rig, const kt_reduce_settings *settings,
                    const kt_clip *clip, const bool *settled, kt_clip *result) {
    kt_arena scratch = kt_job_scratch(job);
    const bool done = finish(&scratch, rig, settings, clip, settled, result);
    kt_arena_clear(&scratch);
    return done || kt_fail_memory(job->error);
}
