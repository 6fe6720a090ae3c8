"""Downloads models, after checking that this machine can run them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jobs.catalog.entries import Catalog, Model, find_model
from jobs.catalog.reading import load_catalog
from jobs.cli.display.output import say
from jobs.errors import ModelUnavailable
from jobs.gpu.machine import inspect_machine
from jobs.gpu.preflight import as_run_on, problems
from jobs.gpu.speed.choice import split_problem
from jobs.gpu.weights import sources
from jobs.settings import Settings


def download_models(settings: Settings, model_ids: Sequence[str], *, checked: bool = True) -> list[Path]:
    """Leaves out a model that this machine could not run, and raises if that leaves none. Returns the folders."""
    catalog, folders, refusals = load_catalog(settings.models), [], []
    for model in [find_model(catalog, model_id) for model_id in dict.fromkeys(model_ids)]:
        _check_split(settings, model)
        found = [problem for each in model.with_successor for problem in _problems_of(settings, each, catalog)]
        # Once the weights are there, a worker may as well try, because jobs may be smaller than the entry's size.
        if found and checked and not all(map(sources.sizes_if_downloaded, model.with_successor)):
            refusals.append(f"{model.id} was not downloaded. {' '.join(dict.fromkeys(found))}")
            continue
        for problem in dict.fromkeys(found):
            say(problem, style="yellow")
        if model.successor:
            _check_disk_for_both(model)
        folders.append(_download(model))
        if model.successor:
            _download(model.successor)
        # Only now is it known how many heads the model has.
        _check_split(settings, model)
    if refusals and not folders:
        raise ModelUnavailable(f"{' '.join(refusals)} To download it all the same, run `longtake pull MODEL --anyway`.")
    for refusal in refusals:
        say(refusal, style="red")
    return folders


def _problems_of(settings: Settings, model: Model, catalog: Catalog) -> list[str]:
    try:
        machine = inspect_machine(settings.device)
    except ModelUnavailable as error:
        return [str(error)]
    return problems(machine, model, catalog, sources.sizes_if_downloaded(as_run_on(machine, model)))


def _check_split(settings: Settings, entry: Model) -> None:
    for model in entry.with_successor if settings.gpus > 1 else ():
        if problem := split_problem(
            model, inspect_machine(settings.device), settings.gpus, sources.attention_heads(model)
        ):
            raise ModelUnavailable(problem)


def _check_disk_for_both(model: Model) -> None:
    needed = {}
    # If the hub cannot be asked, the download says so, or finds the weights in the cache.
    with suppress(Exception):
        needed = {each.source: sources.bytes_to_fetch(each) for each in model.with_successor}
    sources.check_disk(model, sum(needed.values()))


def _download(model: Model) -> Path:
    if isinstance(model.source, str):
        size = f", about {model.download_gb:g} GB the first time" if model.download_gb else ""
        say(f"The licence of {model.id}: {model.licence or 'the catalog names none, so see its page.'}")
        say(f"Fetching {model.id} from {model.source}{size}.")
    return sources.download(model)
