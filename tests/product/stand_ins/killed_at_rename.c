// Kills the process at moment number $STEP, where each rename has one before it and one after.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

static void moment(void) {
    static _Atomic int count;
    if (++count == atoi(getenv("STEP"))) raise(SIGKILL);
}

int rename(const char *from, const char *to) {
    int (*real)(const char *, const char *) = dlsym(RTLD_NEXT, "rename");
    moment();
    int status = real(from, to);
    moment();
    return status;
}
