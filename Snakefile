from snakemake.utils import min_version

min_version("9.27")

from facestress.parallel import confine_libraries

confine_libraries()

from facestress.workflow.rules import Rules

facestress = Rules(workflow, config, checkpoints)


rule all:
    input:
        "results/results.csv",
        "results/report.html",
    localrule: True


include: "workflow/rules/inputs.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/publish.smk"


onstart:
    facestress.start()


onsuccess:
    facestress.finish(summarise=True)


onerror:
    facestress.finish_after_error()
