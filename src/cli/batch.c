#include "cli/batch.h"

#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "cli/path.h"

/* ---- Whether each glob of --clip, --joint, --curve-tolerance and --keep-times matched in some
 * file */

typedef struct kt_match {
    keytrim_rule_list list;
    size_t index;
    bool matched;
    uint64_t rank;     /* of the file that `why` is from; the lowest wins */
    keytrim_error why; /* KEYTRIM_OK until a file has been noted */
} kt_match;

bool kt_matches_start(kt_matches *matches, const keytrim_options *options) {
    const size_t counts[] = {[KEYTRIM_RULES_CLIP] = options->clip_glob_count,
                             [KEYTRIM_RULES_JOINT] = options->joint_rule_count,
                             [KEYTRIM_RULES_CURVE] = options->curve_rule_count,
                             [KEYTRIM_RULES_TIME] = options->time_rule_count};
    const size_t total = counts[0] + counts[1] + counts[2] + counts[3];
    *matches = (kt_matches){.options = options, .known.arena = &matches->arena};
    matches->rules = kt_alloc(&matches->arena, total, sizeof *matches->rules);
    kt_mutex_start(&matches->mutex);
    for (keytrim_rule_list list = 0; matches->rules && list <= KEYTRIM_RULES_TIME; list++) {
        for (size_t i = 0; i < counts[list]; i++) {
            matches->rules[matches->count++] =
                (kt_match){.list = list, .index = i, .rank = UINT64_MAX};
        }
    }
    return matches->rules != NULL;
}

/* The first file that has names of the rule's kind makes the best suggestions. */
static uint64_t rank_of(const keytrim_summary *summary, keytrim_rule_list list, size_t index) {
    const bool has_names = summary->before->tracks &&
                           (list != KEYTRIM_RULES_JOINT || summary->format != KEYTRIM_FORMAT_UNITY);
    return (uint64_t)!has_names << 62 | index;
}

/* NULL for a rule about joints or curves. */
static const char *clip_glob(const kt_matches *matches, const kt_match *rule) {
    if (rule->list == KEYTRIM_RULES_CLIP) {
        return matches->options->clip_globs[rule->index];
    }
    return rule->list == KEYTRIM_RULES_TIME ? matches->options->time_rules[rule->index].clip : NULL;
}

/* Without memory, a suggestion is lost and no more. */
static void note_clips(kt_matches *matches, const keytrim_result *result) {
    const keytrim_clip_summary *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip(result, i)) != NULL; i++) {
        if (!kt_table_get(&matches->known, clip->name) &&
            kt_table_put(&matches->known, clip->name, matches)) {
            kt_texts_add(&matches->arena, &matches->clips,
                         kt_copy_text(&matches->arena, clip->name, strlen(clip->name)));
        }
    }
}

