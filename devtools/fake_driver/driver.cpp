// Stands in for libcuda.so.1, and for CuPy's thin wrappers of the CUDA runtime (`runtime_*`).
//
// As on a GPU, a stream's work is done only when someone waits for it, memory, streams and
// functions belong to one device, and a kernel's fault fails every later call.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "simt.h"
#include "warps.h"

namespace {

constexpr int INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, INVALID_IMAGE = 200,
              INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600, ILLEGAL_ADDRESS = 700;
constexpr int HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2;
constexpr int STATIC_SHARED = 1, REGISTERS = 4, MAX_DYNAMIC_SHARED = 8, SHARED_CARVEOUT = 9;
constexpr unsigned MOST_THREADS = 128;     // the kernels' launch bound
constexpr int MOST_SHARED = 64 << 10;      // for a block, on sm_75: the least of all GPUs

// Python reads and writes these directly: see `Controls` in __init__.py.
struct Controls {
    long devices, capacity, order;
    std::atomic<long> paused;
    long poison, poison_after;  // a status, and how many launches succeed before it
    long uploaded, downloaded, refused, contexts;
    long multiprocessors, registers;  // the second is per thread, for every kernel
    long dry, no_copies, pinned;
    std::atomic<long> waiting;
};

struct Allocation {
    size_t bytes;
    int device;
};

struct Stream {
    int device;
    std::deque<std::function<void()>> work;
};

struct Event {
    double milliseconds = -1;  // until its stream reaches it
    Stream* stream = nullptr;
};

struct Function {
    std::string name;
    void (*entry)(void*);
    int device;
    unsigned most_shared = 48 << 10;
};

std::mutex lock;
std::map<const char*, Allocation> memory;
std::map<const char*, size_t> pinned;
std::set<Stream*> streams;
std::map<std::string, long> launches;
Fault sticky;
thread_local int device = 0;
const char *recent_begin, *recent_end;  // the allocation that a kernel last used

// CuPy's own function: it raises CUDARuntimeError and gives null, or else gives None.
void* (*check_status)(int status, int);

bool on_device(const void* address, size_t bytes) {
    auto after = memory.upper_bound((const char*)address);
    if (after == memory.begin()) return false;
    auto [begin, allocation] = *--after;
    recent_begin = begin, recent_end = begin + allocation.bytes;
    return allocation.device == device && (const char*)address + bytes <= recent_end;
}

// Null, 1 and 2 are names of the current device's default stream.
Stream* named(Stream* stream) {
    static std::map<int, Stream*> defaults;
    if ((size_t)stream > 2) return stream;
    if (!defaults[device]) streams.insert(defaults[device] = new Stream{device, {}});
    return defaults[device];
}

int enqueue(Stream* stream, std::function<void()> work) {
    if (sticky.status) return sticky.status;
    if (named(stream)->device != device) return INVALID_HANDLE;
    named(stream)->work.push_back(work);
    return 0;
}

// Does a stream's work up to an event, or all of it.
void finish(Stream* stream, const Event* until = nullptr) {
    int current = std::exchange(device, stream->device);
    while (!stream->work.empty() && !(until && until->milliseconds >= 0)) {
        auto work = std::move(stream->work.front());
        stream->work.pop_front();
        if (!sticky.status) work();
    }
    device = current;
}

void reach(const Event* event) {
    if (event->milliseconds < 0 && streams.count(event->stream)) finish(event->stream, event);
}

// Raising may run Python's collector, and so come back here: it must wait until the lock is free.
template <class Call>
void* checked(Call call) {
    std::unique_lock guard(lock);
    int status = call();
    guard.unlock();
    return check_status(status, 0);
}

}  // namespace

void require_global(const void* address) {
    if ((address < recent_begin || address >= recent_end) && !on_device(address, 1)) {
        fail_launch(ILLEGAL_ADDRESS, "address outside this device's memory");
    }
}

