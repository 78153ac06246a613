// A stand-in libcuda, for what one real card cannot show. It runs the GPU's own kernels, on the host.
//
// It is stricter than a driver: work is put off until something waits for it, new memory is dirty, and a wrong handle
// or range is logged as `misuse`. So a missing wait or an early free shows up here every time.
#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "layout/launch.h"
#include "layout/memory_test.h"
#include "stand_in.h"

// In kernels.cpp. The second is false if a warp's lanes lose step.
u64 workspace_bytes(Wave);
bool run_kernel(const std::string& name, const Wave&);

namespace {

enum Result { OK = 0, NO_MEMORY = 2, BUSY = 46, NO_DEVICE = 100, NO_CONTEXT = 201, NOT_READY = 600, UNKNOWN = 999 };
constexpr int ILLEGAL_ADDRESS = 700, LAUNCH_FAILED = 719;

using Clock = std::chrono::steady_clock;

struct Stream {
    std::deque<std::function<void()>> work;
};

struct Mark {
    Stream* stream = nullptr;
    bool queried = false;
    bool happened = false;
    Clock::time_point time;
};
using Event = std::shared_ptr<Mark>;

std::mutex driver;
std::vector<int> visible;
int card = -1, retains = 0, exclusive_lock = -1, waves_in_context = 0;
// The error that has poisoned this process.
int sticky = OK;
thread_local bool bound = false;
std::map<u64, u64> allocations;
std::set<Stream*> streams;
long long live_objects = 0;
std::map<u64, u64> pinned_allocations;

int misuse(int line) {
    note("misuse", line);
    return sticky = UNKNOWN;
}
#define REQUIRE(condition) \
    if (!(condition)) return misuse(__LINE__)

// Begins every call that needs a context.
#define ENTER                                                    \
    const std::lock_guard lock(driver);                          \
    if (!bound || retains == 0) return NO_CONTEXT;               \
    if (!sticky && card_setting("gone", card)) sticky = UNKNOWN; \
    if (sticky) return sticky

u64 total_bytes() { return setting("memory", 256 << 20); }

u64 free_bytes() {
    u64 used = card_setting("taken", card);
    for (const auto& [start, bytes] : allocations) used += bytes;
    return total_bytes() - std::min(used, total_bytes());
}

bool is_allocated(u64 start, u64 bytes) {
    auto after = allocations.upper_bound(start);
    return after != allocations.begin() && (--after, start + bytes <= after->first + after->second);
}

void run_until(Stream* stream, const std::function<bool()>& done) {
    while (!done() && !sticky && !stream->work.empty()) {
        const auto step = std::move(stream->work.front());
        stream->work.pop_front();
        step();
    }
}

void drain(Stream* stream) {
    run_until(stream, [] { return false; });
}

int run_wave(const std::string& kernel, const Wave& wave) {
    REQUIRE(is_allocated(wave.scene.guide, sizeof(GuideHeader) + wave.scene.frame.guiding.slots * sizeof(GuideTally)));
    for (const u64 buffer : wave.scene.buffers) REQUIRE(buffer == 0 || is_allocated(buffer, 1));
    const u64 words = wave.scene.frame.passes.blocks * SUM_WORDS;
    if (kernel == "checksum") {
        const ChecksumStep& step = wave.checksum_step;
        const u64 chunks = step.kind == CHECKSUM_GUIDE ? wave.scene.frame.guiding.slots / CHUNK_SLOTS
                                                       : (step.words + CHUNK_WORDS - 1) / CHUNK_WORDS;
        REQUIRE(step.kind == CHECKSUM_SPOIL_GUIDE || is_allocated(step.checksums, chunks * sizeof(u64)));
        REQUIRE(step.kind != CHECKSUM_RESULTS || is_allocated(step.results, step.words * sizeof(u64)));
    } else if (kernel != "update") {
        REQUIRE(is_allocated(wave.workspace, workspace_bytes(wave)) && wave.paths <= wave.capacity);
        REQUIRE(is_allocated(wave.sums, wave.pixels * words * sizeof(u64)));
        REQUIRE(wave.span_count == 0 || is_allocated(wave.spans, wave.span_count * sizeof(Span)));
        REQUIRE(pinned_allocations.count(wave.paths_left));
    }
    if (wave.drill.kind == DRILL_ILLEGAL_ADDRESS) return sticky = ILLEGAL_ADDRESS;
    if (wave.drill.kind == DRILL_TRAP) return sticky = LAUNCH_FAILED;
    if (wave.drill.kind == DRILL_HANG) sleep(60);
    REQUIRE(run_kernel(kernel, wave));
    if (kernel == "shade" && setting("count-rounds")) note("round", wave.round);
    if (kernel == "update" && wave.guide_step.kind == GUIDE_CLEAR) note("training", card);
    if (kernel != "resolve") return OK;
    if (const int code = card_setting("fails", card)) return sticky = code;
    // A card that is always wrong in the same way, and one that is wrong in another way each time.
    static u64 slips = 0;
    *reinterpret_cast<u64*>(wave.sums) += card_setting("miscounts", card) + card_setting("flaky", card) * ++slips;
    // A worker's first wave is the known scene by which it finds its class.
    note(waves_in_context++ ? "wave" : "probe", card);
    return OK;
}

int run_memory_pass(const MemoryPass& pass) {
    REQUIRE(is_allocated(pass.start, pass.words * sizeof(u64)));
    u64* const words = reinterpret_cast<u64*>(pass.start);
    for (u64 at = 0; at < pass.words; ++at) {
        const u64 expected = pass.pattern + pass.stride * (pass.start + at * sizeof(u64));
        if (pass.errors == 0) words[at] = expected;
        if (pass.errors != 0) *reinterpret_cast<u64*>(pass.errors) += words[at] != expected;
    }
    words[pass.words / 2] |= card_setting("stuck-bit", card);
    return OK;
}

// As the driver reads it: indices or starts of UUIDs, up to the first entry that names no card.
std::vector<int> visible_cards() {
    std::vector<int> present, chosen;
    for (int at = 0; at < setting("gpus", 1); ++at) {
        if (!card_setting("gone", at)) present.push_back(at);
    }
    const char* const list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list) return present;
    std::istringstream entries(list);
    for (std::string entry; getline(entries, entry, ',');) {
        const size_t before = chosen.size();
        for (size_t at = 0; at < present.size(); ++at) {
            const bool by_uuid = entry.size() > 4 && uuid_of(present[at]).rfind(entry, 0) == 0;
            if (by_uuid || entry == std::to_string(at)) chosen.push_back(present[at]);
        }
        if (chosen.size() == before) break;
    }
    return chosen;
}

