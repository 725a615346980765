// Runs a grid on the host, with a fiber for each lane.
#pragma once
#include <string>

// In which order lanes and blocks run. Correct code gives the same result in all three.
enum class Order { FORWARD, BACKWARD, SHUFFLED };

struct Launch {
    void (*entry)(void*);
    void* argument;
    unsigned blocks, threads, shared_bytes;
    Order order;
};

struct Fault {
    int status = 0;  // CUDA's number for it
    std::string what;
};

// One at a time.
Fault run_launch(const Launch& launch);

// Ends the running launch. Only for code that a kernel calls.
[[noreturn]] void fail_launch(int status, const char* what);

// Dirty memory that ends at a page which cannot be touched.
char* fenced_memory(size_t bytes, bool dirty = true);
void free_fenced_memory(char* memory, size_t bytes);
