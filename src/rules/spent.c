/* Reading and writing the note of what was spent, and what that leaves of a tolerance. */
#include "rules/spent.h"

#include <math.h>

#include "base/figure.h"
#include "base/number.h"

enum { VERSION = 1, DIGITS = 6 };

/* Less than this share of a tolerance is the note's rounding, or buys too little to rewrite
 * keys. */
#define CRUMB 0.01

static const char *const kind_names[KT_SPENT_KINDS] = {[KEYTRIM_UNIT_METRES] = "metres",
                                                       [KEYTRIM_UNIT_SHARE] = "share",
                                                       [KEYTRIM_UNIT_DEGREES] = "degrees",
                                                       [KEYTRIM_UNIT_ABSOLUTE] = "absolute",
                                                       [KT_SPENT_WORLD] = "world"};

static double read_amount(kt_spent *spent, const kt_json *value) {
    double amount = 0;
    const bool sound = !value || (kt_parse_double(value->text, value->length, &amount) &&
                                  isfinite(amount) && amount >= 0);
    spent->foreign |= !sound;
    return sound ? amount : 0;
}

/* Takes in a note's curve tolerances, and returns that of the world. */
static double read_kinds(kt_spent *spent, const kt_json *note) {
    uint32_t version = 0;
    if (note) {
        spent->noted = true;
        spent->transforms_before |= kt_json_is_true(kt_json_get(note, "transforms"));
        spent->foreign |=
            !kt_json_uint(kt_json_get(note, "version"), &version) || version != VERSION;
    }
    for (int kind = 0; kind < KT_SPENT_WORLD; kind++) {
        spent->before[kind] =
            fmax(spent->before[kind], read_amount(spent, kt_json_get(note, kind_names[kind])));
    }
    return read_amount(spent, kt_json_get(note, kind_names[KT_SPENT_WORLD]));
}

/* A clip that is new to the table has spent `before`. */
static kt_clip_spending *find_clip(kt_spent *spent, const char *name, double before) {
    kt_arena *arena = spent->clips.arena;
    kt_clip_spending *clip = (kt_clip_spending *)kt_table_get(&spent->clips, name);
    if (!clip) {
        const kt_clip_spending added = {.name = kt_copy_string(arena, name), .before = before};
        clip = kt_copy(arena, &added, 1, sizeof added);
        kt_table_put(&spent->clips, name, clip);
    }
    return clip;
}

void kt_spent_read(kt_spent *spent, const kt_json *note) {
    spent->before[KT_SPENT_WORLD] = fmax(spent->before[KT_SPENT_WORLD], read_kinds(spent, note));
    const kt_json *clips = kt_json_get(note, "clips");
    for (const kt_json *name = kt_json_first_name(clips); name; name = kt_json_after(name)) {
        find_clip(spent, kt_json_string(spent->clips.arena, name), read_amount(spent, name + 1));
    }
}

void kt_spent_read_added(kt_spent *spent, const char *clip, const kt_json *note) {
    find_clip(spent, clip, 0)->before = read_kinds(spent, note);
}

kt_clip_spending *kt_spent_on(kt_spent *spent, const char *clip) {
    kt_clip_spending *found = find_clip(spent, clip, spent->before[KT_SPENT_WORLD]);
    if (!found->in_output) {
        found->in_output = true;
        found->next = spent->first;
        spent->first = found;
    }
    return found;
}

/* Whether the same motion may have lost an amount that cannot be taken from a tolerance of this
 * kind, such as degrees from a share. */
static bool is_blocked(const kt_spent *spent, int kind) {
    /* Kinds that were spent together keep to their own curves while they are asked for again. */
    const bool again = spent->before[kind] > 0;
    bool blocks = spent->foreign || (kind == KT_SPENT_WORLD && spent->transforms_before && !again);
    for (int other = 0; kind != KT_SPENT_WORLD && other < KT_SPENT_WORLD; other++) {
        const bool apart =
            (1 << kind | 1 << other) == (1 << KEYTRIM_UNIT_METRES | 1 << KEYTRIM_UNIT_DEGREES);
        blocks |= other != kind && !apart && spent->before[other] > 0 &&
                  !(again && spent->asked[other] > 0);
    }
    return blocks;
}

