brigade_add_script(examples)
brigade_add_script(package)
