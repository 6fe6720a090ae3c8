"""Files of jobs as people save them."""

import json

import pytest

from jobs.catalog.reading import load_catalog
from jobs.errors import InvalidBatch, InvalidRequest
from jobs.planning.batch.expansion import Expansion, warnings_of
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.rows import Planner
from jobs.planning.request import parse_as, parse_request
from jobs.settings import Settings
from jobs.sheets.read import read_sheet

CATALOG = load_catalog()
JOBS = [
    {"prompt": 'A café, "Le Chat"\nat night; rain', "seconds": 2.5, "seed": 42, "size": "128x64"},
    {"prompt": "A fox", "seconds": 1, "name": "fox"},
]
CLEAN = 'prompt,seconds,seed,size,name\n"A café, ""Le Chat""\nat night; rain",2.5,42,128x64,\nA fox,1,,,fox\n'
QUOTED = '"A café, ""Le Chat""\nat night; rain"'


def planned(data, filename="jobs.csv", settings=None, **overrides):
    sheet = read_sheet(data if isinstance(data, bytes) else data.encode(), filename)
    if not sheet.jobs:
        raise InvalidBatch(sheet.problems)
    batch = parse_as(BatchRequest, sheet.as_batch(overrides))
    return Expansion(batch, Planner(CATALOG, settings or Settings(), "demo", None)).run(sheet.problems)


def essentials(jobs):
    return [(job.name, job.given_seed, job.plan.prompts, job.plan.num_frames, job.plan.width) for job in jobs]


def problems(data, filename="jobs.csv"):
    with pytest.raises(InvalidBatch) as refusal:
        planned(data, filename)
    return refusal.value.problems


SAME = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.replace("128x64", "128×64").encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": f"sep=;\nprompt;seconds;seed;size;name\n{QUOTED};2,5;42,0;128x64;\nA fox;1;;;fox",
    "tabs": f"prompt\tseconds\tseed\tsize\tname\n{QUOTED}\t2.5\t42\t128x64\t\nA fox\t1\t\t\tfox\n",
    "headings": CLEAN.replace("prompt,seconds,seed,size,name", " Prompt , DURATION,Seed:,Size ,Name"),
    "a title": "Prompts,,,,\nFor Tuesday's \"big run\n,,,,\n" + CLEAN,
    "empty rows and columns": "\n" + CLEAN.replace("name\n", "name,,\n\n,,,,\n") + ",,,,\n" * 5,
    "as a spreadsheet shows numbers": CLEAN.replace("2.5,42,128x64", '"2,5",42.0, 128 × 64 '),
    "a line break in a heading": CLEAN.replace("name\n", 'name,"Notes\n(ours)"\n'),
    "a delimiter at the end of each row": CLEAN.replace("128x64,", "128x64,,").replace(",fox", ",fox,"),
    "the headings again": CLEAN.replace("A fox", "prompt,seconds,seed,size,name\nA fox"),
}


@pytest.mark.parametrize("filename", ["jobs.csv", "Jobs.TXT", "upload"])
@pytest.mark.parametrize("name", SAME)
def test_a_table_gives_the_same_jobs_however_it_was_saved(name, filename):
    assert essentials(planned(SAME[name], filename)) == essentials(planned(json.dumps(JOBS), "jobs.json"))


@pytest.mark.parametrize(
    "text",
    [json.dumps(JOBS, indent=2), "\n\n".join(map(json.dumps, JOBS)), json.dumps({"jobs": JOBS}, indent=1)],
    ids=["list", "lines", "batch"],
)
def test_json_gives_the_same_jobs_and_knows_their_lines(text):
    assert essentials(planned(text, "upload")) == essentials(planned(CLEAN))
    (problem,) = problems(text.replace('"seconds": 1,', '"seconds": -1,'), "upload")
    assert (problem.line, problem.column) == (text.count("\n", 0, text.rindex("{")) + 1, "seconds")