template <typename Place, typename Value>
int give(Place* place, Value value) {
    *place = value;
    return OK;
}

}  // namespace

extern "C" {

int cuDriverGetVersion(int* version) { return give(version, setting("driver", 13000)); }

int cuInit(unsigned) {
    const std::lock_guard lock(driver);
    if (!visible.empty()) return OK;
    note("init", getpid());
    if (setting("init-crashes")) abort();
    while (setting("init-hangs")) usleep(10000);
    if (const int code = setting("init-fails")) return code;
    visible = visible_cards();
    return visible.empty() ? NO_DEVICE : OK;
}

int cuDeviceGetCount(int* count) { return give(count, visible.size()); }
int cuDeviceGet(int* device, int index) { return give(device, index); }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, total_bytes()); }
int cuDeviceGetName(char* name, int length, int) {
    return snprintf(name, length, setting("mig") ? "Stand-in MIG 1g.10gb" : "Stand-in") < 0;
}
int cuDeviceGetUuid_v2(void* uuid, int device) { return !memset(uuid, 0xa0 + visible.at(device), 16); }

int cuDeviceGetAttribute(int* value, int attribute, int) {
    constexpr int MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76;
    REQUIRE(attribute == MULTIPROCESSORS || attribute == MAJOR || attribute == MINOR);
    const int capability = setting("capability", 90);
    return give(value, attribute == MAJOR ? capability / 10 : attribute == MINOR ? capability % 10 : 2);
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
    const std::lock_guard lock(driver);
    if (sticky) return sticky;
    if (retains == 0) {
        card = visible.at(device);
        if (const int code = card_setting("refuses", card)) return note("refused", card), code;
        if (free_bytes() == 0) return NO_MEMORY;
        if (setting("exclusive")) {
            exclusive_lock = open(path_of("lock-" + std::to_string(card)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
            if (flock(exclusive_lock, LOCK_EX | LOCK_NB) != 0)
                return close(exclusive_lock), note("refused", card), BUSY;
        }
        note("context", card);
        waves_in_context = 0;
    }
    ++retains;
    return give(context, &retains);
}

int cuDevicePrimaryCtxRelease_v2(int) {
    const std::lock_guard lock(driver);
    REQUIRE(retains > 0);
    if (--retains > 0) return OK;
    REQUIRE(sticky || (allocations.empty() && pinned_allocations.empty() && streams.empty() && live_objects == 0));
    if (setting("exclusive")) close(exclusive_lock);
    return OK;
}

int cuCtxSetCurrent(void* context) { return give(&bound, context != nullptr); }

int cuMemGetInfo_v2(size_t* free, size_t* total) {
    ENTER;
    *total = total_bytes();
    return give(free, free_bytes());
}

int cuMemAlloc_v2(u64* address, size_t bytes) {
    ENTER;
    REQUIRE(bytes > 0);
    if (bytes > free_bytes()) return NO_MEMORY;
    void* const memory = aligned_alloc(256, (bytes + 255) / 256 * 256);
    memset(memory, 0xcd, std::min<size_t>(bytes, 1 << 20));
    allocations[reinterpret_cast<u64>(memory)] = bytes;
    note("allocate", bytes);
    return give(address, reinterpret_cast<u64>(memory));
}

int cuMemFree_v2(u64 address) {
    ENTER;
    REQUIRE(allocations.erase(address) == 1);
    free(reinterpret_cast<void*>(address));
    return OK;
}

int cuMemHostAlloc(void** start, size_t bytes, unsigned flags) {
    ENTER;
    REQUIRE(flags == 0);
    *start = memset(malloc(bytes), 0xcd, bytes);
    pinned_allocations[reinterpret_cast<u64>(*start)] = bytes;
    return OK;
}

int cuMemFreeHost(void* start) {
    ENTER;
    REQUIRE(pinned_allocations.erase(reinterpret_cast<u64>(start)) == 1);
    free(start);
    return OK;
}

int cuStreamCreate(Stream** stream, unsigned) {
    ENTER;
    return give(stream, *streams.insert(new Stream).first);
}

int cuStreamSynchronize(Stream* stream) {
    ENTER;
    REQUIRE(streams.count(stream));
    drain(stream);
    return sticky;
}

int cuStreamDestroy_v2(Stream* stream) {
    ENTER;
    REQUIRE(streams.erase(stream) == 1 && stream->work.empty());
    delete stream;
    return OK;
}

int cuEventCreate(Event** event, unsigned) {
    ENTER;
    ++live_objects;
    return give(event, new Event(std::make_shared<Mark>()));
}

int cuEventDestroy_v2(Event* event) {
    ENTER;
    --live_objects;
    delete event;
    return OK;
}

int cuEventRecord(Event* event, Stream* stream) {
    ENTER;
    REQUIRE(streams.count(stream));
    (*event)->stream = stream;
    stream->work.push_back([mark = *event] { mark->happened = true, mark->time = Clock::now(); });
    return OK;
}

int cuEventQuery(Event* event) {
    ENTER;
    const Event mark = *event;
    if (!std::exchange(mark->queried, true)) return NOT_READY;
    run_until(mark->stream, [&] { return mark->happened; });
    return sticky;
}

int cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
    ENTER;
    REQUIRE(streams.count(stream));
    stream->work.push_back([mark = *event] { run_until(mark->stream, [&] { return mark->happened; }); });
    return OK;
}

int cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    ENTER;
    REQUIRE((*start)->happened && (*end)->happened);
    return give(milliseconds, std::chrono::duration<float, std::milli>((*end)->time - (*start)->time).count());
}

