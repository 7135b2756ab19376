#include "capture/interpose.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

typedef void *lookup_function(void *handle, const char *name);

/* A sanitizer calls dlsym() before anything else works, so this needs no more than dlvsym(). */
static lookup_function *real_dlsym(void) {
    static lookup_function *_Atomic found;
    if (!found)
        found = (lookup_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return found;
}

static bool is_ours(const void *address) {
    Dl_info theirs, ours;
    return dladdr(address, &theirs) && dladdr((void *)is_ours, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

/* The libraries that a plug-in needs are in its own scope, and not in the program's. */
static void *find_among_needs(const char *name, const void *caller) {
    Dl_info place;
    void *object = dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = object ? real_dlsym()(object, name) : NULL;
    if (object)
        dlclose(object);
    return found && !is_ours(found) ? found : NULL;
}

/* Only the program's dlsym() must be left by a jump. Here the caller has to be this library. */
static void *find_next(const char *name) {
    void *volatile found = real_dlsym()(RTLD_NEXT, name);
    return found;
}

void *interpose_find(const hooked_library *library, const char *name, const void *caller) {
    void *found = find_next(name);
    if (!found)
        found = find_among_needs(name, caller);
    if (!found && library->opened)
        found = real_dlsym()(library->opened, name);
    dlerror();
    return found && !is_ours(found) ? found : NULL;
}

static const hook *find_hook(const hooked_library *library, const char *name) {
    for (const hook *h = library->hooks; h->name; h++)
        if (*name == *h->name && strcmp(name, h->name) == 0)
            return h;
    return NULL;
}

/* The program may close its handle, so the library is opened once more. */
static void *keep_open(const void *function) {
    Dl_info place;
    return dladdr(function, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* NULL unless the name has a hook, and `handle` leads to the same copy of its library as the hook
 * does. A hook would hand another copy's objects to the wrong code. */
static void *find_replacement(hooked_library *library, void *handle, const char *name) {
    const hook *h = find_hook(library, name);
    void *sign = h ? real_dlsym()(handle, library->sign) : NULL;
    if (!sign || !real_dlsym()(handle, name))
        return NULL;
    if (!library->opened)
        library->opened = keep_open(sign);
    return interpose_find(library, library->sign, NULL) == sign ? h->replacement : NULL;
}

static bool is_for_a_library(void *handle, const char *name) {
    return handle != RTLD_DEFAULT && handle != RTLD_NEXT && (*name == 'c' || *name == 'n');
}

/* What the real one finds depends on who calls it, so the last line must compile to a jump. */
EXPORTED void *dlsym(void *handle, const char *name) {
    if (is_for_a_library(handle, name)) {
        void *replacement =
            find_replacement(*name == 'c' ? &OPENCL_LIBRARY : &NVRTC_LIBRARY, handle, name);
        if (replacement)
            return replacement;
    }
    return real_dlsym()(handle, name);
}
