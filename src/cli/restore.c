/* Compares each file with the manifest, stages its original, and puts that in place. */
#include "cli/restore.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/job.h"
#include "cli/io/console.h"
#include "cli/io/files.h"
#include "cli/io/path.h"
#include "cli/spent.h"

typedef enum state {
    RESTORED, /* as before the run */
    TRIMMED,  /* as the run left it */
    CHANGED   /* neither, or gone */
} state;

typedef struct step {
    const kt_change *change;
    const char *path; /* resolved */
    kt_file_status status;
    kt_digest digest;
    state state;
    keytrim_format format;
    kt_digest spent;    /* of a lossy Unity clip, as its list has it; else empty */
    const char *loss;   /* what became of its original, or NULL if that is sound */
    const char *staged; /* the original, until it is in place */
} step;

typedef struct restoration {
    const kt_journal *journal;
    kt_job job;
    step *steps;
    size_t count;
    bool force;
    size_t left; /* the trimmed files that stay as they are, for want of an original */
    bool flushes_each;
} restoration;

static bool is_unaltered(const kt_change *change) {
    return !strcmp(change->before.text, change->after.text);
}

static state state_of(const step *s) {
    if (!strcmp(s->digest.text, s->change->before.text)) {
        return RESTORED;
    }
    /* The user may well delete a buffer that only the original needed. */
    const bool dropped =
        !*s->digest.text && s->change->role == KT_CHANGE_BUFFER && is_unaltered(s->change);
    return dropped || !strcmp(s->digest.text, s->change->after.text) ? TRIMMED : CHANGED;
}

static bool inspect(kt_job *job, void *context, size_t index) {
    const restoration *r = context;
    step *s = &r->steps[index];
    const char *path = kt_path_join(job->arena, r->journal->project, s->change->path);
    s->path = kt_file_resolve(job->arena, path, job->error);
    if (!s->path) {
        return kt_fail_at(job->error, "%s", s->change->path);
    }
    if (kt_system_status(s->path, &s->status) != ENOENT) {
        kt_contents contents;
        if (!kt_file_read(job->arena, s->path, KT_READ_MAPPED, &contents, job->error)) {
            return kt_fail_at(job->error, "%s", s->path);
        }
        s->status = contents.status;
        s->digest = kt_sha256(contents.data, contents.size);
        s->format = keytrim_detect(contents.data, contents.size);
        const bool fine = s->format != KEYTRIM_FORMAT_UNITY || s->change->role != KT_CHANGE_LOSSY ||
                          kt_spent_digest(contents.data, contents.size, &s->spent, job->error);
        kt_contents_release(job->arena, &contents);
        if (!fine) {
            return false;
        }
    }
    s->state = state_of(s);
    return true;
}

/* A journal may come with a download, so it must not lead to a script or to settings. */
static bool check_kind(const step *s, keytrim_error *error) {
    const bool known = s->state == TRIMMED || kt_path_unity_ending(s->path);
    if (kt_path_extension(s->path) != KT_EXTENSION_OTHER ||
        (known && s->format != KEYTRIM_FORMAT_UNKNOWN && s->change->role != KT_CHANGE_BUFFER)) {
        return true;
    }
    return kt_fail(error, KEYTRIM_ERROR_INVALID,
                   "the journal names %s, which does not look like a file that keytrim trimmed; if "
                   "it is one, copy objects/%s over it",
                   s->path, s->change->before.text);
}

/* Stages a checked copy of the original. */
static bool stage(kt_job *job, void *context, size_t index) {
    const restoration *r = context;
    step *s = &r->steps[index];
    if (s->state == RESTORED || !*s->change->before.text) {
        return true;
    }
    const char *object = kt_path_join(job->arena, r->journal->objects, s->change->before.text);
    kt_contents original;
    if (!object) {
        return kt_fail_memory(job->error);
    }
    if (kt_system_status(object, &original.status) == ENOENT) {
        s->loss = "is missing";
        return true;
    }
    if (!kt_file_read(job->arena, object, KT_READ_COPY, &original, job->error)) {
        return kt_fail_at(job->error, "%s: its original, %s", s->path, object);
    }
    if (strcmp(kt_sha256(original.data, original.size).text, s->change->before.text) != 0) {
        s->loss = "is damaged";
        return true;
    }
    const kt_new_file file = {.data = original.data,
                              .size = original.size,
                              .mode = original.status.mode & 0666U,
                              .replaces = s->path,
                              .flush = r->flushes_each};
    s->staged = kt_file_stage(job->arena, r->journal->staging, &file, job->error);
    kt_contents_release(job->arena, &original);
    return s->staged || kt_fail_at(job->error, "%s", s->path);
}