int cuMemcpyHtoDAsync_v2(u64 to, const void* from, size_t bytes, Stream* stream) {
    ENTER;
    REQUIRE(streams.count(stream) && is_allocated(to, bytes));
    note("upload", bytes);
    stream->work.push_back([=] { memcpy(reinterpret_cast<void*>(to), from, bytes); });
    return OK;
}

int cuMemcpyDtoHAsync_v2(void* to, u64 from, size_t bytes, Stream* stream) {
    ENTER;
    REQUIRE(streams.count(stream) && is_allocated(from, bytes));
    // The download with this number, counted in each process from 1, leaves the buffer as it was.
    static long long downloads = 0;
    if (++downloads == setting("lost-download")) return OK;
    stream->work.push_back([=] { memcpy(to, reinterpret_cast<void*>(from), bytes); });
    return OK;
}

// A module is the set of its kernels' names, and a function is one of them.
int cuModuleLoadData(std::set<std::string>** module, const char* image) {
    ENTER;
    REQUIRE(memcmp(image, "\177ELF", 4) == 0 || strcmp(image, ".version") == 0);
    static int loaded = 0;
    if (*image == '.') note("ptx", card), usleep(loaded++ == 0 ? setting("first-ptx-milliseconds") * 1000 : 0);
    ++live_objects;
    note("module", card);
    return give(module, new std::set<std::string>);
}

int cuModuleUnload(std::set<std::string>* module) {
    ENTER;
    --live_objects;
    delete module;
    return OK;
}

int cuModuleGetFunction(const std::string** function, std::set<std::string>* module, const char* name) {
    ENTER;
    return give(function, &*module->insert(name).first);
}

int cuFuncGetAttribute(int* value, int attribute, void*) {
    constexpr int MOST_THREADS = 0;
    return give(value, attribute == MOST_THREADS ? BLOCK_THREADS : 0);
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void*, int, size_t) { return give(blocks, 4); }

int cuLaunchKernel(const std::string* kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned, Stream* stream, void** arguments, void**) {
    ENTER;
    REQUIRE(streams.count(stream) && blocks > 0 && threads == BLOCK_THREADS);
    if (*kernel == "memory_pass") {
        stream->work.push_back([pass = *static_cast<MemoryPass*>(arguments[0])] { run_memory_pass(pass); });
    } else {
        stream->work.push_back([name = *kernel, wave = *static_cast<Wave*>(arguments[0])] { run_wave(name, wave); });
    }
    return OK;
}
}
