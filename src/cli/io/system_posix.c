/* The operating system calls of Linux, macOS and the BSDs. */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64

#include "cli/io/system.h"

#if !defined(_WIN32) && !defined(__wasm__)

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#endif
#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum {
    LARGEST_READ = 1 << 30, /* macOS refuses to move more than INT_MAX bytes in one call */
    LEAST_RESERVED = 128 << 10,
    /* Linux caches a larger write in huge pages, which a virtual machine may have given back to its
     * host. Fetching those makes the write six times as slow. */
    WRITE_SLICE = 256 << 10
};

static atomic_int caught_signal;

static int outcome(int returned) {
    return returned < 0 ? errno : 0;
}

/* ---- The process */

/* A run touches most of its memory only once, so that page faults would take a sixth of its time.
 * The heap therefore grows in large steps, and asks for a few huge pages, unless address space is
 * limited. Clearing one costs the shortest runs more than it saves, and in a virtual machine whose
 * host has taken it back, ten times that. */
static void prepare_heap(void) {
#if defined(__GLIBC__) && !defined(KT_SANITIZED)
    enum { STEP = 32 << 20, SMALL_PAGES = 1 << 20, HUGE_PAGES = 6 << 20 };
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY) {
        return;
    }
    mallopt(M_TOP_PAD, STEP);
    mallopt(M_MMAP_THRESHOLD, STEP);
    mallopt(M_TRIM_THRESHOLD, 2 * STEP);
    char *first = malloc(STEP / 32);
    if (first) {
        const size_t skipped = (uintptr_t)first % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise(first - skipped + SMALL_PAGES, HUGE_PAGES, MADV_HUGEPAGE);
    }
    free(first);
#endif
}

char **kt_system_start(char **arguments) {
    prepare_heap();
    /* A closed pipe or a size limit must fail the write, and not end a run half way. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* With a standard stream closed, the next file opened would receive what is printed. */
    for (int stream = KT_STDIN; stream <= KT_STDERR; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0) {
            return NULL;
        }
    }
    return arguments;
}

static void note_signal(int number) {
    caught_signal = number;
}

void kt_system_catch_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        /* What nohup ignores stays ignored. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

bool kt_system_interrupted(void) {
    return caught_signal != 0;
}

void kt_system_pass_on_interrupt(void) {
    const int number = caught_signal;
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

uint32_t kt_system_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return (uint32_t)CPU_COUNT(&allowed);
    }
#endif
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

uint32_t kt_system_process_id(void) {
    return (uint32_t)getpid();
}

bool kt_system_process_lives(uint32_t id) {
    return id > INT_MAX || kill((pid_t)id, 0) == 0 || errno != ESRCH;
}

kt_trim_fn kt_system_gltfpack(void) {
    return NULL;
}

/* ---- Names */

bool kt_system_windows_paths(void) {
    return false;
}

bool kt_system_ignores_case(void) {
#ifdef __APPLE__
    return true;
#else
    return false;
#endif
}

static kt_kind kind_of(mode_t mode) {
    if (S_ISREG(mode)) {
        return KT_KIND_FILE;
    }
    if (S_ISDIR(mode)) {
        return KT_KIND_FOLDER;
    }
    return S_ISLNK(mode) ? KT_KIND_LINK : KT_KIND_STREAM;
}

/* `returned` is from the call that filled `found`. */
static int convert_status(int returned, const struct stat *found, kt_file_status *status) {
    *status = (kt_file_status){0};
    if (returned == 0) {
        status->device = (uint64_t)found->st_dev;
        status->inode = found->st_ino;
        status->size = (uint64_t)found->st_size;
        status->modified =
            (uint64_t)found->st_mtim.tv_sec * 1000000000U + (uint64_t)found->st_mtim.tv_nsec;
        status->mode = found->st_mode & 07777U;
        status->owner = found->st_uid;
        status->group = found->st_gid;
        status->kind = kind_of(found->st_mode);
    }
    return outcome(returned);
}

int kt_system_status(const char *path, kt_file_status *status) {
    struct stat found;
    return convert_status(stat(path, &found), &found, status);
}

bool kt_system_writable(const char *path) {
    return access(path, W_OK) == 0;
}

bool kt_system_is_own(const char *path) {
    struct stat found;
    return lstat(path, &found) == 0 && found.st_uid == geteuid();
}