#pragma GCC visibility push(default)
extern "C" {

void* PyLong_FromLong(long);
void* PyEval_SaveThread();
void PyEval_RestoreThread(void*);

Controls fake_controls;

void fake_connect(void* (*function)(int, int)) { check_status = function; }
long fake_launches(const char* name) { return std::lock_guard(lock), launches[name]; }
const char* fake_fault() { return sticky.what.c_str(); }
void fake_heal() { std::lock_guard guard(lock); sticky = {}; }

long fake_memory_used(int number) {
    long used = 0;
    for (auto& [_, allocation] : memory) used += allocation.device == number ? allocation.bytes : 0;
    return used;
}

int runtime_getDevice() { return device; }
int runtime_getDeviceCount() { return fake_controls.devices; }
int runtime_streamIsCapturing() { return 0; }
int runtime_pointerGetMemoryType() { return 2; }  // device memory, not managed
int runtime_deviceGetAttribute(int attribute) { return attribute == 75 ? 9 : 0; }  // sm_90
void* runtime__ensure_context() { return check_status(0, 0); }

// Since CUDA 12 this also makes the device's context, which takes hundreds of megabytes.
void* runtime_setDevice(int number) {
    return checked([&] {
        if (number < 0 || number >= fake_controls.devices) return INVALID_DEVICE;
        fake_controls.contexts |= 1 << (device = number);
        return 0;
    });
}

char* runtime_malloc(size_t bytes) {
    char* address = nullptr;
    checked([&] {
        if (sticky.status) return sticky.status;
        if (fake_memory_used(device) + (long)bytes > fake_controls.capacity) {
            fake_controls.refused++;
            return OUT_OF_MEMORY;
        }
        memory[address = fenced_memory(bytes, !fake_controls.no_copies)] = {bytes, device};
        return 0;
    });
    return address;
}

void* runtime_free(char* address) {
    return checked([&] {
        if (!memory.count(address)) return INVALID_VALUE;
        for (Stream* stream : streams) finish(stream);  // cudaFree waits for the device
        free_fenced_memory(address, memory[address].bytes);
        memory.erase(address);
        return 0;
    });
}

char* runtime_hostAlloc(size_t bytes) {
    std::lock_guard guard(lock);
    char* address = fenced_memory(bytes);
    fake_controls.pinned += pinned[address] = bytes;
    return address;
}

void* runtime_freeHost(char* address) {
    return checked([&] {
        if (!pinned.count(address)) return INVALID_VALUE;
        for (Stream* stream : streams) finish(stream);
        free_fenced_memory(address, pinned[address]);
        fake_controls.pinned -= pinned[address];
        pinned.erase(address);
        return 0;
    });
}

// Events are never freed, because a stream's work may still refer to one.
Event* runtime_eventCreateWithFlags() { return new Event; }
void* runtime_eventDestroy(Event*) { return check_status(0, 0); }

void* runtime_eventRecord(Event* event, Stream* stream) {
    return checked([&] {
        *event = {-1, named(stream)};
        return enqueue(stream, [=] {
            auto now = std::chrono::steady_clock::now().time_since_epoch();
            event->milliseconds = std::chrono::duration<double, std::milli>(now).count();
        });
    });
}

void* runtime_eventQuery(Event* event) {
    std::lock_guard guard(lock);
    return PyLong_FromLong(event->milliseconds < 0 ? NOT_READY : 0);
}

void* runtime_streamWaitEvent(Stream* stream, Event* event) {
    return checked([&] { return enqueue(stream, [=] { reach(event); }); });
}

float runtime_eventElapsedTime(Event* start, Event* end) {
    if (start->milliseconds >= 0 && end->milliseconds >= 0) {
        return end->milliseconds - start->milliseconds;
    }
    check_status(NOT_READY, 0);
    return 0;
}

Stream* runtime_streamCreateWithFlags() {
    std::lock_guard guard(lock);
    return *streams.insert(new Stream{device, {}}).first;
}

Stream* runtime_streamCreateWithPriority() { return runtime_streamCreateWithFlags(); }

void* runtime_streamDestroy(Stream* stream) {
    return checked([&] {
        finish(stream);
        streams.erase(stream);
        delete stream;
        return 0;
    });
}

void* runtime_streamSynchronize(Stream* stream) {
    void* python = PyEval_SaveThread();
    fake_controls.waiting++;
    while (fake_controls.paused) usleep(1000);
    fake_controls.waiting--;
    std::unique_lock guard(lock);
    finish(named(stream));
    int status = sticky.status;
    guard.unlock();
    PyEval_RestoreThread(python);
    return check_status(status, 0);
}

void* runtime_streamQuery(Stream* stream) {
    std::lock_guard guard(lock);
    if (fake_controls.paused && !named(stream)->work.empty()) return PyLong_FromLong(NOT_READY);
    finish(named(stream));
    return PyLong_FromLong(sticky.status);
}

void* runtime_deviceSynchronize() {
    return checked([&] {
        for (Stream* stream : streams) if (stream->device == device) finish(stream);
        return sticky.status;
    });
}

void* runtime_memsetAsync(char* to, int value, size_t bytes, Stream* stream) {
    return checked([&] {
        if (!on_device(to, bytes)) return INVALID_VALUE;
        return enqueue(stream, [=] { if (!fake_controls.no_copies) memset(to, value, bytes); });
    });
}

void* runtime_memcpyAsync(char* to, const char* from, size_t bytes, int kind, Stream* stream) {
    return checked([&] {
        if (kind == DEVICE_TO_HOST && on_device(from, bytes)) fake_controls.downloaded += bytes;
        else if (kind == HOST_TO_DEVICE && on_device(to, bytes)) fake_controls.uploaded += bytes;
        else return INVALID_VALUE;
        // The source is read only when the stream gets there, so it must still hold the data.
        return enqueue(stream, [=] { if (!fake_controls.no_copies) memcpy(to, from, bytes); });
    });
}

int cuGetErrorName(int, const char** name) { return *name = "CUDA_ERROR_OF_THE_FAKE_DRIVER", 0; }
int cuGetErrorString(int, const char** text) { return *text = "see its status", 0; }

// NVRTC's machine code is checked for its format, and then the host's build runs in its place.
int cuModuleLoadData(void** module, const char* image) {
    *module = (void*)(1L + device);
    return memcmp(image, "\177ELF", 4) ? INVALID_IMAGE : 0;
}

int cuModuleUnload(void*) { return 0; }

int cuModuleGetFunction(Function** function, void* module, const char* name) {
    static void* self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    auto entry = (void (*)(void*))dlsym(self, name);
    if (!entry) return NOT_FOUND;
    *function = new Function{name, entry, (int)((long)module - 1)};
    return 0;
}

int cuFuncSetAttribute(Function* function, int attribute, int value) {
    if (attribute == SHARED_CARVEOUT) return value >= -1 && value <= 100 ? 0 : INVALID_VALUE;
    if (attribute != MAX_DYNAMIC_SHARED || value > MOST_SHARED) return INVALID_VALUE;
    function->most_shared = value;
    return 0;
}

int cuFuncGetAttribute(int* value, int attribute, Function* function) {
    if (attribute == REGISTERS) return *value = fake_controls.registers, 0;
    if (attribute == MAX_DYNAMIC_SHARED) return *value = function->most_shared, 0;
    return *value = 0, attribute == STATIC_SHARED ? 0 : INVALID_VALUE;
}

// An H100's multiprocessor: 32 blocks, 64 warps, 65,536 registers, and 228 KB of shared memory,
// of which each block takes 1 KB more than it asks for.
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function* function, int threads,
                                                size_t shared) {
    if (function->device != device) return INVALID_HANDLE;
    long by_registers = 65536 / (fake_controls.registers * threads);
    *blocks = std::min<long>({32, 2048 / threads, by_registers, (228 << 10) / long(shared + 1024)});
    if (shared > function->most_shared) *blocks = 0;
    return 0;
}

int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads,
                   unsigned, unsigned, unsigned shared, Stream* stream, void** arguments, void**) {
    std::lock_guard guard(lock);
    if (function->device != device || !stream) return INVALID_HANDLE;  // we use no default stream
    if (!blocks || threads % 32 || threads > MOST_THREADS) return INVALID_VALUE;
    if (shared > function->most_shared) return INVALID_VALUE;
    Launch launch{function->entry, *(void**)arguments[0], blocks, threads, shared,
                  (Order)fake_controls.order};
    return enqueue(stream, [=] {
        launches[function->name]++;
        if (fake_controls.dry) return;
        recent_begin = recent_end = nullptr;
        bool poisoned = fake_controls.poison && fake_controls.poison_after-- <= 0;
        sticky = poisoned ? Fault{(int)fake_controls.poison, "injected"} : run_launch(launch);
    });
}

}  // extern "C"
#pragma GCC visibility pop
