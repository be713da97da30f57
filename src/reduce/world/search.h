/* Spending a world-space tolerance: cut each clip into parts and windows, fit them, verify the
 * result, and search again where that finds a violation. */
#ifndef KT_REDUCE_WORLD_SEARCH_H
#define KT_REDUCE_WORLD_SEARCH_H

#include "reduce/world/window.h"

/* `results` come in lossless, not yet finished. They leave as kt_reduce promises. */
void kt_search(kt_job *job, const kt_prepared_rig *prepared, const kt_clip *clips,
               size_t clip_count, const kt_reduce_settings *settings, kt_clip *results,
               kt_measurement *measurements);

/* ---- One clip on its way through the rounds */

typedef struct kt_clip_search {
    const kt_clip *clip;
    kt_clip *result;
    KT_LIST(kt_part) parts; /* one for each of its plain pairs, and so at least one */
    uint32_t *owners;       /* by track: the first part that plays it */
    kt_arena *arena;        /* holds the result's arrays, and is cleared for each new version */
    /* If kt_weighs_bytes: */
    double costs[2];    /* of its finished lossless form, and of the result */
    double restored;    /* of the first: what it costs that some lossless tracks stray too far */
    double most_growth; /* if the second is over so many times the first, it becomes lossless */
} kt_clip_search;

/* Whether results are held to the size of their lossless forms. */
static inline bool kt_weighs_bytes(const kt_reduce_settings *settings) {
    return settings->minimize == KEYTRIM_MINIMIZE_BYTES && !settings->costs.compressed;
}

static inline bool kt_clip_search_is_in_vain(const kt_clip_search *clip) {
    return clip->costs[KT_AFTER] > clip->most_growth * clip->costs[KT_BEFORE];
}

/* Sets the first of the `costs` to that of a clip of these tracks, and returns the clip. */
kt_clip kt_clip_search_weigh(kt_arena *arena, const kt_search_context *shared, kt_clip_search *clip,
                             const kt_track *tracks);

/* Starts a clip that is set as far as `arena`, and whose parts have `shared`, `pair` and
 * `given_up`. Its `result` comes in lossless. */
void kt_clip_search_start(kt_job *job, kt_clip_search *clip);

/* Puts the result together from the windows, if any part is stale. What was is then `changed`. */
void kt_clip_search_assemble(kt_job *job, kt_clip_search *clip);

/* Warns of the tracks that stayed lossless though a tolerance covers them. Returns the first
 * warning, or NULL. */
const char *kt_clip_search_explain(kt_job *job, const kt_clip_search *clip);

/* Adds a violation to the windows around it. The part has some. */
void kt_part_constrain(kt_arena *arena, kt_part *part, const kt_violation *violation);

/* Whether the last fit changed what the part plays from `start` to `end`. */
bool kt_part_has_changed(const kt_part *part, float start, float end);

/* Falls back on the lossless result, or with KT_LOSSLESS_UNTOUCHED on the original. */
void kt_part_give_up(kt_part *part, kt_lossless_reason reason);

#endif
