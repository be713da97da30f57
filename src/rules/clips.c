/* Matching each clip's name against the rules for whole clips. */
#include "rules/clips.h"

bool kt_drop_clips(kt_job *job, kt_rules *rules, kt_scene *scene, const bool **dropped) {
    bool *flags = kt_alloc(job->arena, scene->clip_count, sizeof *flags);
    *dropped = NULL;
    if (!kt_rules_allow_drops(job, rules, scene->clips, scene->clip_count)) {
        return false;
    }
    for (size_t c = 0; flags && c < scene->clip_count; c++) {
        flags[c] = kt_rules_drop_clip(rules, scene->clips[c].name);
        if (flags[c]) {
            scene->clips[c].track_count = 0;
            *dropped = flags;
        }
    }
    return flags || kt_fail_memory(job->error);
}

bool kt_apply_clip_tolerances(kt_job *job, kt_rules *rules, kt_scene *scene) {
    if (!rules->options->clip_rule_count) {
        return true;
    }
    double *tolerances = kt_alloc(job->arena, scene->clip_count, sizeof *tolerances);
    for (size_t c = 0; tolerances && c < scene->clip_count; c++) {
        const keytrim_clip_rule *rule = kt_rules_clip(rules, scene->clips[c].name);
        const double unit = rule && rule->unit == KEYTRIM_UNIT_SHARE ? scene->rig.size : 1;
        tolerances[c] = rule ? rule->max_error * unit : -1;
    }
    scene->rig.clip_tolerances = tolerances;
    return tolerances || kt_fail_memory(job->error);
}
