"""What a cluster is asked for."""

import contextlib
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from support import encoded

from facestress.config.study import read_study
from facestress.engine.jobs import pack
from facestress.plan.plan import make_plan
from facestress.plan.stages import OPEN_FILES


def jobs_of(study):
    config = study.save()
    with contextlib.chdir(study.folder):
        jobs = {}
        for job in pack(make_plan(read_study(config)).tasks):
            jobs.setdefault(job.tasks[0].stage.name, []).append(job)
        return jobs


def tasks_of(study):
    return [task for jobs in jobs_of(study).values() for job in jobs for task in job.tasks]


def test_large_photos_ask_for_more_time_memory_and_threads(study):
    study.config["datasets"]["faces"]["align"] = "centre"
    study.config["manipulations"] = {"noise": {"sigma": 5, "stage": "photo"}}
    small = jobs_of(study)
    large_photo = encoded(np.zeros((1000, 1500, 3), np.uint8), "BMP")
    for file in (study.folder / "photos").glob("*/*"):
        file.write_bytes(large_photo)
    large = jobs_of(study)
    shutil.make_archive(study.folder / "photos", "tar", study.folder / "photos")
    study.config["datasets"]["faces"]["source"] = "photos.tar"
    packed = jobs_of(study)
    for stage in ("ingest", "align", "manipulate"):
        (before,), (after,) = small[stage], large[stage]
        assert after.threads > before.threads
        assert after.minutes(1) > before.minutes(1)
        assert after.memory_mb(1) > before.memory_mb(1) + 400
        assert packed[stage][0].seconds == after.seconds
    assert large["extract"][0].seconds == small["extract"][0].seconds


def test_many_small_cells_share_few_jobs(study):
    study.config["manipulations"] = {"noise": {"sigma": list(range(1, 61))}}
    sizes = {stage: [len(job.tasks) for job in jobs] for stage, jobs in jobs_of(study).items()}
    assert sizes["manipulate"] == [OPEN_FILES, OPEN_FILES, 60 - 2 * OPEN_FILES]
    assert (sizes["extract"], sizes["classify"]) == ([61], [61, 61])  # a job for each model


@pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="needs scripts/local-slurm.sh")
def test_slurm_gives_the_results_of_a_local_run_and_a_gpu_to_the_network_alone(study):
    study.config["manipulations"] = ["occlusion", "radial", "blur"]
    study.config["algorithms"]["dlib_resnet"] = None
    study.config["gpu"] = True
    study.run("--slurm", "--cores", "2", "--seconds-between-status-checks", "1")
    jobs = re.findall(r"has been submitted with SLURM jobid (\d+)", study.output)
    assert len(jobs) == 9  # for 39 cells
    records = [subprocess.check_output(["scontrol", "show", "job", job], text=True) for job in jobs]
    (with_gpu,) = (record for record in records if "TresPerJob=gres" in record)
    assert "rule_extract" in with_gpu
    assert study.table() == study.fresh().table()


def test_a_gpu_is_wanted_by_the_work_that_can_use_one(study):
    def wanting():
        tasks = [task for task in tasks_of(study) if task.cost.gpu]
        return {f"{task.artifact.stage} {task.artifact.name.split('-')[0]}" for task in tasks}

    study.config["algorithms"] = ["pca", "sface", "dlib_resnet"]
    study.config["datasets"]["faces"] |= {"align": "landmarks", "detector": "hog"}
    assert wanting() == {"extract dlib_resnet"}
    study.config["datasets"]["faces"]["detector"] = "cnn"
    assert wanting() == {"extract dlib_resnet", "align study"}


def test_another_precision_is_another_artifact(study):
    def digests(precision):
        study.config["algorithms"] = {"vgg16_imagenet": precision}
        study.config["manipulations"] = {"dfi": {"edit": "control"} | precision}
        artifacts = [task.artifact for task in tasks_of(study)]
        return {each.digest for each in artifacts if each.stage.startswith(("dfi", "extract"))}

    (study.folder / "attributes.csv").write_text("image,Male\ns1/1.pgm,1\n")
    study.config["datasets"]["faces"]["attributes"] = "attributes.csv"
    assert digests({}) == digests({"precision": "float32"})
    assert digests({}).isdisjoint(digests({"precision": "bfloat16"}))
