brigade_add_layer(brigade_probes probe.c)
