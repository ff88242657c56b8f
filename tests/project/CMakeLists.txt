brigade_add_script(layers)