def test_text_is_a_prompt_a_line_whatever_it_holds():
    lines = ['a ball, red, on a "black" ground', "video, name", "[slow] a fox; rain", "no. # 3"]
    assert [job.plan.prompts[0][1] for job in planned("\r\n\r\n".join(lines), "prompts.txt")] == lines
    assert planned("prompt\na ball, red\n")[0].plan.prompts[0][1] == "a ball, red"


def test_an_extra_column_is_reported_and_kept_and_a_near_miss_is_an_error():
    text = "prompt,Client,metadata.mode\na ball,Acme,draft\n"
    assert json.loads(planned(text)[0].metadata) == {"Client": "Acme", "mode": "draft"}
    assert ["'Client'" in warning for warning in read_sheet(text.encode(), "a.csv").warnings] == [True]
    found = problems("prompt,sead,Negative promt,seconds (min),seed,Seed\na ball,1,,2,3,\n")
    assert [problem.column for problem in found] == ["sead", "Negative promt", "seconds (min)", "Seed"]
    assert "Did you mean `seed`" in found[0].message


def test_columns_for_keyframes_loras_and_sound_become_fields():
    text = "Prompt;Keyframes;LoRAs;End image;Boundary ratio\na;1,5=a.png|3 = b.png;ink:0,5|film;c.png;0,9\n"
    (job,) = read_sheet(text.encode(), "a.csv").jobs
    request = parse_request(job)
    assert [(keyframe.at, keyframe.image) for keyframe in request.keyframes] == [(1.5, "a.png"), (3, "b.png")]
    assert [(lora.name, lora.scale) for lora in request.loras] == [("ink", 0.5), ("film", None)]
    assert (request.end_image, request.boundary_ratio) == ("c.png", 0.9)
    assert "SECONDS=FILE" in problems("prompt,keyframes\na ball,a.png\n")[0].message


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [("Length", 1, "2o"), ("max_gpu_seconds", 60, -1), ("Takes", 2, "the first"), ("Continues", "", "yes")],
)
def test_one_bad_cell_is_an_error_that_names_the_way_to_keep_notes(heading, good, bad):
    (problem,) = problems(f"prompt,{heading}\na,{good}\nb,{bad}\nc,{good}\n")
    assert (problem.line, problem.column, f"`metadata.{heading}`" in problem.message) == (3, heading, True)


@pytest.mark.parametrize("heading", ["end_imgae", "Lenght", "Start stil", "max_gpu_secnds", "Keyframs"])
def test_a_misspelling_of_any_heading_is_an_error(heading):
    assert "Did you mean" in problems(f"prompt,{heading}\na,1\n")[0].message


def test_the_usual_columns_of_a_shot_list_are_notes():
    usual = "Take,Props,Speed,Size,Shot Type,Shot size,Start time,Sound,Audio,Set,Frame,Reference,Continuity,Lens"
    (job,) = planned(f"prompt,{usual}\na{',CU' * len(usual.split(','))}\n")
    assert list(json.loads(job.metadata)) == usual.split(",")
    for sizes in (("CU", "128x64"), ("HD", "4K")):
        assert problems("prompt,Size\na,{}\nb,{}\n".format(*sizes))[0].column == "Size"


def test_headings_of_scenes_are_no_shots():
    text = "Shot,Prompt\nSCENE 1 - HALL,\n1A,a\nInt. yard - day,\n,SCENE 3\n3A,b\n,Scene 4 opens on a fox\n"
    assert [job.plan.prompts[0][1] for job in planned(text)] == ["a", "b", "Scene 4 opens on a fox"]
    assert read_sheet(text.encode(), "a.csv").warnings[0].endswith("were skipped: 2, 4, 5.")


@pytest.mark.parametrize(
    ("prompt", "encoding"),
    [
        ("Лиса бежит по снегу в лесу", "cp1251"),
        ("雪の中を走るキツネ、夜明け", "cp932"),
        ("一只狐狸在雪地里奔跑，黎明", "gbk"),
    ],
)
def test_russian_japanese_and_chinese_sheets_are_read(prompt, encoding):
    assert planned(f"prompt,seed\n{prompt},1\n".encode(encoding))[0].plan.prompts[0][1] == prompt


