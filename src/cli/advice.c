/* Groups the warnings of a session, and weighs and words what to try next. */
#include "base/figure.h"
#include "cli/request.h"

/* ---- Warnings */

/* How many items after `first` have a warning with this code. */
static size_t count_others(const kt_session *session, const kt_item *first, const char *code) {
    size_t count = 0;
    for (const kt_item *item = first + 1; item != session->items + session->inputs.count; item++) {
        bool has = false;
        for (size_t w = 0; !item->cause && w < item->warnings.count; w++) {
            has |= !strcmp(item->warning_codes.items[w], code);
        }
        count += has;
    }
    return count;
}

void kt_advice_warn(const kt_session *session) {
    const bool grouped = session->inputs.count > 1 && !session->command->verbose;
    kt_table told = kt_kept_table();
    kt_buffer text = kt_kept_buffer();
    for (const kt_item *item = session->items; item != session->items + session->inputs.count;
         item++) {
        for (size_t w = 0; !item->cause && w < item->warnings.count; w++) {
            const char *code = item->warning_codes.items[w];
            const char *warning = item->warnings.items[w];
            if (!grouped) {
                kt_complain("%s: warning: %s [%s]", item->input->path, warning, code);
            } else if (kt_first_time(&told, code)) {
                kt_write_example(&text, kt_kept_text("keytrim: warning [%s]:", code),
                                 item->input->path, count_others(session, item, code), warning);
            }
        }
    }
    kt_print(KT_STDERR, text.data, NULL);
}

/* ---- Next steps */

/* The tolerance that is tried: of a model's size, or of a curve's range. */
static const double trial_share = 0.001;

static kt_prospects prospects_of(const keytrim_result *result) {
    const keytrim_summary *summary = keytrim_result_summary(result);
    return (kt_prospects){.bytes = summary->after->file_bytes,
                          .keys = summary->after->keys - summary->after->editor_keys,
                          .droppable_bytes = summary->droppable_bytes};
}

void kt_advice_weigh(const kt_request *request) {
    const kt_command *command = request->command;
    const bool unity = request->item->format == KEYTRIM_FORMAT_UNITY;
    kt_prospects *own = &request->item->prospects;
    *own = prospects_of(request->result);
    /* A search on a rig takes thirty times as long as a lossless run, and is not repeated. */
    if (request->session->inputs.count == 1 || !command->simulate || command->check ||
        command->json || command->quiet || command->options.curve_rule_count ||
        (unity ? keytrim_result_summary(request->result)->measured
               : kt_command_is_lossy(command))) {
        return;
    }
    keytrim_options trial = request->options;
    trial.detail = false;
    trial.curve_rules = &(keytrim_curve_rule){NULL, trial_share, KEYTRIM_UNIT_SHARE};
    trial.curve_rule_count = unity;
    trial.max_error_share = unity ? trial.max_error_share : trial_share;
    keytrim_result *result = NULL;
    if (keytrim_trim(request->input->data, request->input->size, &trial, &result, NULL) ==
        KEYTRIM_OK) {
        own->trial_bytes = (int64_t)own->bytes - (int64_t)prospects_of(result).bytes;
        own->trial_keys = (int64_t)own->keys - (int64_t)prospects_of(result).keys;
    }
    keytrim_result_free(result);
}

static kt_prospects sum_up(const kt_session *session, bool unity) {
    kt_prospects sum = {0};
    for (const kt_item *item = session->items; item != session->items + session->inputs.count;
         item++) {
        if (!item->cause && (item->format == KEYTRIM_FORMAT_UNITY) == unity) {
            sum.bytes += item->prospects.bytes;
            sum.keys += item->prospects.keys;
            sum.droppable_bytes += item->prospects.droppable_bytes;
            sum.trial_bytes += item->prospects.trial_bytes;
            sum.trial_keys += item->prospects.trial_keys;
        }
    }
    return sum;
}

/* A step that saves under a twentieth is not worth its lines. */
static bool is_worth(int64_t saving, uint64_t whole) {
    return saving > 0 && (uint64_t)saving >= whole / 20;
}

static void write_step(kt_buffer *text, const char *step) {
    kt_buffer_text(text, text->size ? "  -" : "\nTo save more:\n  -");
    kt_write_wrapped(text, step, 4);
    kt_write_line_end(text);
}

const char *kt_advice_steps(const kt_session *session) {
    const kt_prospects clips = sum_up(session, true);
    const kt_prospects models = sum_up(session, false);
    const kt_inputs *inputs = &session->inputs;
    kt_buffer text = kt_kept_buffer();
    if (is_worth((int64_t)clips.droppable_bytes, clips.bytes)) {
        write_step(
            &text,
            kt_kept_text("In the repository: --drop-editor-curves takes the clips from %s to %s, "
                         "without loss.",
                         kt_figure_bytes(clips.bytes).text,
                         kt_figure_bytes(clips.bytes - clips.droppable_bytes).text));
    }
    if (is_worth(clips.trial_keys, clips.keys)) {
        write_step(
            &text,
            kt_kept_text(
                "In the game: --curve-tolerance 0.1%% takes the runtime keys from %s to %s%s",
                kt_figure_count(clips.keys).text,
                kt_figure_count(clips.keys - (uint64_t)clips.trial_keys).text,
                kt_command_is_lossy(session->command)
                    ? " or fewer."
                    : ". For skeletons, --tolerance 1mm --find-rigs bounds the error in the "
                      "world."));
    }
    if (inputs->fbx_count) {
        write_step(
            &text,
            kt_kept_text("In the game: %s (%s) may hold clips, which Unity bakes again on import. "
                         "keytrim's editor package trims them there; elsewhere, export to glTF.",
                         kt_figure_plural(inputs->fbx_count, "FBX file").text,
                         kt_figure_bytes(inputs->fbx_bytes).text));
    }
    if (is_worth(models.trial_bytes, models.bytes)) {
        write_step(&text,
                   kt_kept_text("--tolerance 0.1%% takes the models from %s to %s.",
                                kt_figure_bytes(models.bytes).text,
                                kt_figure_bytes(models.bytes - (uint64_t)models.trial_bytes).text));
    }
    return text.data;
}
