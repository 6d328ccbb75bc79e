# This runs only if the config names a file that another rule makes, such as a trained model.
# The study is planned afterwards, since digests follow the content of such files.


checkpoint await_inputs:
    input:
        facestress.upstream_files,
    output:
        touch("results/.published/inputs-ready"),
    localrule: True
