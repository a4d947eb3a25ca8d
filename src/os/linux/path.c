#include "os/path.h"

#include <dirent.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *os_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *os_folder_name(char *path) { return dirname(path); }

char *os_working_directory(char path[OS_PATH_BYTES]) { return getcwd(path, OS_PATH_BYTES); }

char *os_resolve_path(const char *name, char path[OS_PATH_BYTES]) { return realpath(name, path); }

char *os_own_program(char path[OS_PATH_BYTES]) { return realpath("/proc/self/exe", path); }

FileStatus os_file_status(const char *path) {
    struct stat status;
    if (stat(path, &status)) return (FileStatus){0};
    return (FileStatus){true,           S_ISREG(status.st_mode), S_ISDIR(status.st_mode),
                        status.st_size, status.st_dev,           status.st_ino};
}

bool os_may_read(const char *path) { return !access(path, R_OK); }

bool os_may_write(const char *path) { return !access(path, W_OK); }

bool os_make_link(const char *target, const char *link) { return !symlink(target, link); }

bool os_list_folder(const char *folder, Bytes *names) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) return false;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) bytes_append(names, name, strlen(name) + 1);
        free(entries[i]);
    }
    free(entries);
    return !names->failed;
}

bool os_make_folder(const char *path, bool is_private) { return !mkdir(path, is_private ? 0700 : 0777); }

bool os_make_temporary_folder(char path[OS_PATH_BYTES]) {
    char pattern[OS_PATH_BYTES];
    const char *parent = getenv("TMPDIR");
    snprintf(pattern, sizeof pattern, "%s/weft-XXXXXX", parent && *parent ? parent : P_tmpdir);
    return mkdtemp(pattern) && realpath(pattern, path);
}

bool os_enter_folder(const char *path) { return !chdir(path); }

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void os_remove_folder(const char *path) {
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