int kt_system_real_path(const char *path, const char **real) {
    char found[PATH_MAX];
    if (!realpath(path, found)) {
        return errno;
    }
    *real = kt_kept_part(found, strlen(found));
    return 0;
}

int kt_system_read_link(const char *path, const char **target) {
    char found[PATH_MAX];
    const ssize_t length = readlink(path, found, sizeof found);
    if (length < 0) {
        return errno;
    }
    *target = kt_kept_part(found, (size_t)length);
    return 0;
}

static kt_kind kind_of_entry(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN) {
        return kind_of((mode_t)DTTOIF(entry->d_type));
    }
    struct stat found;
    const bool seen = fstatat(dirfd(folder), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0;
    return seen ? kind_of(found.st_mode) : KT_KIND_MISSING;
}

int kt_system_list(const char *folder, kt_visit_fn visit, void *user) {
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno;
    }
    errno = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(listing)) != NULL; errno = 0) {
        visit(user, entry->d_name, kind_of_entry(listing, entry));
    }
    const int code = errno;
    closedir(listing);
    return code;
}

int kt_system_rename(const char *from, const char *to) {
    return outcome(rename(from, to));
}

int kt_system_remove(const char *path) {
    return outcome(unlink(path));
}

int kt_system_make_folder(const char *path) {
    return outcome(mkdir(path, 0777));
}

int kt_system_remove_folder(const char *path) {
    return outcome(rmdir(path));
}

static int sync_to_drive(kt_handle file) {
    const int code = outcome(fsync((int)file));
    return code == EINVAL || code == ENOTSUP ? 0 : code;
}

static int call_on(const char *path, int (*call)(kt_handle file)) {
    kt_handle file = 0;
    int code = kt_system_open(path, false, &file);
    if (!code) {
        code = call(file);
        close((int)file);
    }
    return code;
}

int kt_system_flush_folder(const char *path) {
    return call_on(path, kt_system_flush);
}

#ifdef __linux__
/* Only these are known to pass the request on, and to wait for it. */
bool kt_system_can_flush_disk(const char *folder) {
    struct statfs disk;
    const uint32_t type = statfs(folder, &disk) == 0 ? (uint32_t)disk.f_type : 0;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == F2FS_SUPER_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}

static int sync_disk(kt_handle file) {
    return outcome(syncfs((int)file));
}

int kt_system_flush_disk(const char *folder) {
    return call_on(folder, sync_disk);
}
#else
bool kt_system_can_flush_disk(const char *folder) {
    (void)folder;
    return true;
}

/* On macOS fsync is quick, and the folder's flush then empties the drive's cache once for all. */
int kt_system_flush_disk(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) {
        return errno;
    }
    int code = 0;
    for (const struct dirent *entry = NULL; !code && (entry = readdir(listing)) != NULL;) {
        if (kind_of_entry(listing, entry) == KT_KIND_FILE) {
            code = call_on(kt_kept_text("%s/%s", folder, entry->d_name), sync_to_drive);
        }
    }
    closedir(listing);
    return code ? code : kt_system_flush_folder(folder);
}
#endif

/* ---- Open files */

kt_handle kt_system_stream(kt_stream stream) {
    return stream;
}

static bool locale_is_utf8(void) {
    static const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && *value) {
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
        }
    }
    return false;
}

kt_terminal kt_system_terminal(kt_stream stream) {
    kt_terminal terminal = {.present = isatty((int)stream), .unicode = locale_is_utf8()};
    struct winsize size;
    if (terminal.present && ioctl((int)stream, TIOCGWINSZ, &size) == 0) {
        terminal.columns = size.ws_col;
    }
    return terminal;
}

static int open_handle(const char *path, int flags, uint32_t mode, kt_handle *handle) {
    const int file = open(path, flags | O_NOCTTY, (mode_t)mode);
    *handle = file;
    return outcome(file);
}

int kt_system_open(const char *path, bool writing, kt_handle *handle) {
    return open_handle(path, writing ? O_WRONLY : O_RDONLY, 0, handle);
}

int kt_system_create(const char *path, uint32_t mode, kt_handle *handle) {
    return open_handle(path, O_WRONLY | O_CREAT | O_EXCL, mode, handle);
}

