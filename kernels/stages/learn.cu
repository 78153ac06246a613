// Goes back along each training path, and adds what it found to the guide's sums.
#include "gpu/workspace.h"
#include "guide/training.h"

KERNEL(learn, 128, 1) {
    for (u32 index = first_thread(); index < wave.paths; index += all_threads()) {
        const u32 count = read_item(wave, columns_of(wave).training, index).vertex_count;
        learn_from_path(wave.scene, wave.guide_step, count, [&](u32 number) {
            TrainingVertex vertex = training_vertex(wave, index, number);
            if (number + 1 == count) vertex.direct *= average(read_radiance(wave, index));
            return vertex;
        });
    }
}
