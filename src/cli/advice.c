/* Groups the warnings of a batch, and weighs and words what to try next. */
#include "base/figure.h"
#include "cli/batch.h"

/* ---- Warnings */

typedef struct warning_kind {
    const kt_item *first;
    size_t index; /* among its warnings */
    const kt_item *last;
    size_t other_files;
} warning_kind;

/* There are fewer codes than this. */
enum { MOST_KINDS = 64 };

static const char *code_of(const warning_kind *kind) {
    return kind->first->warning_codes.items[kind->index];
}

static size_t count_warning(warning_kind *kinds, size_t count, const kt_item *item, size_t index) {
    size_t at = 0;
    while (at < count && strcmp(code_of(&kinds[at]), item->warning_codes.items[index]) != 0) {
        at++;
    }
    if (at < count) {
        kinds[at].other_files += kinds[at].last != item;
        kinds[at].last = item;
    } else if (count < MOST_KINDS) {
        kinds[count++] = (warning_kind){item, index, item, 0};
    }
    return count;
}

void kt_advice_warn(const kt_batch *batch) {
    const bool grouped = batch->inputs.count > 1 && !batch->command->verbose;
    warning_kind kinds[MOST_KINDS];
    size_t count = 0;
    for (const kt_item *item = batch->items; item != batch->items + batch->inputs.count; item++) {
        for (size_t w = 0; !item->cause && w < item->warnings.count; w++) {
            if (grouped) {
                count = count_warning(kinds, count, item, w);
            } else {
                kt_complain("%s: warning: %s [%s]", item->input->path, item->warnings.items[w],
                            item->warning_codes.items[w]);
            }
        }
    }
    kt_buffer text = {.arena = batch->arena};
    for (const warning_kind *kind = kinds; kind != kinds + count; kind++) {
        kt_buffer label = {.arena = batch->arena};
        kt_buffer_format(&label, "keytrim: warning [%s]:", code_of(kind));
        kt_write_example(&text, label.failed ? "" : label.data, kind->first->input->path,
                         kind->other_files, kind->first->warnings.items[kind->index]);
    }
    if (text.size && !text.failed) {
        kt_print(KT_STDERR, text.data, NULL);
    }
}

/* ---- Next steps */

/* The tolerance that is tried: of a model's size, or of a curve's range. */
static const double trial_share = 0.001;

static kt_savings savings_of(const keytrim_weight *before, const keytrim_weight *after) {
    return (kt_savings){.bytes = (int64_t)before->file_bytes - (int64_t)after->file_bytes,
                        .keys = (int64_t)(before->keys - before->editor_keys) -
                                (int64_t)(after->keys - after->editor_keys)};
}

void kt_advice_weigh(const kt_work *work, const keytrim_options *options) {
    const kt_command *command = work->batch->command;
    const keytrim_summary *summary = keytrim_result_summary(work->result);
    const bool unity = summary->format == KEYTRIM_FORMAT_UNITY;
    kt_item *item = work->item;
    item->weight = *summary->after;
    item->droppable_bytes = summary->droppable_bytes;
    /* A search on a rig takes thirty times as long as a lossless run, and is not repeated. */
    if (work->batch->inputs.count == 1 || !command->simulate || command->check || command->json ||
        command->quiet || options->curve_rule_count ||
        (unity ? summary->measured : kt_command_is_lossy(work->request.command))) {
        return;
    }
    const keytrim_curve_rule rule = {NULL, trial_share, KEYTRIM_UNIT_SHARE};
    keytrim_options trial = *options;
    trial.detail = false;
    trial.curve_rules = &rule;
    trial.curve_rule_count = unity;
    trial.max_error_share = unity ? trial.max_error_share : trial_share;
    keytrim_result *result = NULL;
    if (keytrim_trim(work->contents->data, work->contents->size, &trial, &result, NULL) ==
        KEYTRIM_OK) {
        item->trial = savings_of(summary->after, keytrim_result_summary(result)->after);
    }
    keytrim_result_free(result);
}

typedef struct prospects {
    uint64_t bytes;
    uint64_t runtime_keys;
    uint64_t droppable_bytes;
    kt_savings trial;
} prospects;

static prospects sum_up(const kt_batch *batch, bool unity) {
    prospects sum = {0};
    for (const kt_item *item = batch->items; item != batch->items + batch->inputs.count; item++) {
        if (!item->cause && (item->format == KEYTRIM_FORMAT_UNITY) == unity) {
            sum.bytes += item->weight.file_bytes;
            sum.runtime_keys += item->weight.keys - item->weight.editor_keys;
            sum.droppable_bytes += item->droppable_bytes;
            sum.trial.bytes += item->trial.bytes;
            sum.trial.keys += item->trial.keys;
        }
    }
    return sum;
}

/* A step that saves under a twentieth is not worth its lines. */
static bool is_worth(int64_t saving, uint64_t whole) {
    return saving > 0 && (uint64_t)saving >= whole / 20;
}

static void write_step(kt_buffer *text, kt_buffer *step) {
    kt_buffer_text(text, text->size ? "  -" : "\nTo save more:\n  -");
    kt_write_wrapped(text, step->failed ? "" : step->data, 4);
    kt_write_line_end(text);
    text->failed |= step->failed;
    step->size = 0;
}

void kt_advice_steps(kt_buffer *text, const kt_batch *batch) {
    const prospects clips = sum_up(batch, true);
    const prospects models = sum_up(batch, false);
    const size_t imported = batch->inputs.fbx_count;
    kt_buffer step = {.arena = batch->arena};
    if (is_worth((int64_t)clips.droppable_bytes, clips.bytes)) {
        kt_buffer_format(&step,
                         "In the repository: --drop-editor-curves takes the clips from %s to %s, "
                         "without loss.",
                         kt_figure_bytes(clips.bytes).text,
                         kt_figure_bytes(clips.bytes - clips.droppable_bytes).text);
        write_step(text, &step);
    }
    if (is_worth(clips.trial.keys, clips.runtime_keys)) {
        const bool rigged = kt_command_is_lossy(batch->command);
        kt_buffer_format(
            &step, "In the game: --curve-tolerance 0.1%% takes the runtime keys from %s to %s%s.%s",
            kt_figure_count(clips.runtime_keys).text,
            kt_figure_count(clips.runtime_keys - (uint64_t)clips.trial.keys).text,
            rigged ? " or fewer" : "",
            rigged ? ""
                   : " For skeletons, --tolerance 1mm --find-rigs bounds the error in the world.");
        write_step(text, &step);
    }
    if (imported) {
        kt_buffer_format(&step,
                         "In the game: %s (%s) may hold clips, which Unity bakes again on import. "
                         "keytrim's editor package trims them there; elsewhere, export to glTF.",
                         kt_figure_plural(imported, "FBX file").text,
                         kt_figure_bytes(batch->inputs.fbx_bytes).text);
        write_step(text, &step);
    }
    if (is_worth(models.trial.bytes, models.bytes)) {
        kt_buffer_format(&step, "--tolerance 0.1%% takes the models from %s to %s.",
                         kt_figure_bytes(models.bytes).text,
                         kt_figure_bytes(models.bytes - (uint64_t)models.trial.bytes).text);
        write_step(text, &step);
    }
}
