/* The operating system calls of Windows, through the wide API so that any name and length works. */
#include "cli/io/system.h"

#ifdef _WIN32

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <shellapi.h>

enum {
    /* Network drives and old consoles refuse much larger calls. */
    LARGEST_TRANSFER = 16 << 20,
    LARGEST_CONSOLE_WRITE = 8192,
    LONGEST_PATH = 32768,
    PREFIX_ROOM = 8,
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

static atomic_bool interrupted;

static int last_error(void) {
    static const struct {
        DWORD windows;
        int code;
    } codes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},    {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},      {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},       {ERROR_BAD_NET_NAME, ENOENT},
        {ERROR_DIRECTORY, ENOTDIR},        {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_WRITE_PROTECT, EROFS},      {ERROR_SHARING_VIOLATION, EBUSY},
        {ERROR_LOCK_VIOLATION, EBUSY},     {ERROR_USER_MAPPED_FILE, EBUSY},
        {ERROR_FILE_EXISTS, EEXIST},       {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},         {ERROR_HANDLE_DISK_FULL, ENOSPC},
        {ERROR_NOT_SAME_DEVICE, EXDEV},    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
        {ERROR_BROKEN_PIPE, EPIPE},        {ERROR_NO_DATA, EPIPE},
        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM}, {ERROR_OUTOFMEMORY, ENOMEM},
        {ERROR_OPERATION_ABORTED, EINTR},  {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    };
    const DWORD error = GetLastError();
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        if (codes[i].windows == error) {
            return codes[i].code;
        }
    }
    return EIO;
}

static int outcome(BOOL succeeded) {
    return succeeded ? 0 : last_error();
}

/* ---- Text */

