// The GPU's own kernels, compiled for the host.
#include "warps.h"
// After that header, which stands in for what CUDA defines.
#include <map>
#include <string>

#include "gpu.cu"

u64 workspace_bytes(const Wave& wave) {
    return WORKSPACE_HEADER_BYTES + static_cast<u64>(wave.capacity) * columns_of(wave.scene).path_bytes;
}

bool run_kernel(const std::string& name, const Wave& wave) {
    static const std::map<std::string, void (*)(Wave)> kernels = {
        {"start", start},         {"trace", trace},   {"shade", shade},  {"shadow", shadow}, {"filter", filter},
        {"resolve", resolve},     {"gather", gather}, {"train", train},  {"update", update}, {"checksum", checksum},
        {"first_hit", first_hit}, {"group", group},   {"inside", inside}};
    const auto kernel = kernels.at(name);
    return warps::launch([&] { kernel(wave); });
}
