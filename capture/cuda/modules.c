/* The code that the program has loaded, and the __constant__ and __device__ variables in it. */
#include "capture/cuda/api.h"
#include "capture/files.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct kept_module {
    const struct kept_module *earlier;
    size_t bytes;
    _Alignas(8) char code[];
} kept_module;

static const kept_module *_Atomic latest;

void module_keep(const char *code, size_t bytes) {
    static const size_t most_bytes = 128 << 20;
    static _Atomic size_t total;
    if (!code || bytes < sizeof(Elf64_Ehdr) || memcmp(code, ELFMAG, SELFMAG) != 0 ||
        total + bytes > most_bytes)
        return;
    kept_module *own = malloc(sizeof *own + bytes);
    if (!own)
        return;
    total += own->bytes = bytes;
    memcpy(own->code, code, bytes);
    own->earlier = latest;
    while (!atomic_compare_exchange_weak(&latest, &own->earlier, own))
        continue;
}

static const kept_module *find_module(const char *kernel_name) {
    text section = {0};
    text_printf(&section, ".text.%s", kernel_name);
    const kept_module *own = section.failed ? NULL : latest;
    while (own && !memmem(own->code, own->bytes, section.data, section.length + 1))
        own = own->earlier;
    text_free(&section);
    return own;
}

/* The driver has accepted the code, so its tables are sound. */
static bool add_variables(take *t, const char *code, void *module) {
    const Elf64_Ehdr *header = (const void *)code;
    const Elf64_Shdr *sections = (const void *)(code + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const Elf64_Sym *symbols = (const void *)(code + table->sh_offset);
        size_t count = table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof *symbols : 0;
        for (const Elf64_Sym *s = symbols; s < symbols + count; s++) {
            const char *name = code + sections[table->sh_link].sh_offset + s->st_name;
            uint64_t address;
            size_t bytes;
            uint32_t index;
            if (!s->st_size || ELF64_ST_TYPE(s->st_info) == STT_FUNC || *name == '$' ||
                s->st_shndx >= header->e_shnum ||
                driver.cuModuleGetGlobal_v2(&address, &bytes, module, name) || bytes != s->st_size)
                continue;
            if (!take_add_region(t, address, 0, bytes, &index))
                return false;
            const Elf64_Shdr *home = &sections[s->st_shndx];
            snprintf(t->launch.regions[index].symbol, NAME_BYTES, "%s", name);
            t->first_values[index] =
                home->sh_type == SHT_NOBITS ? NULL : code + home->sh_offset + s->st_value;
        }
    }
    return true;
}

bool module_add_to_take(take *t, const char *kernel_name, void *function) {
    const kept_module *own = find_module(kernel_name);
    void *module;
    if (!own || driver.cuFuncGetModule(&module, function))
        return true; /* its source may still serve */
    return files_save(t->folder, "binary", own->code, own->bytes, &t->err) &&
           add_variables(t, own->code, module);
}