int kt_system_handle_status(kt_handle handle, kt_file_status *status) {
    struct stat found;
    return convert_status(fstat((int)handle, &found), &found, status);
}

/* After a failed transfer: 0 to try again. A parent may hand over a non-blocking pipe. */
static int await(kt_handle handle, short event) {
    int code = errno;
    if (code == EAGAIN && !kt_system_interrupted()) {
        code = outcome(poll(&(struct pollfd){.fd = (int)handle, .events = event}, 1, -1));
    }
    if (code && code != EINTR && code != EAGAIN) {
        return code;
    }
    return kt_system_interrupted() ? EINTR : 0;
}

int kt_system_read(kt_handle handle, void *data, size_t size, size_t *count) {
    int code = 0;
    ssize_t got = -1;
    while (got < 0 && !code) {
        got = read((int)handle, data, size < LARGEST_READ ? size : LARGEST_READ);
        code = got < 0 ? await(handle, POLLIN) : 0;
    }
    *count = code ? 0 : (size_t)got;
    return code;
}

int kt_system_write(kt_handle handle, const void *data, size_t size) {
#ifdef __linux__
    /* Otherwise ext4 makes the rename wait while it starts to write a large file out. */
    if (handle > KT_STDERR && size >= LEAST_RESERVED) {
        fallocate((int)handle, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
    }
#endif
    int code = 0;
    for (const char *at = data; size && !code;) {
        const size_t slice = size < WRITE_SLICE ? size : WRITE_SLICE;
        const ssize_t put = write((int)handle, at, slice);
        if (put < 0) {
            code = await(handle, POLLOUT);
        } else {
            code = (size_t)put < slice && kt_system_interrupted() ? EINTR : 0;
            at += put;
            size -= (size_t)put;
        }
    }
    return code;
}

/* Access control lists are extended attributes too. One that cannot be set is left out. */
static void copy_attributes(int file, const char *path) {
#ifdef __linux__
    char names[4096];
    char value[4096];
    const ssize_t length = listxattr(path, names, sizeof names);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        const ssize_t size = getxattr(path, names + at, value, sizeof value);
        if (size >= 0) {
            fsetxattr(file, names + at, value, (size_t)size, 0);
        }
    }
#else
    (void)file;
    (void)path;
#endif
}

int kt_system_copy_access(kt_handle handle, const char *path, const kt_file_status *status) {
    const int file = (int)handle;
    /* Only root may give a file away, but any member may give it to a group. */
    const bool owned = fchown(file, status->owner, status->group) == 0 ||
                       fchown(file, (uid_t)-1, status->group) == 0;
    copy_attributes(file, path);
    const int code = outcome(fchmod(file, (mode_t)(owned ? status->mode : status->mode & 0777U)));
    /* FAT and some network drives have no modes to keep. */
    return code == EPERM || code == ENOTSUP || code == ENOSYS ? 0 : code;
}

int kt_system_flush(kt_handle handle) {
#ifdef F_FULLFSYNC
    /* On macOS, fsync leaves the data in the drive's cache. Network drives have only fsync. */
    if (fcntl((int)handle, F_FULLFSYNC) == 0) {
        return 0;
    }
#endif
    return sync_to_drive(handle);
}

int kt_system_close(kt_handle handle) {
    return outcome(close((int)handle));
}

const void *kt_system_map(kt_handle handle, size_t size) {
    const void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, (int)handle, 0);
    return data == MAP_FAILED ? NULL : data;
}

void kt_system_unmap(const void *data, size_t size) {
    munmap((void *)data, size);
}

int kt_system_lock(const char *path, kt_handle *lock) {
    int code = open_handle(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0666, lock);
    if (code) {
        return code;
    }
    code = outcome(flock((int)*lock, LOCK_EX | LOCK_NB));
    /* The last holder may have removed the file between the two calls. */
    kt_file_status held;
    kt_file_status named;
    if (!code && (kt_system_handle_status(*lock, &held) || kt_system_status(path, &named) ||
                  held.inode != named.inode)) {
        code = EAGAIN;
    }
    if (code) {
        close((int)*lock);
    }
    if (code == EAGAIN) {
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
    return code;
}

void kt_system_unlock(const char *path, kt_handle lock) {
    unlink(path);
    close((int)lock);
}

#endif
