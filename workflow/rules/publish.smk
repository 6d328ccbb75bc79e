# `update` keeps Snakemake from deleting a file that the user may have edited.


rule aggregate:
    """Write the tables, from the saved scores."""
    input:
        facestress.last_jobs,
    output:
        report(update("results/results.csv"), category="Results"),
    log:
        "results/logs/aggregate.log",
    localrule: True
    run:
        facestress.publish("aggregate", log)


rule report:
    """Draw the figures, and write one page that holds everything."""
    input:
        facestress.tables,
    output:
        report(update("results/report.html"), category="Results"),
    log:
        "results/logs/report.log",
    localrule: True
    run:
        facestress.publish("report", log)
