/* Preloaded into skillpkg, this makes its FAULT_AT'th call that writes go wrong. FAULT is "kill",
 * "interrupt", or "full", after which every call that needs space fails. With "no-links", no
 * link can be made, as on a FAT disk. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long calls;
static long fault_at;
static char fault;

__attribute__((constructor)) static void start(void) {
    fault_at = atol(getenv("FAULT_AT"));
    fault = getenv("FAULT")[0];
    unsetenv("LD_PRELOAD");
}

static int fails(int needs_space) {
    long call = ++calls;
    if (call == fault_at) {
        dprintf(2, "[fault]\n");
        if (fault != 'f') raise(fault == 'k' ? SIGKILL : SIGINT);
    }
    if (fault != 'f' || call < fault_at || !needs_space) return 0;
    errno = ENOSPC;
    return 1;
}

static int is_file(int descriptor) {
    struct stat found;
    return descriptor > 2 && fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode);
}

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return flags & O_CREAT && fails(access(path, F_OK) != 0) ? -1 : NEXT(open64)(path, flags, mode);
}

ssize_t write(int to, const void *bytes, size_t count) {
    return is_file(to) && fails(1) ? -1 : NEXT(write)(to, bytes, count);
}

int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) != 0 && fails(1) ? -1 : NEXT(mkdir)(path, mode);
}

int symlink(const char *target, const char *path) {
    if (fault != 'n') return fails(1) ? -1 : NEXT(symlink)(target, path);
    errno = EPERM;
    return -1;
}

int fsync(int file) { return fails(1) ? -1 : NEXT(fsync)(file); }
int rename(const char *from, const char *to) { return fails(0) ? -1 : NEXT(rename)(from, to); }
int unlink(const char *path) { return fails(0) ? -1 : NEXT(unlink)(path); }
int unlinkat(int at, const char *path, int flags) { return fails(0) ? -1 : NEXT(unlinkat)(at, path, flags); }
