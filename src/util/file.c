#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read_exactly(int file, size_t size, Bytes *out) {
    char *data = bytes_extend(out, size);
    for (size_t done = 0; data && done < size;) {
        ssize_t got = read(file, data + done, size - done);
        if (!got || (got < 0 && errno != EINTR)) return false;
        if (got > 0) done += got;
    }
    return data;
}

bool file_read(const char *path, Bytes *out) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    bool complete = !fstat(file, &status) && S_ISREG(status.st_mode) && file_read_exactly(file, status.st_size, out);
    close(file);
    return complete;
}

bool file_write_all(int file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(file, (const char *)data + done, size - done);
        if (!put || (put < 0 && errno != EINTR)) return false;
        if (put > 0) done += put;
    }
    return true;
}
