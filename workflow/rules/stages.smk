# A job builds a batch of artifacts, and its output is one of them. A path ends in the digest of
# its recipe, so a file that exists is current. docs/architecture.md explains both.

INGEST = "results/artifacts/{dataset}/ingest/{photos}-{digest}.h5"
ALIGN = "results/artifacts/{dataset}/{stage}/{photos}-{digest}.h5"
MANIPULATE = "results/artifacts/{dataset}/{stage}/{condition}-{digest}.h5"
EXTRACT = "results/artifacts/{dataset}/extract/{model}-{condition}-{digest}.h5"
CLASSIFY = "results/artifacts/{dataset}/{stage}/{model}-{cell}-{digest}.h5"


rule ingest:
    """Choose the photos that take part, and say why the others do not."""
    input:
        facestress.earlier_jobs(INGEST),
    output:
        INGEST,
    log:
        facestress.log_of(INGEST),
    wildcard_constraints:
        **facestress.constraints(),
    threads: facestress.threads(INGEST)
    resources:
        **facestress.resources(INGEST),
    run:
        facestress.build(output, threads, log)


rule align:
    """Find each face and its landmarks, and bring it to a standard place."""
    input:
        facestress.earlier_jobs(ALIGN),
    output:
        ALIGN,
    log:
        facestress.log_of(ALIGN),
    wildcard_constraints:
        **facestress.constraints(stage="align|landmarks"),
    threads: facestress.threads(ALIGN)
    resources:
        **facestress.resources(ALIGN),
    run:
        facestress.build(output, threads, log)


rule manipulate:
    """Degrade the faces. A manipulation with stages of its own names them like dfi_edit."""
    input:
        facestress.earlier_jobs(MANIPULATE),
    output:
        MANIPULATE,
    log:
        facestress.log_of(MANIPULATE),
    wildcard_constraints:
        **facestress.constraints(stage=r"manipulate|[a-z]+_[a-z]+"),
    threads: facestress.threads(MANIPULATE)
    resources:
        **facestress.resources(MANIPULATE),
    run:
        facestress.build(output, threads, log)


rule extract:
    """Describe each face by a vector of features."""
    input:
        facestress.earlier_jobs(EXTRACT),
    output:
        EXTRACT,
    log:
        facestress.log_of(EXTRACT),
    wildcard_constraints:
        **facestress.constraints(model="[^/-]+"),
    threads: facestress.threads(EXTRACT)
    resources:
        **facestress.resources(EXTRACT),
    run:
        facestress.build(output, threads, log)


rule classify:
    """Score the probes. The model is named by its extractor and its classifier."""
    input:
        facestress.earlier_jobs(CLASSIFY),
    output:
        CLASSIFY,
    log:
        facestress.log_of(CLASSIFY),
    wildcard_constraints:
        **facestress.constraints(stage="classify|fuse|verify", model="[^/-]+-[^/-]+"),
    threads: facestress.threads(CLASSIFY)
    resources:
        **facestress.resources(CLASSIFY),
    run:
        facestress.build(output, threads, log)
