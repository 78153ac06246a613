// Lists the paths that are in a volume, and those that are under a surface. Each keeps its place in the queue.
#include "gpu/workspace.h"

KERNEL(divert, 256, 1) {
    const Columns columns = columns_of(wave);
    Counters& counters = counters_of(wave, wave.round);
    const u32 count = queued_paths(wave, wave.round), first = first_path_of(wave, wave.round);
    for (u32 index = first_thread(); index - lane() < count; index += all_threads()) {
        const bool is_present = index < count;
        const bool is_under = is_present && read_item(wave, columns.marks, first + index).bits & MARK_UNDER_SURFACE;
        const bool is_in =
            is_present && !is_under && is_in_volume(wave.scene, read_item(wave, columns.volumes, first + index));
        const auto list = [&](bool belongs, Column<u32> column, u32& length) {
            const u32 lanes = __ballot_sync(WHOLE_WARP, belongs);
            const u32 place = lanes ? claim(length, __popc(lanes)) + lanes_before(lanes) : 0;
            if (belongs) write_item(wave, column, place, index);
        };
        list(is_under, columns.under_surface, counters.under_surface);
        list(is_in, columns.in_volume, counters.in_volume);
    }
}
