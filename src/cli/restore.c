/* Compares each file with the manifest, stages its original, and puts that in place. */
#include <errno.h>

#include "base/job.h"
#include "cli/journal.h"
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
    kt_digest spent;  /* of a lossy Unity clip, as its list has it; else empty */
    const char *loss; /* what became of its original, or NULL if that is sound */
    kt_staged *original;
} step;

typedef struct restoration {
    kt_journal *journal;
    kt_job job;
    kt_changes changes;
    step *steps; /* one for each */
    bool force;
    size_t left; /* the trimmed files that stay as they are, for want of an original */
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

static bool inspect(const restoration *r, step *s, keytrim_error *error) {
    s->path = kt_file_resolve(kt_path_join(r->journal->project, s->change->path), error);
    if (!s->path) {
        return kt_fail_at(error, "%s", s->change->path);
    }
    if (kt_system_status(s->path, &s->status) != ENOENT) {
        kt_contents contents;
        if (!kt_file_read(s->path, KT_READ_MAPPED, &contents, error)) {
            return kt_fail_at(error, "%s", s->path);
        }
        s->status = contents.status;
        s->digest = kt_sha256(contents.data, contents.size);
        s->format = keytrim_detect(contents.data, contents.size);
        if (s->format == KEYTRIM_FORMAT_UNITY && s->change->role == KT_CHANGE_LOSSY) {
            s->spent = kt_sha256_of_text(contents.data, contents.size);
        }
        kt_contents_release(&contents);
    }
    s->state = state_of(s);
    return true;
}

static void inspect_task(kt_job *job, void *context, size_t index) {
    const restoration *r = context;
    r->steps[index].change = &r->changes.items[index];
    kt_require(job, inspect(r, &r->steps[index], job->error));
}

static void inspect_all(restoration *r) {
    r->steps = kt_kept(r->changes.count, sizeof *r->steps);
    kt_job_each(&r->job, r->changes.count, inspect_task, r);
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
static void stage(kt_job *job, void *context, size_t index) {
    const restoration *r = context;
    step *s = &r->steps[index];
    if (s->state == RESTORED || !*s->change->before.text) {
        return;
    }
    const char *object = kt_path_join(r->journal->objects, s->change->before.text);
    kt_contents original;
    if (kt_system_status(object, &original.status) == ENOENT) {
        s->loss = "is missing";
        return;
    }
    kt_require(job, kt_file_read(object, KT_READ_COPY, &original, job->error) ||
                        kt_fail_at(job->error, "%s: its original, %s", s->path, object));
    if (strcmp(kt_sha256(original.data, original.size).text, s->change->before.text) != 0) {
        s->loss = "is damaged";
    } else {
        s->original = kt_stage(kt_journal_file(r->journal, s->path, &original), job->error);
    }
    kt_contents_release(&original);
    kt_require(job, s->loss || s->original || kt_fail_at(job->error, "%s", s->path));
}

static bool put_back(const step *s, keytrim_error *error) {
    if (s->status.kind == KT_KIND_FILE && !kt_file_is_unchanged(s->path, &s->status)) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "another program changed it just now");
    }
    if (!kt_prepare_folder_of(s->path, error) || !kt_staged_move(s->original, error)) {
        return false;
    }
    const int code = s->original ? 0 : kt_system_remove(s->path);
    return !code || code == ENOENT || kt_fail_system(error, code, "cannot remove it");
}

