// The steps of the guide's training that come between its passes.
#include "gpu/threads.h"
#include "guide/training.h"

KERNEL(update, 128, 1) {
    const GuideStep& step = wave.guide_step;
    for (u32 item = step.first_item + first_thread(); item < step.end_item; item += all_threads()) {
        update_guide(wave.scene, step, item);
    }
}
