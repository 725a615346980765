// The real entry points of one file of kernels, or else some faulty ones, compiled for the host.
#include "simt.h"

#ifdef KERNEL_FILE
#include "platform/device.cu"
#include KERNEL_FILE
KERNELS(ENTRY)
#else
#include "faulty.cu"
#endif
