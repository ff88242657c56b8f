brigade_add_script(dev)
