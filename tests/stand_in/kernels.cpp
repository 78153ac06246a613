// The GPU's own kernels, compiled for the host.
#include "warps.h"
// After that header, which stands in for what CUDA defines.
#include <map>
#include <string>

#include "stages/checksum.cu"
#include "stages/cross_volume.cu"
#include "stages/divert.cu"
#include "stages/explore.cu"
#include "stages/filter.cu"
#include "stages/first_hit.cu"
#include "stages/gather.cu"
#include "stages/group.cu"
#include "stages/learn.cu"
#include "stages/resolve.cu"
#include "stages/shade.cu"
#include "stages/shadow.cu"
#include "stages/start.cu"
#include "stages/trace.cu"
#include "stages/track.cu"
#include "stages/track_shadow.cu"
#include "stages/update.cu"
#include "stages/walk.cu"

u64 workspace_bytes(Wave wave) { return WORKSPACE_HEADER_BYTES + static_cast<u64>(wave.capacity) * lay_out(wave); }

bool run_kernel(const std::string& name, const Wave& wave) {
    static const std::map<std::string, void (*)(Wave)> kernels = {{"start", start},
                                                                  {"trace", trace},
                                                                  {"divert", divert},
                                                                  {"walk", walk},
                                                                  {"track", track},
                                                                  {"cross_volume", cross_volume},
                                                                  {"group", group},
                                                                  {"shade", shade},
                                                                  {"explore", explore},
                                                                  {"learn", learn},
                                                                  {"shadow", shadow},
                                                                  {"filter", filter},
                                                                  {"track_shadow", track_shadow},
                                                                  {"resolve", resolve},
                                                                  {"first_hit", first_hit},
                                                                  {"gather", gather},
                                                                  {"update", update},
                                                                  {"checksum", checksum}};
    const auto kernel = kernels.at(name);
    return warps::launch([&] { kernel(wave); });
}
