// Checks on a GPU, for every float, that `reciprocal` and `square_root` give what kernels/target/host.h says.
//   nvcc -arch=native -std=c++17 -Ikernels scripts/verify/check_arithmetic.cu -o /tmp/check && /tmp/check
#include <stdio.h>

#define COMPILED_FEATURES_HIGH 0
#define COMPILED_FEATURES_LOW 0
#define CERTAIN_FEATURES_HIGH 0
#define CERTAIN_FEATURES_LOW 0
#include "target/cuda.h"

INLINE bool differ(float a, float b) { return bits_of(a) != bits_of(b) && (a == a || b == b); }

__global__ void count_errors(u32* errors) {
    for (u32 low = 0; low < 256; ++low) {
        const float x = float_of((blockIdx.x * blockDim.x + threadIdx.x) << 8 | low);
        const float size = fabsf(x);
        const float inverse = size < 0x1p-126f ? INFINITY : size > 0x1p126f ? 0.0f : __frcp_rn(size);
        if (differ(reciprocal(x), copysignf(inverse, x))) atomicAdd(errors, 1);
        if (differ(square_root(x), x < 0x1p-101f ? 0.0f : isinf(x) ? NAN : __fsqrt_rn(x))) atomicAdd(errors + 1, 1);
    }
}

int main() {
    u32 errors[2] = {};
    u32* on_device = nullptr;
    cudaMalloc(&on_device, sizeof errors);
    cudaMemset(on_device, 0, sizeof errors);
    count_errors<<<1 << 16, 256>>>(on_device);
    cudaMemcpy(errors, on_device, sizeof errors, cudaMemcpyDeviceToHost);
    if (const cudaError_t fault = cudaGetLastError()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(fault));
        return 2;
    }
    printf("of 2^32 floats, reciprocal is wrong for %u and square_root for %u\n", errors[0], errors[1]);
    return errors[0] || errors[1];
}