void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name) {
    kt_mutex_lock(&matches->mutex);
    bool needs_clips = false;
    for (size_t i = 0; i < matches->count; i++) {
        kt_match *rule = &matches->rules[i];
        const uint64_t rank = rank_of(keytrim_result_summary(result), rule->list, index);
        const char *why = NULL;
        rule->matched |= keytrim_result_matched(result, rule->list, rule->index, &why);
        needs_clips |= !rule->matched && clip_glob(matches, rule);
        if (!rule->matched && why && rank < rule->rank) {
            rule->rank = rank;
            kt_error_set(&rule->why, KEYTRIM_ERROR_NO_MATCH,
                         "a glob matches in none of the files; in %s, %s", name, why);
        }
    }
    if (needs_clips) {
        note_clips(matches, result);
    }
    kt_mutex_unlock(&matches->mutex);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Files tend to share their joints and curves, but each has clips of its own. */
static bool fail_unmatched(kt_matches *matches, const kt_match *rule, keytrim_error *error) {
    const char *glob = clip_glob(matches, rule);
    const kt_texts *clips = &matches->clips;
    kt_buffer nearest = {.arena = &matches->arena};
    if (glob && clips->count) {
        /* Threads noted them in any order. */
        qsort(clips->items, clips->count, sizeof *clips->items, by_text);
        kt_glob_nearest(&nearest, glob, clips->items, clips->count);
    }
    if (!nearest.size) {
        *error = rule->why;
        return false;
    }
    return kt_fail(error, KEYTRIM_ERROR_NO_MATCH, "no clip in any file matches \"%s\"; nearest: %s",
                   glob, nearest.data);
}

bool kt_matches_check(kt_matches *matches, keytrim_error *error) {
    for (size_t i = 0; i < matches->count; i++) {
        const kt_match *rule = &matches->rules[i];
        if (!rule->matched && rule->why.status != KEYTRIM_OK) {
            return fail_unmatched(matches, rule, error);
        }
    }
    return true;
}

void kt_matches_end(kt_matches *matches) {
    kt_arena_clear(&matches->arena);
}

/* ---- The state of one trimming command */

bool kt_work_plan_writes(kt_work *work, size_t *buffer_count, keytrim_error *error) {
    kt_item *item = work->item;
    *buffer_count = 0;
    while (keytrim_result_buffer(work->result, *buffer_count)) {
        ++*buffer_count;
    }
    /* In place, a buffer that moves to a new name takes two. */
    item->writes = kt_alloc_zeroed(&item->arena, 2 * *buffer_count + 1, sizeof *item->writes);
    item->reads = kt_alloc(&item->arena, work->request.loaded_count, sizeof *item->reads);
    if (!item->writes || !item->reads) {
        return kt_fail_memory(error);
    }
    for (size_t i = 0; i < work->request.loaded_count; i++) {
        const kt_loaded *file = work->request.loaded[i];
        const char *path = kt_copy_text(&item->arena, file->path, strlen(file->path));
        if (!path) {
            return kt_fail_memory(error);
        }
        item->reads[item->read_count++] = (kt_read){path, file->contents.status};
    }
    return true;
}

void kt_item_refuse(kt_item *item, const keytrim_error *error) {
    const char *cause = kt_copy_text(&item->arena, error->message, strlen(error->message));
    item->cause = cause ? cause : "out of memory";
    item->skipped |= error->status == KEYTRIM_ERROR_UNSUPPORTED && !item->input->named;
}

void kt_item_discard(kt_item *item) {
    for (size_t i = 0; i < item->write_count; i++) {
        kt_file_discard(&item->writes[i].staged);
        kt_file_discard(&item->writes[i].staged_original);
    }
    item->write_count = 0;
}

bool kt_batch_take_back(kt_batch *batch, kt_item *item, const keytrim_error *cause,
                        keytrim_error *error) {
    kt_item_refuse(item, cause);
    const keytrim_report_file file = {.index = (size_t)(item - batch->items),
                                      .input = item->input->path,
                                      .cause = item->cause,
                                      .skipped = item->skipped};
    return kt_session_add(&batch->session, file, error);
}

typedef struct clashes {
    kt_table read;    /* paths, by identity */
    kt_table written; /* what writes there, by path */
    keytrim_error *error;
} clashes;

static bool note_read(clashes *c, const char *path, const kt_file_status *status) {
    return status->kind != KT_KIND_FILE ||
           kt_table_put(&c->read, kt_identity_of(status).text, path) || kt_fail_memory(c->error);
}

static bool note_reads(clashes *c, const kt_item *item) {
    kt_file_status status = {0};
    if (!item->read_count && item->input->real) {
        kt_system_status(item->input->real, &status);
    }
    bool fine = note_read(c, item->input->path, &status);
    for (size_t i = 0; fine && i < item->read_count; i++) {
        fine = note_read(c, item->reads[i].path, &item->reads[i].status);
    }
    return fine;
}

/* `writer` is an input or an option. Its write may replace a file that was read only in place. */
static bool note_write(clashes *c, const char *path, const char *writer, bool in_place) {
    kt_file_status status;
    const char *read = !in_place && kt_system_status(path, &status) == 0
                           ? kt_table_get(&c->read, kt_identity_of(&status).text)
                           : NULL;
    if (read) {
        return kt_fail(c->error, KEYTRIM_ERROR_ARGUMENT,
                       "the output would overwrite the input %s: name another, or use --in-place, "
                       "which can be undone",
                       read);
    }
    const char *key = kt_system_ignores_case() ? kt_path_lower(c->written.arena, path) : path;
    const char *other = key ? kt_table_get(&c->written, key) : NULL;
    if (other) {
        return kt_fail(c->error, KEYTRIM_ERROR_ARGUMENT, "%s and %s would both be written to %s",
                       other, writer, path);
    }
    return kt_table_put(&c->written, key, writer) || kt_fail_memory(c->error);
}

static bool note_writes(clashes *c, const kt_item *item, bool in_place) {
    bool fine = true;
    for (size_t i = 0; fine && i < item->write_count; i++) {
        fine = !item->writes[i].staged ||
               note_write(c, item->writes[i].path, item->input->path, in_place);
    }
    return fine;
}

bool kt_batch_check_clashes(const kt_batch *batch, keytrim_error *error) {
    const kt_command *command = batch->command;
    const char *page = batch->session.report_path;
    if (command->simulate && !page) {
        return true;
    }
    kt_arena scratch = {0};
    clashes c = {.read.arena = &scratch, .written.arena = &scratch, .error = error};
    bool fine = note_read(&c, command->rig, &batch->session.rig.status);
    for (size_t i = 0; fine && i < batch->inputs.count; i++) {
        fine = note_reads(&c, &batch->items[i]);
    }
    for (size_t i = 0; fine && i < batch->inputs.count; i++) {
        fine = note_writes(&c, &batch->items[i], command->in_place);
    }
    fine = fine && (!page || note_write(&c, page, "--report", false));
    kt_arena_clear(&scratch);
    return fine;
}
