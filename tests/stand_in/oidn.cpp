// Stands in for Open Image Denoise. Its red is the albedo's, its green the normal's y, and its blue half the colour's.
// MISHAP in the environment makes it `crash`, `hang`, `fail`, or `smear` red over every pixel.
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>

static std::map<std::string, float*> images;
static size_t pixels;
static const char* error;

extern "C" {
void* oidnNewDevice(int) { return &images; }
void* oidnNewFilter(void* device, const char*) { return device; }
void oidnSetDeviceInt(void*, const char*, int) {}
void oidnSetDeviceBool(void*, const char*, bool) {}
void oidnSetFilterBool(void*, const char*, bool) {}
void oidnSetFilterProgressMonitorFunction(void*, bool (*)(void*, double), void*) {}
void oidnCommitDevice(void*) {}
void oidnCommitFilter(void*) {}

int oidnGetDeviceError(void*, const char** message) { return (*message = error) != nullptr; }

void oidnSetSharedFilterImage(void*, const char* name, float* values, int, size_t width, size_t height, size_t, size_t,
                              size_t) {
    images[name] = values;
    pixels = width * height;
}

void oidnExecuteFilter(void*) {
    // The check before a render has one pixel, and passes.
    const std::string mishap = pixels > 1 && getenv("MISHAP") ? getenv("MISHAP") : "";
    if (mishap == "crash") abort();
    if (mishap == "hang") sleep(600);
    if (mishap == "fail") error = "out of memory";
    for (size_t at = 0; at < 3 * pixels; at += 3) {
        images["output"][at] = mishap == "smear" ? 1 : images["albedo"][at];
        images["output"][at + 1] = images["normal"][at + 1];
        images["output"][at + 2] = images["color"][at + 2] / 2;
    }
}
}