static bool put_back(restoration *r, step *s, kt_folders *touched) {
    keytrim_error *error = r->job.error;
    if (s->status.kind == KT_KIND_FILE && !kt_file_is_unchanged(s->path, &s->status)) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "another program changed it just now");
    }
    const char *folder = kt_path_folder(r->job.arena, s->path);
    if (!kt_folders_make(touched, folder, error)) {
        return false;
    }
    if (!s->staged) {
        const int code = kt_system_remove(s->path);
        return !code || code == ENOENT || kt_fail_system(error, code, "cannot remove it");
    }
    if (!kt_file_move(s->staged, s->path, error)) {
        return false;
    }
    s->staged = NULL;
    return true;
}

/* Names each original that is lost. Its model then stays whole as it is, buffers and all. */
static bool leave_lost(restoration *r) {
    bool lost = false;
    for (size_t first = 0, i = 0; i < r->count; i++) {
        const step *s = &r->steps[i];
        if (s->loss) {
            kt_complain("%s: cannot be restored: its original, %s/%s, %s", s->change->path,
                        r->journal->objects, s->change->before.text, s->loss);
            lost = true;
        }
        if (s->change->role == KT_CHANGE_BUFFER) {
            continue;
        }
        for (; lost && first <= i; first++) {
            kt_file_discard(&r->steps[first].staged);
            r->steps[first].state = RESTORED;
        }
        r->left += lost;
        first = i + 1;
        lost = false;
    }
    return !r->left || r->force ||
           kt_fail(r->job.error, KEYTRIM_ERROR_INVALID,
                   "nothing was restored; put the originals back, or keytrim undo --force restores "
                   "the rest");
}

/* Restores every step that is not restored, or none if that can be foreseen to fail. */
static bool restore(restoration *r) {
    bool fine = true;
    for (size_t i = 0; fine && i < r->count; i++) {
        fine = r->steps[i].state == RESTORED || check_kind(&r->steps[i], r->job.error);
    }
    r->flushes_each = kt_journal_flushes_each(r->journal, r->count);
    fine = fine && kt_job_run(&r->job, r->count, stage, r) && leave_lost(r) &&
           (r->flushes_each || kt_journal_flush_staged(r->journal, r->job.error));
    if (!fine) {
        for (size_t i = 0; i < r->count; i++) {
            kt_file_discard(&r->steps[i].staged);
        }
        return false;
    }
    /* From here on a failure leaves staged files, which call for recovery. */
    kt_folders touched = kt_folders_start(r->job.arena);
    for (size_t i = r->count; fine && i--;) {
        step *s = &r->steps[i];
        fine = s->state == RESTORED || put_back(r, s, &touched) ||
               kt_fail_at(r->job.error, "%s", s->path);
    }
    return fine && kt_folders_flush(&touched, r->job.error);
}

static bool keep_going(void *user, double done) {
    (void)user;
    (void)done;
    return !kt_system_interrupted();
}

static bool inspect_all(restoration *r, const kt_change *changes, size_t count) {
    r->steps = kt_alloc_zeroed(r->job.arena, count, sizeof *r->steps);
    if (!r->steps) {
        return kt_fail_memory(r->job.error);
    }
    r->count = count;
    for (size_t i = 0; i < count; i++) {
        r->steps[i].change = &changes[i];
    }
    return kt_job_run(&r->job, count, inspect, r);
}

/* ---- Whole runs */

static bool save_changed(restoration *r, const step *s) {
    kt_arena *arena = r->job.arena;
    keytrim_error *error = r->job.error;
    const char *folder =
        kt_path_join(arena, kt_path_join(arena, r->journal->folder, "overwritten"), s->digest.text);
    const char *path = kt_path_join(arena, folder, kt_path_name(s->path));
    kt_folders made = kt_folders_start(arena);
    kt_contents contents;
    if (!path) {
        return kt_fail_memory(error);
    }
    if (!kt_file_read(arena, s->path, KT_READ_COPY, &contents, error)) {
        return kt_fail_at(error, "%s", s->path);
    }
    const kt_new_file file = {.data = contents.data,
                              .size = contents.size,
                              .mode = s->status.mode & 0666U,
                              .flush = true};
    if (!kt_folders_make(&made, folder, error) ||
        !kt_file_write(r->journal->staging, path, &file, error) ||
        !kt_folders_flush(&made, error)) {
        return kt_fail_at(error, "%s", path);
    }
    kt_contents_release(arena, &contents);
    kt_complain("%s: its later version is kept as %s", s->change->path, path);
    return true;
}

/* Tells whether a file is in the way of an undo that is not forced, and if so why. */
static bool is_obstacle(const step *s) {
    keytrim_error cause;
    if (s->state == CHANGED) {
        kt_complain("%s: %s since the run", s->change->path,
                    *s->digest.text ? "changed" : "moved or deleted");
        return true;
    }
    if (s->state == TRIMMED && *s->digest.text && !kt_file_check_place(s->path, &cause)) {
        kt_complain("%s: %s", s->change->path, cause.message);
        return true;
    }
    return false;
}

