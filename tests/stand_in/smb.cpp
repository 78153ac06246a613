// Preloaded, it makes locks mandatory as they are on SMB: a file that another has locked cannot be read.

#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

extern "C" ssize_t read(int descriptor, void* bytes, size_t count) {
    struct stat file;
    if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode)) {
        if (flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) return errno = EACCES, -1;
        flock(descriptor, LOCK_UN);
    }
    return syscall(SYS_read, descriptor, bytes, count);
}
