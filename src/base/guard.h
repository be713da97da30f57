/* Running out of memory and being cancelled can happen anywhere, and nothing can be done about
 * either but to stop. So they unwind to a guard, and no code between checks for them. That code
 * must hold nothing but memory in arenas; where it holds a lock or a file, it sets a guard too. */
#ifndef KT_BASE_GUARD_H
#define KT_BASE_GUARD_H

#include "keytrim.h"

/* Runs `work`. Returns KEYTRIM_OK, or the cause with which it unwound. */
keytrim_status kt_guard(void (*work)(void *context), void *context);

/* The same for work that can fail by itself. An unwinding becomes its error. */
bool kt_try(bool (*work)(void *context), void *context, keytrim_error *error);

/* Leaves for this thread's innermost guard. For a cause other than KEYTRIM_ERROR_MEMORY or
 * _CANCELLED, the error must have been set. */
_Noreturn void kt_unwind(keytrim_status cause);

#endif