static bool clear_the_way(restoration *r) {
    size_t obstacles = 0;
    for (size_t i = 0; i < r->count; i++) {
        const step *s = &r->steps[i];
        if (!r->force) {
            obstacles += is_obstacle(s);
        } else if (s->state == CHANGED && *s->digest.text &&
                   !(check_kind(s, r->job.error) && save_changed(r, s))) {
            return false;
        }
    }
    return !obstacles ||
           kt_fail(r->job.error, KEYTRIM_ERROR_IO,
                   "nothing was restored; keytrim undo --force restores all that it can, and keeps "
                   "what it overwrites");
}

/* Takes the clips that were restored off their lists of spent tolerance. */
static bool forget_spent(restoration *r) {
    kt_spent_edit *edits = kt_alloc(r->job.arena, r->count, sizeof *edits);
    size_t count = 0;
    bool fine = edits != NULL;
    for (const step *s = r->steps; fine && s != r->steps + r->count; s++) {
        if (s->state == TRIMMED && *s->spent.text) {
            const char *list = kt_spent_list_for(r->job.arena, s->path);
            edits[count++] = (kt_spent_edit){.list = list, .clip = s->path, .digest = s->spent};
            fine = list != NULL;
        }
    }
    return fine ? kt_spent_apply(edits, count, r->job.error) : kt_fail_memory(r->job.error);
}

bool kt_restore_run(const kt_journal *journal, const kt_manifest *run, bool force, uint32_t threads,
                    size_t *left, keytrim_error *error) {
    assert(journal->locked);
    kt_arena scratch = kt_arena_make(&journal->arena->allocator);
    kt_pool pool;
    restoration r = {.journal = journal,
                     .force = force,
                     .job = {.arena = &scratch,
                             .error = error,
                             .pool = kt_pool_start(&pool, threads),
                             .progress = keep_going}};
    const bool restored = inspect_all(&r, run->changes, run->count) && clear_the_way(&r) &&
                          restore(&r) && forget_spent(&r);
    kt_pool_stop(r.job.pool);
    *left = r.left;
    kt_arena_clear(&scratch);
    return restored;
}

/* ---- Recovery */

static bool is_torn(const restoration *model) {
    bool seen[CHANGED + 1] = {false};
    for (size_t i = 0; i < model->count; i++) {
        const step *s = &model->steps[i];
        seen[s->state] |= s->state == CHANGED || !is_unaltered(s->change);
    }
    return seen[RESTORED] && seen[TRIMMED] && !seen[CHANGED];
}

bool kt_restore_torn(const kt_journal *journal, const kt_manifest *run, keytrim_error *error) {
    bool fine = true;
    for (size_t first = 0, last = 0; fine && first < run->count; first = ++last) {
        while (run->changes[last].role == KT_CHANGE_BUFFER) {
            last++;
        }
        kt_arena scratch = {0};
        restoration model = {.journal = journal, .job = {.arena = &scratch, .error = error}};
        fine = last == first || (inspect_all(&model, run->changes + first, last + 1 - first) &&
                                 (!is_torn(&model) || restore(&model)));
        kt_arena_clear(&scratch);
    }
    return fine;
}

/* Removes the staged files in `folder` that have a namesake in the journal. */
static void remove_staged(const kt_journal *journal, kt_arena *arena, const char *folder) {
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    kt_folder_read(arena, folder, &entries, &count);
    for (size_t i = 0; i < count; i++) {
        if (kt_file_is_staged(entries[i].name)) {
            const char *namesake = kt_path_join(arena, journal->staging, entries[i].name);
            const char *path = kt_path_join(arena, folder, entries[i].name);
            if (namesake && kt_file_kind(namesake) == KT_KIND_FILE) {
                kt_file_discard(&path);
            }
        }
    }
}

/* A file on its way to another file system has a copy beside its place. */
static void remove_copies(const kt_journal *journal, kt_arena *arena, const kt_manifest *run) {
    kt_table seen = {.arena = arena};
    for (size_t i = 0; i < run->count; i++) {
        const char *folder =
            kt_path_folder(arena, kt_path_join(arena, journal->project, run->changes[i].path));
        if (folder && !kt_table_get(&seen, folder) && kt_table_put(&seen, folder, folder)) {
            remove_staged(journal, arena, folder);
        }
    }
}

static bool note_staged(void *user, const char *name, kt_kind kind) {
    bool *found = user;
    *found = kind == KT_KIND_FILE && kt_file_is_staged(name);
    return !*found;
}

bool kt_restore_recover(const kt_journal *journal, keytrim_error *error) {
    bool cut_short = false;
    const int code =
        journal->locked ? kt_system_list(journal->staging, note_staged, &cut_short) : 0;
    if (!cut_short) {
        return !code || kt_fail_system(error, code, "cannot read %s", journal->staging);
    }
    kt_arena scratch = {0};
    kt_manifest run = {0};
    const bool mended = !journal->run_count ||
                        (kt_journal_read(journal, &scratch, journal->run_count - 1, &run, error) &&
                         kt_restore_torn(journal, &run, error));
    if (mended) {
        remove_copies(journal, &scratch, &run);
        kt_journal_sweep(journal);
        remove_staged(journal, &scratch, journal->staging);
    }
    kt_arena_clear(&scratch);
    return mended;
}
