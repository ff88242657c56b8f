brigade_add_script(bench)
brigade_add_script(dev)
brigade_add_script(options)
