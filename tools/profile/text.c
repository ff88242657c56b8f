#include "tools/profile/text.h"

#include <inttypes.h>

#include "tools/common/text.h"

enum { AMOUNT_COLUMNS = 13, SHARE_COLUMNS = 5 };

static struct quantity format_amount(uint64_t amount, enum measure measure) {
  return measure == OBJECTS ? format_count(amount) : format_bytes(amount);
}

void profile_print_totals(const struct profile *profile, FILE *out) {
  uint64_t interval = profile_number(profile, "interval");
  g_autofree char *mode = g_strconcat("a sample for each ", format_bytes(interval).text, NULL);
  g_autofree char *title = g_strdup_printf(
      "%s, on %s; %s; %s", profile_text(profile, "program"), profile_text(profile, "occasion"),
      profile_text(profile, "plan"), interval > 1 ? mode : "exact");
  print_text(out, title);
  fputs("\n\n", out);
  for (enum measure i = profile_main_measure(profile); i < MEASURES; i++)
    fprintf(out, "%*s  %s\n", AMOUNT_COLUMNS, format_amount(profile->sites.totals[i], i).text,
            measures[i].title);
}

static void print_amount(FILE *out, uint64_t amount, const struct sites *sites,
                         enum measure measure) {
  fprintf(out, "%*s %*s  ", AMOUNT_COLUMNS, format_amount(amount, measure).text, SHARE_COLUMNS,
          format_percent((double)amount / (double)sites->totals[measure]).text);
}

static void print_stack(FILE *out, const struct site *site) {
  size_t depth;
  const struct frame *const *stack = site_stack(site, &depth);
  for (size_t i = 0; i < depth; i++) {
    if (i > 0) fprintf(out, "%*s  from ", AMOUNT_COLUMNS + SHARE_COLUMNS + 3, "");
    print_text(out, stack[i]->label);
    fputc('\n', out);
  }
}

void profile_print_top(const struct profile *profile, enum measure measure, unsigned count,
                       unsigned depth, FILE *out) {
  struct sites groups = sites_create();
  for (size_t i = 0; i < profile->sites.all->len; i++) {
    const struct site *site = profile->sites.all->pdata[i];
    size_t whole;
    const struct frame *const *stack = site_stack(site, &whole);
    if (site->amounts[measure]) sites_add(&groups, stack, MIN(whole, depth), site->amounts);
  }
  sites_sort(&groups, measure);
  fprintf(out, "\n%s%s\n", measures[measure].title, groups.all->len ? "" : ": nothing");
  uint64_t rest = groups.totals[measure];
  for (size_t i = 0; i < MIN(groups.all->len, count); i++) {
    const struct site *group = groups.all->pdata[i];
    print_amount(out, group->amounts[measure], &groups, measure);
    print_stack(out, group);
    rest -= MIN(rest, group->amounts[measure]);
  }
  if (groups.all->len > count) {
    print_amount(out, rest, &groups, measure);
    fprintf(out, "%s more\n", format_count(groups.all->len - count).text);
  }
  sites_destroy(&groups);
}

void profile_print_folded(struct profile *profile, enum measure measure, FILE *out) {
  sites_sort(&profile->sites, measure);
  for (size_t i = 0; i < profile->sites.all->len; i++) {
    const struct site *site = profile->sites.all->pdata[i];
    if (!site->amounts[measure]) break;
    size_t depth;
    const struct frame *const *stack = site_stack(site, &depth);
    while (depth-- > 0) {
      g_autofree char *label = g_strdelimit(g_strdup(stack[depth]->label), ";", ',');
      print_text(out, label);
      fputc(depth ? ';' : ' ', out);
    }
    fprintf(out, "%" PRIu64 "\n", site->amounts[measure]);
  }
}
