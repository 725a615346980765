// What every kernel's arguments begin with. evaluator/tables.py describes the lookup tables.
#pragma once
#include "specs/lookup_tables.h"

template <class Output>
struct Header {
    struct {
        const LookupTables* address;
        FN const LookupTables& operator*() const { return *in_global(address); }
        FN const LookupTables* operator->() const { return in_global(address); }
    } tables;
    Output* out;  // starts as zeros
    u64 first;    // the number of the launch's first unit
};
