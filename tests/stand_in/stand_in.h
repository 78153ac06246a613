// What the stand-ins for libcuda, NVRTC and NVML share. A test steers them by files in $STAND_IN_DIR, each holding a
// number, which it may change at any time. They append what was asked of them to the file `log` there.
#pragma once
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

// Of every kernel, whatever its launch bounds.
constexpr unsigned BLOCK_THREADS = 128;

inline std::string path_of(const std::string& name) { return std::string(getenv("STAND_IN_DIR")) + "/" + name; }

inline long long setting(const std::string& name, long long otherwise = 0) {
    if (FILE* file = fopen(path_of(name).c_str(), "re")) {
        if (fscanf(file, "%lld", &otherwise) != 1) otherwise = 1;
        fclose(file);
    }
    return otherwise;
}

// A setting of one card, such as `gone-1`.
inline long long card_setting(const std::string& name, int card) { return setting(name + "-" + std::to_string(card)); }

inline void note(const std::string& what, long long number) {
    const int log = open(path_of("log").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    dprintf(log, "%s %lld\n", what.c_str(), number);
    close(log);
}

// Every byte of card N's UUID is 0xa0 + N.
inline std::string uuid_of(int card) {
    std::string uuid = "GPU-";
    for (int byte = 0; byte < 16; ++byte) {
        uuid += std::string(byte == 4 || byte == 6 || byte == 8 || byte == 10 ? "-a" : "a") + std::to_string(card);
    }
    return uuid;
}
