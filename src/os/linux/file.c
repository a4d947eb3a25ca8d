#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

OsFile os_standard_input(void) { return STDIN_FILENO; }

OsFile os_error_output(void) { return STDERR_FILENO; }

bool os_is_terminal(FILE *stream) { return isatty(fileno(stream)); }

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

bool os_append_to_file(const char *path, Span record, bool may_create) {
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | (may_create ? O_CREAT : 0), 0666);
    if (file < 0) return false;
    bool written = os_write_all(file, record.data, record.size);
    return !close(file) && written;
}

bool os_replace_file(const char *path, char *temporary, const Span *pieces, unsigned count) {
    const char *suffix = strrchr(temporary, '.');
    int file = suffix && !strcmp(suffix, OS_TEMPORARY_SUFFIX)
                   ? mkostemp(temporary, O_CLOEXEC)
                   : open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0) return false;
    bool written = true;
    for (unsigned i = 0; written && i < count; i++) written = os_write_all(file, pieces[i].data, pieces[i].size);
    if (!close(file) && written && !rename(temporary, path)) return true;
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

OsFile os_lock_file(const char *path) {
    int lock = open(path, O_RDWR | O_CLOEXEC);
    while (lock >= 0 && flock(lock, LOCK_EX)) {
        if (errno == EINTR) continue;
        close(lock);
        return OS_NO_FILE;
    }
    return lock;
}

// Closing is not enough if the process has forked in the meantime.
void os_unlock_file(OsFile lock) {
    flock(lock, LOCK_UN);
    close(lock);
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

bool os_has_hung_up(OsFile socket) { return poll(&(struct pollfd){.fd = socket, .events = POLLRDHUP}, 1, 0) > 0; }