static char *narrow(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = kt_kept((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

typedef wchar_t path_room[PREFIX_ROOM + LONGEST_PATH + 2];

/* The absolute form that starts with \\?\, which has no limit of 260 characters. It lies in `room`,
 * which holds two more. On failure it is empty, which every call refuses. */
static wchar_t *wide_path(const char *path, path_room room) {
    wchar_t given[LONGEST_PATH];
    wchar_t *full = room + PREFIX_ROOM;
    const DWORD length = MultiByteToWideChar(CP_UTF8, 0, path, -1, given, LONGEST_PATH)
                             ? GetFullPathNameW(given, LONGEST_PATH, full, NULL)
                             : 0;
    if (!length || length >= LONGEST_PATH) {
        return wcscpy(room, L"");
    }
    if (full[0] != L'\\') {
        return wmemcpy(full - 4, L"\\\\?\\", 4);
    }
    const bool is_device = (full[2] == L'.' || full[2] == L'?') && full[3] == L'\\';
    return is_device ? full : wmemcpy(full - 6, L"\\\\?\\UNC", 7);
}

/* ---- The process */

char **kt_system_start(char **arguments) {
    int count = 0;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    arguments = wide ? kt_kept((size_t)count + 1, sizeof *arguments) : NULL;
    for (int i = 0; wide && i < count; i++) {
        arguments[i] = narrow(wide[i]);
    }
    LocalFree(wide);
    return arguments;
}

static BOOL WINAPI note_event(DWORD event) {
    interrupted = true;
    /* When the window closes, the process ends as soon as this returns: allow time to tidy up. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
        Sleep(INFINITE);
    }
    return TRUE;
}

void kt_system_catch_interrupts(void) {
    SetConsoleCtrlHandler(note_event, TRUE);
}

bool kt_system_interrupted(void) {
    return interrupted;
}

void kt_system_pass_on_interrupt(void) {
    if (interrupted) {
        ExitProcess(STATUS_CONTROL_C_EXIT);
    }
}

uint32_t kt_system_cores(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

uint32_t kt_system_process_id(void) {
    return GetCurrentProcessId();
}

bool kt_system_process_lives(uint32_t id) {
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, id);
    if (!process) {
        return GetLastError() != ERROR_INVALID_PARAMETER;
    }
    const bool lives = WaitForSingleObject(process, 0) != WAIT_OBJECT_0;
    CloseHandle(process);
    return lives;
}

kt_trim_fn kt_system_gltfpack(void) {
    return NULL;
}

/* ---- Names */

bool kt_system_windows_paths(void) {
    return true;
}

bool kt_system_ignores_case(void) {
    return true;
}

static int open_handle(const char *path, DWORD access, DWORD sharing, DWORD disposition,
                       DWORD flags, kt_handle *handle) {
    path_room room;
    HANDLE file =
        CreateFileW(wide_path(path, room), access, sharing, NULL, disposition, flags, NULL);
    *handle = (kt_handle)file;
    return outcome(file != INVALID_HANDLE_VALUE);
}

/* Opens a file or a folder only to ask about it. */
static int open_to_ask(const char *path, kt_handle *handle) {
    return open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, handle);
}

int kt_system_status(const char *path, kt_file_status *status) {
    *status = (kt_file_status){0};
    kt_handle handle = 0;
    int code = open_to_ask(path, &handle);
    if (!code) {
        code = kt_system_handle_status(handle, status);
        kt_system_close(handle);
    }
    return code;
}

/* The read-only attribute is in the mode, and access lists show when the write is tried. */
bool kt_system_writable(const char *path) {
    (void)path;
    return true;
}

/* An administrator's files belong to that group, and those on a FAT disk to everyone. */
bool kt_system_is_own(const char *path) {
    DWORD descriptor[(SECURITY_DESCRIPTOR_MIN_LENGTH + SECURITY_MAX_SID_SIZE) / sizeof(DWORD) + 1];
    DWORD unused = 0;
    PSID owner = NULL;
    BOOL defaulted = FALSE;
    BOOL is_member = FALSE;
    path_room room;
    const bool has_owner = GetFileSecurityW(wide_path(path, room), OWNER_SECURITY_INFORMATION,
                                            descriptor, sizeof descriptor, &unused) &&
                           GetSecurityDescriptorOwner(descriptor, &owner, &defaulted) && owner;
    return !has_owner || IsWellKnownSid(owner, WinBuiltinAdministratorsSid) ||
           (CheckTokenMembership(NULL, owner, &is_member) && is_member);
}

int kt_system_real_path(const char *path, const char **real) {
    kt_handle handle = 0;
    const int code = open_to_ask(path, &handle);
    if (code) {
        return code;
    }
    path_room room;
    const DWORD length = GetFinalPathNameByHandleW((HANDLE)handle, room, LONGEST_PATH, 0);
    kt_system_close(handle);
    /* Some RAM disks and virtual drives cannot tell a final path; they have no links either. */
    wchar_t *final = length && length < LONGEST_PATH ? room : wide_path(path, room);
    for (wchar_t *at = final; (at = wcschr(at, L'\\')) != NULL;) {
        *at = L'/';
    }
    *real = narrow(wcsncmp(final, L"//?/UNC/", 8) ? final + 4 : wmemcpy(final + 6, L"/", 1));
    return 0;
}

int kt_system_read_link(const char *path, const char **target) {
    (void)path;
    (void)target;
    return ENOSYS;
}

static kt_kind kind_of_entry(const WIN32_FIND_DATAW *entry) {
    /* Files that a cloud drive syncs are reparse points too, but no links. */
    if (entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
        IsReparseTagNameSurrogate(entry->dwReserved0)) {
        return KT_KIND_LINK;
    }
    return entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? KT_KIND_FOLDER : KT_KIND_FILE;
}

int kt_system_list(const char *folder, kt_visit_fn visit, void *user) {
    path_room room;
    wchar_t *pattern = wide_path(folder, room);
    const size_t length = wcslen(pattern);
    if (length) {
        wmemcpy(pattern + length - (pattern[length - 1] == L'\\'), L"\\*", 3);
    }
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(pattern, &entry);
    if (search == INVALID_HANDLE_VALUE) {
        /* The root of an empty drive has not even a ".". */
        return outcome(GetLastError() == ERROR_FILE_NOT_FOUND);
    }
    do {
        char name[3 * MAX_PATH] = "";
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        visit(user, name, kind_of_entry(&entry));
    } while (FindNextFileW(search, &entry));
    const int code = outcome(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return code;
}

/* Takes the read-only attribute from a file, which otherwise cannot be replaced or removed. */
static bool unprotect(const wchar_t *path) {
    const DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY &&
           SetFileAttributesW(path, attributes & ~(DWORD)FILE_ATTRIBUTE_READONLY);
}

int kt_system_rename(const char *from, const char *to) {
    enum { MOST_TRIES = 20, PAUSE_MS = 25 }; /* the pauses grow, to 5 s in all */
    path_room rooms[2];
    const wchar_t *source = wide_path(from, rooms[0]);
    const wchar_t *target = wide_path(to, rooms[1]);
    bool was_protected = false;
    int code = EBUSY;
    /* A virus scanner or an indexer may hold either file for a moment. */
    for (int tries = 0; (code == EBUSY || code == EACCES) && tries < MOST_TRIES; tries++) {
        if (tries) {
            was_protected |= unprotect(target);
            Sleep((DWORD)tries * PAUSE_MS);
        }
        code = outcome(
            MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    }
    if (was_protected) {
        SetFileAttributesW(target, GetFileAttributesW(target) | FILE_ATTRIBUTE_READONLY);
    }
    return code;
}

int kt_system_remove(const char *path) {
    path_room room;
    const wchar_t *wide = wide_path(path, room);
    unprotect(wide);
    return outcome(DeleteFileW(wide));
}

int kt_system_make_folder(const char *path) {
    path_room room;
    return outcome(CreateDirectoryW(wide_path(path, room), NULL));
}

int kt_system_remove_folder(const char *path) {
    path_room room;
    return outcome(RemoveDirectoryW(wide_path(path, room)));
}

/* Renaming writes through. */
int kt_system_flush_folder(const char *path) {
    (void)path;
    return 0;
}

bool kt_system_can_flush_disk(const char *folder) {
    (void)folder;
    return false;
}

int kt_system_flush_disk(const char *folder) {
    (void)folder;
    return ENOSYS;
}

/* ---- Open files */

kt_handle kt_system_stream(kt_stream stream) {
    static const DWORD streams[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    return (kt_handle)GetStdHandle(streams[stream]);
}

static bool is_console(kt_handle handle) {
    DWORD mode = 0;
    return GetConsoleMode((HANDLE)handle, &mode);
}

kt_terminal kt_system_terminal(kt_stream stream) {
    const kt_handle handle = kt_system_stream(stream);
    kt_terminal terminal = {.present = is_console(handle), .unicode = is_console(handle)};
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (terminal.present && GetConsoleScreenBufferInfo((HANDLE)handle, &screen)) {
        terminal.columns = (uint32_t)(screen.srWindow.Right - screen.srWindow.Left + 1);
    }
    return terminal;
}

int kt_system_open(const char *path, bool writing, kt_handle *handle) {
    return open_handle(path, writing ? GENERIC_WRITE : GENERIC_READ, SHARE_ALL, OPEN_EXISTING,
                       FILE_FLAG_SEQUENTIAL_SCAN, handle);
}

/* The file takes its folder's access list. */
int kt_system_create(const char *path, uint32_t mode, kt_handle *handle) {
    (void)mode;
    return open_handle(path, GENERIC_WRITE, 0, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, handle);
}

static uint64_t join_halves(DWORD high, DWORD low) {
    return (uint64_t)high << 32 | low;
}

int kt_system_handle_status(kt_handle handle, kt_file_status *status) {
    *status = (kt_file_status){0};
    if (GetFileType((HANDLE)handle) != FILE_TYPE_DISK) {
        *status = (kt_file_status){.kind = KT_KIND_STREAM, .mode = 0666};
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION file;
    if (!GetFileInformationByHandle((HANDLE)handle, &file)) {
        return last_error();
    }
    status->device = file.dwVolumeSerialNumber;
    status->inode = join_halves(file.nFileIndexHigh, file.nFileIndexLow);
    status->size = join_halves(file.nFileSizeHigh, file.nFileSizeLow);
    status->modified =
        join_halves(file.ftLastWriteTime.dwHighDateTime, file.ftLastWriteTime.dwLowDateTime);
    status->mode = file.dwFileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666;
    status->kind = file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? KT_KIND_FOLDER : KT_KIND_FILE;
    return 0;
}

static DWORD at_most(size_t size, DWORD limit) {
    return size < limit ? (DWORD)size : limit;
}

int kt_system_read(kt_handle handle, void *data, size_t size, size_t *count) {
    DWORD got = 0;
    const int code =
        outcome(ReadFile((HANDLE)handle, data, at_most(size, LARGEST_TRANSFER), &got, NULL));
    *count = got;
    return code == EPIPE ? 0 : code;
}

/* Writes whole characters as UTF-16, whatever the console's code page. */
static int write_console(kt_handle handle, const char *text, size_t size, DWORD *put) {
    *put = at_most(size, LARGEST_CONSOLE_WRITE);
    for (int back = 0; back < 3 && *put < size && (text[*put] & 0xc0) == 0x80; back++) {
        --*put;
    }
    wchar_t wide[LARGEST_CONSOLE_WRITE];
    const int length = MultiByteToWideChar(CP_UTF8, 0, text, (int)*put, wide, (int)*put);
    DWORD written = 0;
    return outcome(WriteConsoleW((HANDLE)handle, wide, (DWORD)length, &written, NULL));
}

int kt_system_write(kt_handle handle, const void *data, size_t size) {
    const bool console = is_console(handle);
    int code = 0;
    for (const char *at = data; size && !code;) {
        DWORD put = 0;
        code = console ? write_console(handle, at, size, &put)
                       : outcome(WriteFile((HANDLE)handle, at, at_most(size, LARGEST_TRANSFER),
                                           &put, NULL));
        at += put;
        size -= put;
    }
    return code;
}

/* Copies the access list, where the file system has one and the user may set it. ReplaceFileW would
 * too, but it takes several steps, and a failure between them can leave no file under the name.
 * The read-only attribute is kept by renaming. */
int kt_system_copy_access(kt_handle handle, const char *path, const kt_file_status *status) {
    enum { LARGEST_DESCRIPTOR = SECURITY_DESCRIPTOR_MIN_LENGTH + 65536 };
    (void)status;
    DWORD descriptor[LARGEST_DESCRIPTOR / sizeof(DWORD)];
    path_room room;
    HANDLE file = ReOpenFile((HANDLE)handle, READ_CONTROL | WRITE_DAC, SHARE_ALL, 0);
    if (file == INVALID_HANDLE_VALUE) {
        return 0;
    }
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD unused = 0;
    if (GetFileSecurityW(wide_path(path, room), DACL_SECURITY_INFORMATION, descriptor,
                         sizeof descriptor, &unused) &&
        GetSecurityDescriptorControl(descriptor, &control, &unused)) {
        /* Without the request, the list would stop following its folder's. */
        SetSecurityDescriptorControl(descriptor, SE_DACL_AUTO_INHERIT_REQ,
                                     control & SE_DACL_AUTO_INHERITED ? SE_DACL_AUTO_INHERIT_REQ
                                                                      : 0);
        SetKernelObjectSecurity(file, DACL_SECURITY_INFORMATION, descriptor);
    }
    CloseHandle(file);
    return 0;
}

int kt_system_flush(kt_handle handle) {
    return outcome(FlushFileBuffers((HANDLE)handle));
}

int kt_system_close(kt_handle handle) {
    return outcome(CloseHandle((HANDLE)handle));
}

const void *kt_system_map(kt_handle handle, size_t size) {
    HANDLE mapping = CreateFileMappingW((HANDLE)handle, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping) {
        return NULL;
    }
    const void *data = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
    CloseHandle(mapping);
    return data;
}

void kt_system_unmap(const void *data, size_t size) {
    (void)size;
    UnmapViewOfFile(data);
}

/* The lock is the file itself, opened without sharing. */
int kt_system_lock(const char *path, kt_handle *lock) {
    const int code = open_handle(path, GENERIC_READ | GENERIC_WRITE, 0, OPEN_ALWAYS,
                                 FILE_FLAG_OPEN_REPARSE_POINT, lock);
    if (code != EBUSY) {
        return code;
    }
    Sleep(50);
    return EAGAIN;
}

/* If another process has taken the lock by then, the removal fails, as it should. */
void kt_system_unlock(const char *path, kt_handle lock) {
    kt_system_close(lock);
    kt_system_remove(path);
}

#endif
