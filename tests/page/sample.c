/* Writes sample.js as a page, to the path in its argument. */
#include "tools/page/page.h"

extern const struct page_file sample_scripts[];

int main(int argc, char **argv) {
  json_auto_t *data = json_pack("{ss}", "name", "</script><!--<script>");
  return argc != 2 || !page_write(argv[1], "</title>\xff", sample_scripts, data, NULL);
}