def test_rows_that_would_render_the_same_video_get_a_warning():
    text = "name,prompt,seed\none,a,1\ntwo,a,2\nthree,a,1\nfour,a,\nfive,a,\n"
    batch = parse_as(BatchRequest, read_sheet(text.encode(), "a.csv").as_batch({}))
    (warning,) = warnings_of(batch, planned(text))
    assert warning.endswith(": line 4 is like line 2.")


def test_every_bad_row_is_listed_with_its_line_and_column():
    rows = [
        '"two\nlines",1,1',
        "a ball,1,1.23457E+18",
        "a ball,-2,",
        ",1,",
        "a ball, red,1,2",
        "a ball,1,1.000",
        "fine",
    ]
    found = problems("\n".join(["Prompt,Seconds,Seed", *rows, '"never closed,1,1', "a ball,1,1"]))
    expected = [(4, "Seed"), (5, "Seconds"), (6, "Prompt"), (7, None), (8, "Seed"), (10, None)]
    assert [(problem.line, problem.column) for problem in found] == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no jobs"),
        (b"prompt,seed\n,\n", "no jobs"),
        (b"PK\x03\x04", "workbook"),
        (b"a ball,1\na fox,2\n", "no heading"),
        (b"\x89PNG\0\0\0\0", "not text|not plain text"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(InvalidRequest, match=cause):
        planned(data)


def test_defaults_fill_in_and_sweeps_multiply_in_the_rows_order():
    text = "prompt,num_frames,name,note\na,3,first,x\nb,,,\n"
    jobs = planned(text, defaults={"seconds": 1, "metadata": {"by": "us"}}, sweep={"seed": [1, 2], "size": ["32x32"]})
    assert [(job.plan.prompts[0][1], job.given_seed, job.plan.num_frames) for job in jobs] == [
        ("a", 1, 3),
        ("a", 2, 3),
        ("b", 1, 16),
        ("b", 2, 16),
    ]
    assert (jobs[1].name, json.loads(jobs[1].metadata)) == ("first seed=2 size=32x32", {"by": "us", "note": "x"})


@pytest.mark.parametrize(
    "overrides",
    [
        {"sweep": {field: list(range(1000)) for field in ("seed", "width", "height", "fps")}},
        {"sweep": {"seed": list(range(9000))}, "defaults": {"negative_prompt": "x" * 19_000}},
    ],
    ids=["jobs", "bytes"],
)
def test_a_batch_past_the_limit_is_refused_before_it_is_expanded(overrides):
    with pytest.raises(InvalidRequest) as refusal:
        planned(CLEAN, **overrides)
    assert refusal.value.code == "batch_too_large"


@pytest.mark.parametrize("text", ["Prompts\n\nPrompt\na cat", "Prompts,,\nPrompt,Notes,Owner\na cat,,"])
def test_a_title_that_names_a_field_is_still_a_title(text):
    assert [job.plan.prompts[0][1] for job in planned(text)] == ["a cat"]


@pytest.mark.parametrize(
    ("text", "filename", "cause"),
    [
        ("Prompts\nPromt,Seed\na cat,4", "a.csv", "Did you mean `prompt`"),
        ("Promt\tSeed\na cat\t4", "a.txt", "Did you mean `prompt`"),
        ("prompt,seconds,notes\na cat,2,5,\na dog,2,", "a.csv", "more cells than headings"),
        ('{"prompt": "a cat", "seed": NaN}', "a.jsonl", "`seed` must be"),
    ],
)
def test_what_could_be_misread_is_refused(text, filename, cause):
    assert cause in problems(text, filename)[0].message


def test_flags_do_not_hide_a_files_malformed_sweep():
    with pytest.raises(InvalidRequest, match="`sweep` must be"):
        planned('{"jobs": ["a"], "sweep": [{"seed": [1, 2]}]}', "a.json", sweep={})
