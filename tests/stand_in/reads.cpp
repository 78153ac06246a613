// Preloaded, it prints a line on standard error for each file that is opened and each folder that is listed.

#include <dirent.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

static void tell(const char* call, const char* path) {
    std::string line = std::string(call) + " " + path + "\n";
    if (write(STDERR_FILENO, line.data(), line.size()) < 0) _exit(1);
}

extern "C" int open64(const char* path, int flags, unsigned mode) {
    constexpr int CURRENT_FOLDER = -100;
    tell("opened", path);
    return syscall(SYS_openat, CURRENT_FOLDER, path, flags, mode);
}

extern "C" DIR* opendir(const char* path) {
    tell("listed", path);
    return reinterpret_cast<DIR* (*)(const char*)>(dlsym(RTLD_NEXT, "opendir"))(path);
}
