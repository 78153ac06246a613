// Stand-ins for NVRTC, which compiles nothing, and for NVML.
#include <cstring>

#include "stand_in.h"

extern "C" {

int nvrtcCreateProgram(void**, const char*, const char*, int, const char* const*, const char* const*) { return 0; }
int nvrtcDestroyProgram(void**) { return 0; }
int nvrtcGetCUBINSize(void*, size_t* size) { return *size = 4, 0; }
int nvrtcGetCUBIN(void*, char* cubin) { return !memcpy(cubin, "\177ELF", 4); }

int nvrtcCompileProgram(void*, int, const char* const*) {
    note("compile", getpid());
    usleep(setting("compile-milliseconds") * 1000);
    return 0;
}

// A card's handle is its number, plus one.
int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }
int nvmlSystemGetDriverVersion(char* text, unsigned length) { return snprintf(text, length, "580.65.06") < 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = setting("gpus", 1), 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t* card) { return *card = index + 1, 0; }
int nvmlDeviceGetTemperature(size_t card, int, unsigned* degrees) { return *degrees = 40 + card, 0; }
int nvmlDeviceGetComputeMode(size_t, int* mode) { return *mode = setting("exclusive") ? 3 : 0, 0; }

int nvmlDeviceGetUUID(size_t card, char* uuid, unsigned length) {
    return snprintf(uuid, length, "%s", uuid_of(card - 1).c_str()) < 0;
}

int nvmlDeviceGetTotalEccErrors(size_t card, int uncorrected, int, unsigned long long* count) {
    return *count = uncorrected ? card_setting("ecc", card - 1) : 0, 0;
}
}
