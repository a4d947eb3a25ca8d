#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

OsFile os_error_output(void) { return STDERR_FILENO; }

bool os_read_exactly(OsFile file, size_t size, Bytes *out) {
    char *data = bytes_extend(out, size);
    for (size_t done = 0; data && done < size;) {
        ssize_t got = read(file, data + done, size - done);
        if (!got || (got < 0 && errno != EINTR)) return false;
        if (got > 0) done += got;
    }
    return data;
}

bool os_read_file(const char *path, Bytes *out) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return false;
    bool complete = !fstat(file, &status) && S_ISREG(status.st_mode) && os_read_exactly(file, status.st_size, out);
    close(file);
    return complete;
}

bool os_read_file_head(const char *path, size_t size, Bytes *out) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool complete = os_read_exactly(file, size, out);
    close(file);
    return complete;
}

bool os_write_all(OsFile file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(file, (const char *)data + done, size - done);
        if (!put || (put < 0 && errno != EINTR)) return false;
        if (put > 0) done += put;
    }
    return true;
}

bool os_append_to_file(const char *path, Span record) {
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return false;
    bool written = os_write_all(file, record.data, record.size);
    return !close(file) && written;
}

// Both parts go in one call, so that the other end wakes once.
bool os_send(OsFile socket, Span head, Span body) {
    struct iovec parts[] = {{(void *)head.data, head.size}, {(void *)body.data, body.size}};
    while (parts[0].iov_len || parts[1].iov_len) {
        ssize_t sent = sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        for (struct iovec *part = parts; sent > 0; part++) {
            size_t step = (size_t)sent < part->iov_len ? (size_t)sent : part->iov_len;
            *part = (struct iovec){(char *)part->iov_base + step, part->iov_len - step};
            sent -= step;
        }
    }
    return true;
}

bool os_receive(OsFile socket, void *data, size_t size) {
    while (size) {
        ssize_t got = recv(socket, data, size, MSG_WAITALL);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return false;
        data = (char *)data + got;
        size -= got;
    }
    return true;
}

bool os_is_regular_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

char *os_working_directory(char path[OS_PATH_BYTES]) { return getcwd(path, OS_PATH_BYTES); }

char *os_resolve_path(const char *name, char path[OS_PATH_BYTES]) { return realpath(name, path); }
