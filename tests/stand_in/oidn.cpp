// Stands in for Open Image Denoise. Its red is the albedo's, its green the normal's y, and its blue half the colour's,
// or on a card a quarter. MISHAP in the environment makes it `crash`, `hang`, `fail`, or `smear` red over every pixel.
// With `no-card` it has no CUDA device, and with `bad-card` it crashes there. It lists the devices that it opens in
// OIDN_LOG.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>

static std::map<std::string, float*> images;
static size_t pixels;
static const char* error;
static bool is_on_card;

static std::string mishap() { return getenv("MISHAP") ? getenv("MISHAP") : ""; }

extern "C" {
void* oidnNewDevice(int type) {
    is_on_card = type == 3;
    if (const char* log = getenv("OIDN_LOG"))
        std::ofstream(log, std::ios::app) << (is_on_card ? getenv("CUDA_VISIBLE_DEVICES") : "cpu") << "\n";
    if (is_on_card && mishap() == "no-card") error = "unsupported device type: CUDA";
    return error ? nullptr : &images;
}

void* oidnNewFilter(void* device, const char*) { return device; }
void* oidnNewBuffer(void*, size_t bytes) { return malloc(bytes); }
void oidnWriteBuffer(char* buffer, size_t offset, size_t bytes, void* from) { memcpy(buffer + offset, from, bytes); }
void oidnReadBuffer(char* buffer, size_t offset, size_t bytes, void* to) { memcpy(to, buffer + offset, bytes); }
void oidnSetDeviceInt(void*, const char*, int) {}
void oidnSetDeviceBool(void*, const char*, bool) {}
void oidnSetFilterBool(void*, const char*, bool) {}
void oidnSetFilterProgressMonitorFunction(void*, bool (*)(void*, double), void*) {}
void oidnCommitDevice(void*) {}
void oidnCommitFilter(void*) {}

int oidnGetDeviceError(void*, const char** message) { return (*message = error) != nullptr; }

void oidnSetFilterImage(void*, const char* name, float* values, int, size_t width, size_t height, size_t, size_t,
                        size_t) {
    images[name] = values;
    pixels = width * height;
}

void oidnExecuteFilter(void*) {
    // The check before a render has one pixel, and passes.
    const std::string staged = pixels > 1 ? mishap() : "";
    if (staged == "crash" || (staged == "bad-card" && is_on_card)) abort();
    if (staged == "hang") sleep(600);
    if (staged == "fail") error = "out of memory";
    for (size_t at = 0; at < 3 * pixels; at += 3) {
        images["output"][at] = staged == "smear" ? 1 : images["albedo"][at];
        images["output"][at + 1] = images["normal"][at + 1];
        images["output"][at + 2] = images["color"][at + 2] / (is_on_card ? 4 : 2);
    }
}
}
