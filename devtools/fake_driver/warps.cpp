// A lane runs until its next collective, so one that reads another's write without a sync between
// them sees different values in different orders. Several warps take turns, a collective each.
//
// The kernels' warps share nothing in a block, so each gets its own even part of the block's
// shared memory, with a fence after it and a canary before it.
#include "warps.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "simt.h"

Index threadIdx, blockIdx, blockDim, gridDim;
unsigned* dynamic_shared;

namespace {

constexpr unsigned LANES = 32, RESIDENT_WARPS = 3;
constexpr size_t STACK_BYTES = 128 << 10, MOST_SHARED = 128 << 10, CANARY = 1024;
constexpr char DIRT = (char)0xcd;
constexpr int ILLEGAL_ADDRESS = 700, ILLEGAL_INSTRUCTION = 715, MISALIGNED_ADDRESS = 716;

struct Lane {
    jmp_buf resume;
    const void* waits_at;  // null once it has returned
    char stack[STACK_BYTES];
};

struct Warp {
    Lane lanes[LANES];
    unsigned long long values[2][LANES];  // of this collective and of the last
    unsigned block, first_thread, round;
    bool running;
    char* shared_end = fenced_memory(MOST_SHARED) + MOST_SHARED;
};

Warp warps[RESIDENT_WARPS];
Warp* warp;
Launch launch;
Fault fault;
jmp_buf scheduler;
sigjmp_buf abandon;
std::minstd_rand shuffler;

Lane& this_lane() { return warp->lanes[threadIdx.x % LANES]; }

void lane_main() {
    launch.entry(launch.argument);
    this_lane().waits_at = nullptr;
    _longjmp(scheduler, 1);
}

// Only the first switch uses ucontext, which costs a system call.
__attribute__((noinline)) void run_lane() {
    if (_setjmp(scheduler)) return;
    if (warp->round) _longjmp(this_lane().resume, 1);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {this_lane().stack, 0, STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, lane_main, 0);
    setcontext(&context);
}

size_t shared_part() { return launch.shared_bytes / (launch.threads / LANES); }

void start_warp(unsigned number) {
    unsigned in_block = launch.threads / LANES;
    if (launch.order == Order::BACKWARD) number = launch.blocks * in_block - 1 - number;
    warp->block = number / in_block;
    warp->first_thread = number % in_block * LANES;
    warp->round = 0;
    warp->running = true;
    memset(warp->shared_end - shared_part() - CANARY, DIRT, shared_part() + CANARY);
}

void advance_warp() {
    unsigned order[LANES];
    std::iota(order, order + LANES, 0);
    if (launch.order == Order::BACKWARD) std::reverse(order, order + LANES);
    if (launch.order == Order::SHUFFLED) std::shuffle(order, order + LANES, shuffler);

    char* mine = warp->shared_end - shared_part();
    dynamic_shared = (unsigned*)(mine - warp->first_thread / LANES * shared_part());
    blockIdx.x = warp->block;
    for (unsigned lane : order) {
        threadIdx.x = warp->first_thread + lane;
        run_lane();
    }
    warp->round++;

    const void* place = warp->lanes[0].waits_at;
    for (const Lane& lane : warp->lanes) {
        if (lane.waits_at != place) fail_launch(ILLEGAL_INSTRUCTION, "divergent collective");
    }
    warp->running = place != nullptr;
    if (!warp->running && std::count(mine - CANARY, mine, DIRT) != CANARY) {
        fail_launch(ILLEGAL_ADDRESS, "write before the warp's shared memory");
    }
}

void run_warps() {
    unsigned started = 0, all = launch.blocks * (launch.threads / LANES);
    for (Warp& each : warps) each.running = false;
    for (bool busy = true; busy;) {
        busy = false;
        for (warp = warps; warp < warps + RESIDENT_WARPS; warp++) {
            if (!warp->running && started < all) start_warp(started++);
            if (warp->running) advance_warp(), busy = true;
        }
    }
}

// The kernels are compiled to trap on a misaligned access, which a GPU cannot make.
void on_signal(int number) {
    if (number == SIGSEGV) fail_launch(ILLEGAL_ADDRESS, "access out of bounds");
    fail_launch(MISALIGNED_ADDRESS, "misaligned access");
}

size_t whole_pages(size_t bytes) { return (bytes + getpagesize() - 1) & -(size_t)getpagesize(); }

}  // namespace

__attribute__((noinline)) const unsigned long long* meet(unsigned mask, unsigned long long value) {
    if (mask != ~0u) fail_launch(ILLEGAL_INSTRUCTION, "collective of part of a warp");
    warp->values[warp->round % 2][threadIdx.x % LANES] = value;
    this_lane().waits_at = __builtin_return_address(0);
    if (!_setjmp(this_lane().resume)) _longjmp(scheduler, 1);
    return warp->values[(warp->round - 1) % 2];
}

void fail_launch(int status, const char* what) {
    fault = {status, what};
    siglongjmp(abandon, 1);
}

Fault run_launch(const Launch& next) {
    launch = next;
    fault = {};
    blockDim.x = launch.threads;
    gridDim.x = launch.blocks;

    const int signals[] = {SIGSEGV, SIGILL, SIGTRAP};
    struct sigaction ours = {}, theirs[3];
    ours.sa_handler = on_signal;
    for (int i = 0; i < 3; i++) sigaction(signals[i], &ours, &theirs[i]);
    if (!sigsetjmp(abandon, 1)) run_warps();
    for (int i = 0; i < 3; i++) sigaction(signals[i], &theirs[i], nullptr);
    return fault;
}

char* fenced_memory(size_t bytes, bool dirty) {
    size_t room = whole_pages(bytes);
    void* pages = mmap(nullptr, room + getpagesize(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    char* end = (char*)pages + room;
    mprotect(end, getpagesize(), PROT_NONE);
    return (char*)memset(end - bytes, DIRT, dirty ? bytes : 0);
}

void free_fenced_memory(char* memory, size_t bytes) {
    munmap(memory + bytes - whole_pages(bytes), whole_pages(bytes) + getpagesize());
}