/* Names each original that is lost. Its model then stays whole as it is, buffers and all. */
static bool leave_lost(restoration *r) {
    bool lost = false;
    for (size_t first = 0, i = 0; i < r->changes.count; i++) {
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
    keytrim_error *error = r->job.error;
    for (size_t i = 0; i < r->changes.count; i++) {
        if (r->steps[i].state != RESTORED && !check_kind(&r->steps[i], error)) {
            return false;
        }
    }
    kt_journal_expect(r->journal, r->changes.count);
    kt_job_each(&r->job, r->changes.count, stage, r);
    if (!kt_journal_flush_staged(r->journal, error) || !leave_lost(r)) {
        return false;
    }
    /* From here on a failure leaves staged files, which call for recovery. */
    kt_staging_hold();
    for (size_t i = r->changes.count; i--;) {
        const step *s = &r->steps[i];
        if (s->state != RESTORED && !put_back(s, error)) {
            return kt_fail_at(error, "%s", s->path);
        }
    }
    kt_staging_let_go();
    return kt_flush_prepared(error);
}

/* ---- Whole runs */

static bool save_changed(const kt_journal *journal, const step *s, keytrim_error *error) {
    const char *path = kt_kept_text("%s/overwritten/%s/%s", journal->folder, s->digest.text,
                                    kt_path_name(s->path));
    kt_contents contents;
    if (!kt_file_read(s->path, KT_READ_COPY, &contents, error)) {
        return kt_fail_at(error, "%s", s->path);
    }
    const bool saved = kt_prepare_folder_of(path, error) &&
                       kt_file_write(kt_journal_file(journal, path, &contents), error);
    kt_contents_release(&contents);
    if (saved) {
        kt_complain("%s: its later version is kept as %s", s->change->path, path);
    }
    return saved || kt_fail_at(error, "%s", path);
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
    for (size_t i = 0; i < r->changes.count; i++) {
        const step *s = &r->steps[i];
        if (!r->force) {
            obstacles += is_obstacle(s);
        } else if (s->state == CHANGED && *s->digest.text &&
                   !(check_kind(s, r->job.error) && save_changed(r->journal, s, r->job.error))) {
            return false;
        }
    }
    if (obstacles) {
        return kt_fail(r->job.error, KEYTRIM_ERROR_IO,
                       "nothing was restored; keytrim undo --force restores all that it can, and "
                       "keeps what it overwrites");
    }
    return kt_flush_prepared(r->job.error);
}

/* Takes the clips that were restored off their lists of spent tolerance. */
static bool forget_spent(restoration *r) {
    kt_spent_edits edits = {0};
    for (const step *s = r->steps; s != r->steps + r->changes.count; s++) {
        if (s->state == TRIMMED && *s->spent.text) {
            kt_add(&edits, (kt_spent_edit){kt_spent_list_for(s->path), s->path, s->spent, NULL});
        }
    }
    return kt_spent_apply(edits, r->job.error);
}

static bool keep_going(void *user, double done) {
    (void)user;
    (void)done;
    return !kt_system_interrupted();
}

/* An interrupt unwinds from between two tasks, and so never once files are being put back. */
static bool take_back(void *context) {
    restoration *r = context;
    inspect_all(r);
    return clear_the_way(r) && restore(r) && forget_spent(r);
}

bool kt_restore_run(kt_journal *journal, kt_changes changes, bool force, uint32_t threads,
                    size_t *left, keytrim_error *error) {
    assert(journal->locked);
    kt_pool pool;
    const kt_job job = {.arena = kt_kept_arena(),
                        .error = error,
                        .pool = kt_pool_start(&pool, threads),
                        .progress = keep_going};
    restoration r = {journal, job, changes, .force = force};
    const bool restored = kt_try(take_back, &r, error);
    kt_pool_stop(job.pool);
    *left = r.left;
    return restored;
}

/* ---- Recovery */

static bool is_torn(const restoration *model) {
    bool seen[CHANGED + 1] = {false};
    for (size_t i = 0; i < model->changes.count; i++) {
        const step *s = &model->steps[i];
        seen[s->state] |= s->state == CHANGED || !is_unaltered(s->change);
    }
    return seen[RESTORED] && seen[TRIMMED] && !seen[CHANGED];
}

static bool mend_model(void *context) {
    restoration *r = context;
    inspect_all(r);
    return !is_torn(r) || restore(r);
}

bool kt_restore_torn(kt_journal *journal, kt_changes model, keytrim_error *error) {
    restoration r = {journal, {.arena = kt_kept_arena(), .error = error}, .changes = model};
    return model.count == 1 || kt_try(mend_model, &r, error);
}

/* Removes the staged files in `folder` that have a namesake in the journal. */
static void remove_staged(const kt_journal *journal, const char *folder) {
    const kt_listing staged = kt_folder_list(folder, kt_is_staged);
    for (size_t i = 0; i < staged.count; i++) {
        if (kt_folder_has(journal->staging, staged.items[i].name)) {
            kt_system_remove(staged.items[i].path);
        }
    }
}

static bool mend(kt_journal *journal, kt_changes changes, keytrim_error *error) {
    kt_table seen = kt_kept_table();
    kt_changes model = {changes.items, 0};
    for (size_t i = 0; i < changes.count; i++) {
        /* A file on its way to another file system has a copy beside its place. */
        const char *folder = kt_path_folder(kt_path_join(journal->project, changes.items[i].path));
        if (kt_first_time(&seen, folder)) {
            remove_staged(journal, folder);
        }
        model.count++;
        if (changes.items[i].role != KT_CHANGE_BUFFER) {
            if (!kt_restore_torn(journal, model, error)) {
                return false;
            }
            model = (kt_changes){model.items + model.count, 0};
        }
    }
    return true;
}

bool kt_restore_recover(kt_journal *journal, keytrim_error *error) {
    const kt_listing staged =
        journal->locked ? kt_folder_list(journal->staging, kt_is_staged) : (kt_listing){0};
    if (!staged.count) {
        return !staged.code ||
               kt_fail_system(error, staged.code, "cannot read %s", journal->staging);
    }
    kt_manifest run;
    if (journal->run_count &&
        !(kt_journal_read(journal, kt_kept_arena(), journal->run_count - 1, &run, error) &&
          mend(journal, run.changes, error))) {
        return false;
    }
    kt_journal_sweep(journal);
    remove_staged(journal, journal->staging);
    return true;
}
