#include "tools/profile/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>

struct module {
  Dwfl *session;
  Dwfl_Module *code; /* NULL if it cannot be trusted */
};

static void close_module(void *module) {
  dwfl_end(((struct module *)module)->session);
  g_free(module);
}

GHashTable *symbols_create(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_module);
}

static bool has_build_id(Dwfl_Module *code, const char *expected) {
  const unsigned char *bits;
  GElf_Addr address;
  int length = dwfl_module_build_id(code, &bits, &address);
  g_autoptr(GString) text = g_string_new("");
  for (int i = 0; i < length; i++) g_string_append_printf(text, "%02x", bits[i]);
  return g_str_equal(text->str, expected);
}

static struct module *open_module(struct profile *profile, const struct native_frame *native) {
  static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
  struct module *module = g_new0(struct module, 1);
  module->session = dwfl_begin(&callbacks);
  if (g_file_test(native->module, G_FILE_TEST_IS_REGULAR))
    module->code = dwfl_report_elf(module->session, "", native->module, -1, 0, true);
  dwfl_report_end(module->session, NULL, NULL);
  const char *trouble = !module->code                                   ? "cannot be read"
                        : !has_build_id(module->code, native->build_id) ? "has been rebuilt"
                                                                        : NULL;
  if (!trouble) return module;
  module->code = NULL;
  g_autofree char *name = g_path_get_basename(native->module);
  if (*native->module)
    g_ptr_array_add(profile->notes,
                    g_strdup_printf("%s %s, so some of its frames have no names.", name, trouble));
  return module;
}

/* Clang writes no index of addresses. */
static Dwarf_Die *unit_at(Dwfl_Module *code, uint64_t address, Dwarf_Addr *bias) {
  Dwarf_Die *unit = dwfl_module_addrdie(code, address, bias);
  if (unit && dwarf_haspc(unit, address - *bias) > 0) return unit;
  for (unit = NULL; (unit = dwfl_module_nextcu(code, unit, bias));)
    if (dwarf_haspc(unit, address - *bias) > 0) break;
  return unit;
}

struct position {
  const char *file;
  int line;
};

static void add_frame(struct profile *profile, GPtrArray *frames, const char *function,
                      struct position position) {
  g_autofree char *file = position.file ? g_path_get_basename(position.file) : g_strdup("");
  g_ptr_array_add(frames, (void *)profile_frame(profile, function ? function : "", file,
                                                (uint32_t)position.line));
}

static struct position where_inlined(Dwarf_Die *unit, Dwarf_Die *call) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0, line = 0;
  Dwarf_Files *files;
  dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file);
  dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
  bool listed = dwarf_getsrcfiles(unit, &files, NULL) == 0;
  return (struct position){listed ? dwarf_filesrc(files, file, NULL, NULL) : NULL, (int)line};
}

static bool add_from_debug_information(struct profile *profile, Dwfl_Module *code, uint64_t address,
                                       GPtrArray *frames) {
  Dwarf_Addr bias;
  Dwarf_Die *unit = unit_at(code, address, &bias), *innermost = NULL, *scopes = NULL;
  if (!unit || dwarf_getscopes(unit, address - bias, &innermost) <= 0) return false;
  Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias);
  struct position position = {dwarf_linesrc(line, NULL, NULL)};
  dwarf_lineno(line, &position.line);
  int count = dwarf_getscopes_die(innermost, &scopes);
  for (int i = 0, tag = 0; i < count && tag != DW_TAG_subprogram; i++) {
    tag = dwarf_tag(&scopes[i]);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
    add_frame(profile, frames, dwarf_diename(&scopes[i]), position);
    position = where_inlined(unit, &scopes[i]);
  }
  free(innermost);
  free(scopes);
  return frames->len > 0;
}

void symbols_resolve(GHashTable *modules, struct profile *profile,
                     const struct native_frame *native, GPtrArray *frames) {
  g_autofree char *key = g_strconcat(native->build_id, " ", native->module, NULL);
  struct module *module = g_hash_table_lookup(modules, key);
  if (!module) g_hash_table_insert(modules, g_strdup(key), module = open_module(profile, native));
  if (module->code && add_from_debug_information(profile, module->code, native->address, frames))
    return;
  const char *function = module->code ? dwfl_module_addrname(module->code, native->address) : NULL;
  g_autofree char *address = g_strdup_printf("0x%" PRIx64, native->address);
  if (!function) function = *native->function ? native->function : address;
  add_frame(profile, frames, function, (struct position){*native->module ? native->module : NULL});
}
