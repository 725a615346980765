// Kernels with one fault each, to show that the fake driver would catch it.
#ifdef __CUDACC__
extern __shared__ unsigned dynamic_shared[];
#endif

#define FAULTY(name) extern "C" __global__ void name(unsigned* data)

FAULTY(missing_sync) {
    dynamic_shared[threadIdx.x] = threadIdx.x;
    data[threadIdx.x] = dynamic_shared[(threadIdx.x + 1) % 32];
}

FAULTY(divergent_ballot) {
    if (threadIdx.x % 2) data[0] = __ballot_sync(~0u, true);
    else data[1] = __ballot_sync(~0u, false) + 1;
}

FAULTY(early_exit) {
    if (threadIdx.x == 7) return;
    __syncwarp();
}

FAULTY(read_past_shared) { data[threadIdx.x] = dynamic_shared[threadIdx.x + 1]; }

FAULTY(write_before_shared) { dynamic_shared[(int)threadIdx.x - 1] = 0; }

FAULTY(misaligned) { *(unsigned long long*)(data + 1) = 0; }

FAULTY(read_only_load) { dynamic_shared[threadIdx.x] = __ldg(data); }
