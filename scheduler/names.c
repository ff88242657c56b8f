#include "scheduler/names.h"

#include <string.h>

/* The text is ASCII, and what it means must not depend on the VM's locale. */
static int folded(char letter) {
  return letter == '_' ? '-' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool brg_same_name(const char *typed, const char *name) {
  for (; *name; typed++, name++)
    if (folded(*typed) != folded(*name)) return false;
  return *typed == '\0';
}

char *brg_trim(char *text) {
  static const char spaces[] = " \t\r";
  text += strspn(text, spaces);
  size_t length = strlen(text);
  while (length > 0 && strchr(spaces, text[length - 1])) text[--length] = '\0';
  return text;
}
