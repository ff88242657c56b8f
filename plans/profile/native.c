#include "plans/profile/native.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scheduler/support.h"

typedef ElfW(Phdr) segment_header;
typedef ElfW(Nhdr) note_header;

static void read_build_id(const char *notes, const segment_header *segment,
                          struct brg_native_place *place) {
  size_t alignment = brg_max(segment->p_align, 4);
  for (size_t at = 0; at + sizeof(note_header) <= segment->p_memsz;) {
    const note_header *note = (const note_header *)(const void *)(notes + at);
    size_t body = brg_round_up(at + sizeof *note + note->n_namesz, alignment);
    if (note->n_type == NT_GNU_BUILD_ID && strcmp((const char *)(note + 1), "GNU") == 0)
      for (size_t i = 0; i < note->n_descsz && 2 * i + 2 < sizeof place->build_id; i++)
        (void)snprintf(place->build_id + 2 * i, 3, "%02x", (unsigned char)notes[body + i]);
    at = brg_round_up(body + note->n_descsz, alignment);
  }
}

static int describe_if_inside(struct dl_phdr_info *module, size_t size, void *wanted) {
  (void)size;
  struct brg_native_place *place = wanted;
  const segment_header *first = module->dlpi_phdr, *end = first + module->dlpi_phnum;
  uintptr_t address = place->address - module->dlpi_addr;
  bool inside = false;
  for (const segment_header *segment = first; segment < end; segment++)
    inside |= segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz;
  if (!inside) return 0;
  place->address = address;
  if (!realpath(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", place->module))
    (void)snprintf(place->module, sizeof place->module, "%s", module->dlpi_name);
  for (const segment_header *segment = first; segment < end; segment++)
    if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
      read_build_id((const char *)(module->dlpi_addr + segment->p_vaddr), segment, place);
  return 1;
}

void brg_native_locate(const void *address, struct brg_native_place *place) {
  Dl_info symbol;
  place->function = dladdr(address, &symbol) && symbol.dli_sname ? symbol.dli_sname : "";
  place->address = (uintptr_t)address;
  place->build_id[0] = place->module[0] = 0;
  dl_iterate_phdr(describe_if_inside, place);
}
