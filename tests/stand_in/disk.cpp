// A disk that fails on cue. Preloaded, it stands between a process and the files under $DISK_FOLDER.
//
//   DISK_TRACE=FILE    each write, sync and rename is appended to FILE, a line each
//   DISK_FAIL=N        the N-th of them, from 1, goes wrong as DISK_MODE says:
//                      `once` fails it, `lasting` fails it and all after it, and `kill` is a SIGKILL in its middle
//   DISK_OUTAGE=FILE   while FILE exists, they all fail with the errno in DISK_ERRNO

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

std::atomic<int> calls{0};

std::string setting(const char* name) {
    const char* value = getenv(name);
    return value ? value : "";
}

std::string path_of(int descriptor) {
    char path[PATH_MAX];
    ssize_t length = readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path, sizeof path);
    return std::string(path, length < 0 ? 0 : length);
}

// Whether a call is to fail, with errno set. `begin` does the part of it that a kill or a first failure lets through.
template <class Begin>
bool fails(const char* call, const std::string& path, int error, Begin begin) {
    if (path.rfind(setting("DISK_FOLDER"), 0) != 0) return false;
    if (access(setting("DISK_OUTAGE").c_str(), F_OK) == 0) {
        errno = atoi(setting("DISK_ERRNO").c_str());
        return true;
    }
    if (int trace = open(setting("DISK_TRACE").c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666); trace >= 0) {
        std::string line = call + (" " + path) + "\n";
        syscall(SYS_write, trace, line.data(), line.size());
        close(trace);
    }
    int number = ++calls, doomed = atoi(setting("DISK_FAIL").c_str());
    if (number == doomed && setting("DISK_MODE") == "kill") {
        begin();
        kill(getpid(), SIGKILL);
    }
    errno = error;
    return number == doomed || (number > doomed && setting("DISK_MODE") == "lasting");
}

}  // namespace

extern "C" ssize_t write(int descriptor, const void* bytes, size_t count) {
    auto call = [&](size_t part) { return syscall(SYS_write, descriptor, bytes, part); };
    return fails("write", path_of(descriptor), ENOSPC, [&] { call(count / 2); }) ? -1 : call(count);
}

extern "C" ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
    auto call = [&](size_t part) { return syscall(SYS_pwrite64, descriptor, bytes, part, offset); };
    return fails("write", path_of(descriptor), ENOSPC, [&] { call(count / 2); }) ? -1 : call(count);
}

extern "C" int fsync(int descriptor) {
    // A test's files need not outlast a power cut, and a real sync takes long on a busy disk.
    return fails("sync", path_of(descriptor), EIO, [] {}) ? -1 : 0;
}

extern "C" int rename(const char* from, const char* to) noexcept {
    return fails("rename", to, EIO, [] {}) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
