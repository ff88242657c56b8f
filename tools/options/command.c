/* `brigade options`: prints the library's table of options. */
#include "tools/command.h"

#include <argp.h>
#include <brigade/heap.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/files.h"

static void print_table(void) {
  const struct brg_option_info *option = NULL, heading = {"option", "values", "default"};
  int name_width = (int)strlen(heading.name), default_width = (int)strlen(heading.initial);
  for (size_t i = 0; (option = brg_option_at(i)); i++) {
    name_width = MAX(name_width, (int)strlen(option->name));
    default_width = MAX(default_width, (int)strlen(option->initial));
  }
  printf("%-*s  %-*s  %s\n", name_width, heading.name, default_width, heading.initial,
         heading.values);
  for (size_t i = 0; (option = brg_option_at(i)); i++) {
    printf("%-*s  %-*s  %s\n", name_width, option->name, default_width, option->initial,
           option->values);
    printf("%*s  %s\n", name_width, "", option->summary);
  }
  puts("\nExample: BRIGADE_OPTIONS=\"plan=semispace,heap-max=1G,workers=4\"");
}

static void print_markdown_cell(const char *text, const char *quote) {
  g_autoptr(GString) cell = g_string_new(text);
  g_string_replace(cell, "|", "\\|", 0);
  if (!*text) quote = "";
  printf(" %s%s%s |", quote, cell->str, quote);
}

static void print_markdown(void) {
  puts("| Option | Values | Default | Meaning |\n|---|---|---|---|");
  const struct brg_option_info *option = NULL;
  for (size_t i = 0; (option = brg_option_at(i)); i++) {
    putchar('|');
    print_markdown_cell(option->name, "`");
    print_markdown_cell(option->values, "");
    print_markdown_cell(option->initial, "`");
    print_markdown_cell(option->summary, "");
    putchar('\n');
  }
}

static void print_as_json(void) {
  json_auto_t *options = json_array();
  const struct brg_option_info *option = NULL;
  for (size_t i = 0; (option = brg_option_at(i)); i++) {
    json_array_append_new(options,
                          json_pack("{ss ss ss ss}", "name", option->name, "values", option->values,
                                    "default", option->initial, "summary", option->summary));
  }
  print_json(options, JSON_INDENT(2));
}

enum { JSON = 256, MARKDOWN };

static error_t parse(int key, char *argument, struct argp_state *state) {
  void (**print)(void) = state->input;
  switch (key) {
    case JSON: *print = print_as_json; break;
    case MARKDOWN: *print = print_markdown; break;
    case ARGP_KEY_ARG: argp_error(state, "unexpected argument '%s'", argument); break;
    default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

int options_command(int argc, char **argv) {
  static const struct argp_option flags[] = {
      {"json", JSON, NULL, 0, "Print JSON"},
      {"markdown", MARKDOWN, NULL, 0, "Print a Markdown table"},
      {0},
  };
  static const struct argp parser = {
      flags, parse, NULL, "Lists the options that BRIGADE_OPTIONS and brg_heap_create accept."};
  void (*print)(void) = print_table;
  argp_parse(&parser, argc, argv, 0, NULL, &print);
  print();
  return 0;
}
