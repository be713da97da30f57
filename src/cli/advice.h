/* What the command line tells beside the library's summary: warnings, and the next steps. */
#ifndef KT_CLI_ADVICE_H
#define KT_CLI_ADVICE_H

#include "cli/batch.h"

/* Notes in the item what further options would save, once it is trimmed with `options`. A
 * simulation of several files tries a tolerance for that. */
void kt_advice_weigh(const kt_work *work, const keytrim_options *options);

/* To standard error. Several files get one example of each kind, unless the command is verbose. */
void kt_advice_warn(const kt_batch *batch);

/* Appends the steps that would save more, each with its figure. */
void kt_advice_steps(kt_buffer *text, const kt_batch *batch);

#endif