double kt_spent_left(const kt_spent *spent, int kind, double asked, double before) {
    return is_blocked(spent, kind) || asked - before < CRUMB * asked ? 0 : asked - before;
}

static double total(const kt_spent *spent, bool lossy, int kind, double asked, double before) {
    return lossy && kt_spent_left(spent, kind, asked, before) > 0 ? asked : before;
}

static void write_clips(const kt_spent *spent, bool lossy, double most, kt_buffer *out) {
    size_t count = 0;
    for (const kt_clip_spending *clip = spent->first; clip; clip = clip->next) {
        const double amount = total(spent, lossy, KT_SPENT_WORLD, clip->asked, clip->before);
        /* A clip without a name is known by an index, which may change. */
        if (amount < most && clip->name[0] != '#') {
            kt_buffer_text(out, count++ ? "," : ",\"clips\":{");
            kt_buffer_json_string(out, clip->name);
            kt_buffer_format(out, ":%s", kt_double_text(amount, DIGITS).text);
        }
    }
    kt_buffer_text(out, count ? "}" : "");
}

const char *kt_spent_note(const kt_spent *spent, bool lossy, kt_arena *arena) {
    if (spent->foreign || !(spent->noted || lossy)) {
        return NULL;
    }
    double totals[KT_SPENT_KINDS] = {0};
    for (int kind = 0; kind < KT_SPENT_WORLD; kind++) {
        totals[kind] = total(spent, lossy, kind, spent->taken[kind], spent->before[kind]);
    }
    for (const kt_clip_spending *clip = spent->first; clip; clip = clip->next) {
        totals[KT_SPENT_WORLD] = fmax(
            totals[KT_SPENT_WORLD], total(spent, lossy, KT_SPENT_WORLD, clip->asked, clip->before));
    }
    kt_buffer out = {.arena = arena};
    kt_buffer_format(&out, "{\"version\":%d", VERSION);
    for (int kind = KT_SPENT_WORLD; kind >= 0; kind--) {
        if (totals[kind] > 0) {
            kt_buffer_format(&out, ",\"%s\":%s", kind_names[kind],
                             kt_double_text(totals[kind], DIGITS).text);
        }
    }
    if (spent->transforms_before || (lossy && spent->transforms_taken)) {
        kt_buffer_text(&out, ",\"transforms\":true");
    }
    write_clips(spent, lossy, totals[KT_SPENT_WORLD], &out);
    kt_buffer_text(&out, "}");
    return out.data;
}

/* `share` is how much of the tolerance was spent before. */
static const char *consequence(double share, double planted) {
    if (share > 1 + CRUMB) {
        return "the error may already be past the tolerance";
    }
    return planted > 0 && share > planted && share < 1 - CRUMB
               ? "only the rest of the tolerance is spent, and planted joints may already be past "
                 "their share"
               : "only the rest of the tolerance is spent";
}

double kt_spent_warn(kt_job *job, const kt_spent *spent, double planted) {
    double asked = 0;
    double world = 0;
    for (const kt_clip_spending *clip = spent->first; clip; clip = clip->next) {
        asked = fmax(asked, clip->asked);
        world = clip->asked > 0 ? fmax(world, clip->before) : world;
    }
    for (int kind = KT_SPENT_WORLD; kind >= 0; kind--) {
        const bool curves = kind != KT_SPENT_WORLD;
        const double now = curves ? spent->taken[kind] : asked;
        const double before = curves ? spent->before[kind] : world;
        if (now > 0 ? is_blocked(spent, kind) : !curves && spent->refused) {
            kt_job_warn(job, "already-spent",
                        "an earlier run spent a tolerance of another kind, so what it changed "
                        "stays as it is; trim the original to start again");
            break;
        }
        if (now > 0 && before > 0) {
            const keytrim_unit unit = curves ? (keytrim_unit)kind : KEYTRIM_UNIT_METRES;
            const kt_figure amount = unit == KEYTRIM_UNIT_SHARE ? kt_figure_share(before)
                                                                : kt_figure_amount(before, unit);
            kt_job_warn(job, "already-spent",
                        "earlier runs spent %s, so %s; trim the original to start again",
                        amount.text, consequence(before / now, curves ? 0 : planted));
            break;
        }
    }
    return world;
}
