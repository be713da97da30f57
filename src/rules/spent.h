/* The tolerances that earlier runs spent on a file, so that a run spends only what is left.
 *
 * They travel as a note, which is a stored format:
 *
 *     {"version":1,"world":0.005,"degrees":0.5,"clips":{"Idle":0.001}}
 *
 * "world" is the loosest bound in metres that any point of any clip was given, and "clips" names
 * those that were given less. "metres", "share", "degrees" and "absolute" are the loosest curve
 * tolerance in each unit that some curve took, and "transforms" is true if such a curve was a
 * position, rotation or scale. What is absent is 0. A note holds what was allowed, not what was
 * measured, so that repeating a run finds nothing left. */
#ifndef KT_RULES_SPENT_H
#define KT_RULES_SPENT_H

#include "base/json.h"
#include "base/table.h"

/* The kinds of tolerance are each keytrim_unit of curves, and this. */
enum { KT_SPENT_WORLD = KEYTRIM_UNIT_ABSOLUTE + 1, KT_SPENT_KINDS };

/* In metres, for the clips of one name. */
typedef struct kt_clip_spending {
    struct kt_clip_spending *next; /* of those in the output */
    const char *name;
    double before;
    double asked; /* the loosest bound that this run has for it */
    bool in_output;
} kt_clip_spending;

/* Start with `{.clips = {.arena = arena}}`. */
typedef struct kt_spent {
    bool noted;   /* the input has a note */
    bool foreign; /* one that this version cannot read, so nothing is known to be left */
    double before[KT_SPENT_KINDS];
    double asked[KT_SPENT_WORLD]; /* the loosest curve rules of this run */
    double taken[KT_SPENT_WORLD]; /* those of them that some curve has */
    bool transforms_before;
    bool transforms_taken;
    bool refused; /* such a curve was denied its rule, as it has lost an error in the world */
    kt_table clips;
    kt_clip_spending *first;
} kt_spent;

/* Reads the input's note, which may be NULL. */
void kt_spent_read(kt_spent *spent, const kt_json *note);

/* Reads that of the file which an added clip comes from. */
void kt_spent_read_added(kt_spent *spent, const char *clip, const kt_json *note);

/* A clip that the output has. */
kt_clip_spending *kt_spent_on(kt_spent *spent, const char *clip);

/* What is left of `asked` after `before`. */
double kt_spent_left(const kt_spent *spent, int kind, double asked, double before);

/* The output's note, or NULL if it needs none or keeps the input's. `lossy` tells whether this run
 * spent what it asked for. */
const char *kt_spent_note(const kt_spent *spent, bool lossy, kt_arena *arena);

/* Tells of the first kind of tolerance that this run asks for and cannot have in full. Returns the
 * metres that earlier runs spent of what it asks in the world. */
double kt_spent_warn(kt_job *job, const kt_spent *spent, double planted);

#endif
