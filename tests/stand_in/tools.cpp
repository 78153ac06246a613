// Stand-ins for NVRTC, which compiles nothing, and for NVML.
#include <dlfcn.h>

#include <cstring>
#include <vector>

#include "stand_in.h"

namespace {

// Each copy of this library can be another NVRTC: its settings are named after its folder, as in `cuda-12-newest`.
long long own_setting(const std::string& name, long long otherwise) {
    Dl_info library;
    dladdr(reinterpret_cast<void*>(&own_setting), &library);
    std::string folder = library.dli_fname;
    folder.erase(folder.rfind('/'));
    return setting(folder.substr(folder.rfind('/') + 1) + "-" + name, otherwise);
}

std::vector<int> architectures() {
    std::vector<int> all{50, 60, 70, 75, 80, 86, 89, 90, 100, 120};
    while (all.back() > own_setting("newest", 120)) all.pop_back();
    return all;
}

// With the setting `mig`, the one card has slices 0 and 1, which are what CUDA lists. A slice's handle is this plus
// its number.
constexpr size_t FIRST_SLICE = 100;
constexpr int NOT_FOUND = 6;

}  // namespace

extern "C" {

int nvrtcCreateProgram(void**, const char*, const char*, int, const char* const*, const char* const*) { return 0; }
int nvrtcDestroyProgram(void**) { return 0; }
int nvrtcGetCUBINSize(void*, size_t* size) { return *size = 4, 0; }
int nvrtcGetCUBIN(void*, char* cubin) { return !memcpy(cubin, "\177ELF", 4); }

int nvrtcGetPTXSize(void*, size_t* size) { return *size = 9, 0; }
int nvrtcGetPTX(void*, char* ptx) { return !memcpy(ptx, ".version", 9); }
int nvrtcGetProgramLogSize(void*, size_t* size) { return *size = 0, 0; }
int nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = own_setting("minor", 0), 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = architectures().size(), 0; }

int nvrtcGetSupportedArchs(int* list) {
    for (const int architecture : architectures()) *list++ = architecture;
    return 0;
}

int nvrtcCompileProgram(void*, int count, const char* const* options) {
    constexpr int INVALID_OPTION = 5;
    for (int at = 0, architecture = 0; at < count; ++at) {
        char kind[8];
        if (sscanf(options[at], "--gpu-architecture=%7[a-z]_%d", kind, &architecture) != 2) continue;
        if (architecture > architectures().back()) return INVALID_OPTION;
        note(std::string("for-") + kind, architecture);
    }
    note("compile", getpid());
    usleep(setting("compile-milliseconds") * 1000);
    while (setting("compile-hangs")) usleep(10000);
    return 0;
}

// A card's handle is its number, plus one.
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned length) { return snprintf(text, length, "580.65.06") < 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = setting("mig") ? 1 : setting("gpus", 1), 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t* card) { return *card = index + 1, 0; }
int nvmlDeviceGetTemperature(size_t card, int, unsigned* degrees) { return *degrees = 40 + card, 0; }
int nvmlDeviceGetComputeMode(size_t, int* mode) { return *mode = setting("exclusive") ? 3 : 0, 0; }

int nvmlDeviceGetUUID(size_t card, char* uuid, unsigned length) {
    const std::string name =
        card >= FIRST_SLICE ? "MIG" + uuid_of(card - FIRST_SLICE).substr(3) : uuid_of(setting("mig") ? 9 : card - 1);
    return snprintf(uuid, length, "%s", name.c_str()) < 0;
}

int nvmlDeviceGetMaxMigDeviceCount(size_t, unsigned* count) { return *count = setting("mig") ? 7 : 0, 0; }
int nvmlDeviceGetGpuInstanceId(size_t slice, unsigned* instance) { return *instance = slice - FIRST_SLICE + 5, 0; }

int nvmlDeviceGetMigDeviceHandleByIndex(size_t, unsigned index, size_t* slice) {
    return index == 0 || index == 4 ? *slice = FIRST_SLICE + index / 4, 0 : NOT_FOUND;
}

// The fields are the version, and the total, reserved, free and used bytes.
int nvmlDeviceGetMemoryInfo_v2(size_t card, unsigned long long* memory) { return memory[3] = card << 20, 0; }

int nvmlDeviceGetTotalEccErrors(size_t card, int uncorrected, int, unsigned long long* count) {
    return *count = uncorrected ? card_setting("ecc", card - 1) : 0, 0;
}
}
