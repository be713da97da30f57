/* cli/io/system.h under Node. Most of its functions are imported straight from package/system.js.
 * Those here need no host, or return a struct. */
#include "cli/io/system.h"

_Static_assert(sizeof(kt_file_status) == 48 && offsetof(kt_file_status, kind) == 44,
               "package/system.js writes this struct");

int main(int count, char **arguments);

/* Supplied by package/system.js. */
int32_t host_columns(kt_stream stream); /* -1 if it is no terminal, and 0 if unknown */
bool host_unicode(void);

/* Called by package/system.js. */
int run(int count, char **arguments);
void keep(const char **place, const char *text);
void tell(kt_visit_fn visit, void *user, const char *name, kt_kind kind);

int run(int count, char **arguments) {
    return main(count, arguments);
}

void keep(const char **place, const char *text) {
    *place = kt_kept_text("%s", text);
}

void tell(kt_visit_fn visit, void *user, const char *name, kt_kind kind) {
    visit(user, name, kind);
}

kt_terminal kt_system_terminal(kt_stream stream) {
    const int32_t columns = host_columns(stream);
    return (kt_terminal){.present = columns >= 0,
                         .unicode = host_unicode(),
                         .columns = columns > 0 ? (uint32_t)columns : 0};
}
