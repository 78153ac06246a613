// Checksums a launch's results, or the guide.
#include "gpu/warp_checksum.h"

KERNEL(checksum, 128, 1) { run_checksum_step(wave.scene, wave.checksum_step, first_thread(), all_threads()); }
