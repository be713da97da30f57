/* Matching each clip's name against the rules for whole clips. */
#include "rules/clips.h"

bool kt_drop_clips(kt_job *job, kt_rules *rules, kt_scene *scene, const bool **dropped) {
    bool *flags = kt_alloc(job->arena, scene->clip_count, sizeof *flags);
    *dropped = NULL;
    for (size_t c = 0; flags && c < scene->clip_count; c++) {
        flags[c] = kt_rules_drop_clip(rules, scene->clips[c].name);
        if (flags[c]) {
            scene->clips[c].track_count = 0;
            *dropped = flags;
        }
    }
    return flags || kt_fail_memory(job->error);
}
