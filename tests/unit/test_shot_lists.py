"""Shot lists as a studio keeps them, prompts as people paste them, and the paths and folders beside them."""

import random
import unicodedata
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest

from jobs.cli.client.pasted_paths import find_file
from jobs.errors import InvalidRequest
from jobs.planning.request import parse_request
from jobs.sheets.folders import read_folder
from jobs.sheets.read import read_sheet
from tests.support.shot_lists import drawn_file
from tests.support.workbooks import WRITERS, Error, Hidden, Merged, Padded, ods, saved, xlsx


def read(text, filename="shots.csv", **options):
    return read_sheet(text if isinstance(text, bytes) else text.encode(), filename, **options)


def requests(sheet):
    assert sheet.problems == []
    return [parse_request(job).model_dump(exclude_defaults=True) for job in sheet.jobs]


def prompts(sheet):
    return [job["prompt"] for job in requests(sheet)]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_shot_list_gives_the_same_jobs_in_every_format_and_spelling(seed):
    rng = random.Random(seed)
    for _ in range(50):
        jobs, data, filename = drawn_file(rng)
        assert requests(read(data, filename)) == jobs, (filename, data)


@pytest.mark.parametrize("format_", WRITERS)
def test_a_workbooks_numbers_and_times_are_read_as_they_were_meant_or_named_as_ambiguous(format_):
    rows = [["Prompt", "Seed", "Duration"], ["a\nb", 42, time(0, 0, 8)], [1984, 7.0, time(0, 1, 30)]]
    assert requests(read(WRITERS[format_](rows), "upload")) == [
        {"prompt": "a\nb", "seed": 42, "seconds": 8},
        {"prompt": "1984", "seed": 7, "seconds": 90},
    ]
    bad = read(WRITERS[format_]([*rows, ["a", 1, time(0, 8)], ["a", 1.2345678901234e18, time(1, 30)]])).problems
    assert [(each.line, each.column) for each in bad] == [(4, "Duration"), (5, "Seed"), (5, "Duration")]
    assert ("Write 8 or 480" in bad[0].message, "rounded" in bad[1].message, "90 or 5400" in bad[2].message) == (
        True,
    ) * 3


def test_the_sheet_with_the_prompts_is_taken_and_the_others_are_named():
    sheet = read(xlsx([["Name", "Role"], ["fox", "lead"]], [["prompt", "seconds"], ["a", timedelta(seconds=2.5)]], []))
    assert (requests(sheet), sheet.warnings) == (
        [{"prompt": "a", "seconds": 2.5}],
        ["The jobs are those of the sheet 'Sheet1', and not of 'Sheet'."],
    )


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "prompt", 1
    return saved(book.save)


def archive(target):
    with zipfile.ZipFile(target, "w") as file:
        file.writestr("word/document.xml", "<a/>")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (far_corner, "too large"),
        (lambda: ods([["prompt" * 5000] * 9], numberrowsrepeated=1_000_000), "too large"),
        (lambda: ods([["prompt" * 5000]], numberrowsrepeated=2000), "too large"),
        (lambda: xlsx([["prompt"], ["a"]])[:-500], "damaged"),
        (lambda: saved(archive), "another kind of document"),
        (lambda: xlsx([["a", "b"]]), "no heading"),
    ],
)
def test_a_workbook_that_expands_too_far_or_is_none_is_refused(make, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read(make())


def test_a_shot_lists_headings_are_taken():
    sheet = read("Shot,Prompt,Duration (s)\nSH010,a,8s\nSH020,a,0:08\nSH030,a,00:00:08\n")
    assert requests(sheet) == [{"name": f"SH0{n}0", "prompt": "a", "seconds": 8} for n in (1, 2, 3)]
    assert sheet.warnings == []
    assert read('Start Still,Length (frames)\n"""a b.png""",81').jobs == [
        {"input_reference": '"a b.png"', "num_frames": "81"}
    ]


@pytest.mark.parametrize("format_", WRITERS)
def test_a_workbook_is_read_as_a_spreadsheet_shows_it(format_):
    rows = [["Shot", "Prompt", "Length"], [Padded(10), "a", Merged(2, rows=3)], Hidden([Padded(15), "cut", None])]
    sheet = read(WRITERS[format_]([*rows, [Padded(20), "b", None], [Padded(100), "c", None]]))
    assert [(job["name"], job.get("seconds")) for job in requests(sheet)] == [("0010", 2), ("0020", 2), ("0100", None)]
    assert sheet.warnings == ["These lines are hidden, and were left out: 3."]


@pytest.mark.parametrize("format_", WRITERS)
def test_a_cell_that_shows_an_error_is_refused(format_):
    found = read(
        WRITERS[format_]([["Prompt", "Length", "Notes"], ["a", Error(), Error()], [Error(), 1, None]])
    ).problems
    assert [(each.line, each.column, "#REF!" in each.message) for each in found] == [
        (2, "Length", True),
        (3, "Prompt", True),
    ]


def test_a_formula_without_a_result_is_refused():
    (problem,) = read(xlsx([["Prompt", "Length"], ["a", "=1+1"]])).problems
    assert (problem.line, problem.column, "no stored result" in problem.message) == (2, "Length", True)


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nprompt,seconds\na red ball,2\n```\n",
        "Here is your list:\n\n```\nprompt,seconds\na red ball,2\n```\nEnjoy, and good luck!",
        "| prompt | seconds |\n|---|--:|\n| a red ball | 2 |\n",
        "prompt,seconds\n,(s)\na red ball,2\nTotal,2\n",
    ],
)
def test_a_fence_a_rule_units_and_a_total_are_no_jobs(text):
    assert requests(read(text)) == [{"prompt": "a red ball", "seconds": 2}]


def test_lengths_that_look_like_frame_counts_get_a_warning():
    sheet = read("prompt,duration\na,121\nb,81\n")
    assert ([job["seconds"] for job in requests(sheet)], "look like frame counts" in sheet.warnings[0]) == (
        [121, 81],
        True,
    )
    assert read("prompt,duration\na,121\nb,5\n").warnings == []


@pytest.mark.parametrize("cells", ["８,,", ",４２,", ",,６４x６４"])
def test_full_width_digits_are_named(cells):
    with pytest.raises(InvalidRequest, match=r"full-width digits. Type it as '(8|42|64x64)'"):
        requests(read(f"prompt,seconds,seed,size\na,{cells}\n"))


@pytest.mark.parametrize(
    "lines",
    [
        ["a red ball, prompt, cheerful", "a blue ball"],
        ["a red ball, prompt, cheerful", "a blue ball, fast, sad"],
        ["a red ball", "a blue ball, video, 8k, resolution, model", "a green ball"],
        ["video, 8k, resolution, model", "a fox, snow, dawn, wide"],
        ["video,resolution,model"],
        ["a red ball", "prompt, video, 8k", "a blue ball"],
        ["prompt, video, 8k", "a fox, snow, dawn"],
        ["8k, video, resolution, model", "a red ball", "a fox, snow, dawn, wide"],
        ['{"scene": "a fox", "style": "noir"}', '{"scene": "a dog"}'],
        ['{"a" is for apple} says a sign', "a fox"],
        ['["quiet"] a fox', '"never closed', "shot, length"],
    ],
)
def test_a_text_is_never_refused_for_what_a_prompt_says(lines):
    assert prompts(read("\n".join(lines), "prompts.txt")) == lines


def test_a_comment_is_no_heading():
    assert prompts(read('# Prompts\n# Act one\n"Run!" she shouts', "prompts.txt")) == ['"Run!" she shouts']


@pytest.mark.parametrize(
    "text", ["prompt\tnotes\na\tb", "prompt, notes\na, b", "Client,prompt,Notes\nb,a,c", '{"prompt": "a"}', '["a"]']
)
def test_a_table_or_json_is_still_read_from_a_txt(text):
    assert prompts(read(text, "shots.txt")) == ["a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("prompt", ["a fox for €5 (best_quality:1.4),", "((masterpiece:1.2)) €5 <lora:x:1> über café"])
def test_a_prompt_that_is_full_of_signs_keeps_them(prompt, encoding):
    sheet = read(prompt.encode(encoding), "a.txt")
    assert (prompts(sheet), len(sheet.warnings)) == ([prompt], encoding == "cp1252")


def test_comments_are_skipped_with_a_note():
    sheet = read("# Act one\na red ball\n# a green ball\n\\#1 ball\n", "a.txt")
    assert (prompts(sheet), sheet.lines) == (["a red ball", "#1 ball"], [2, 4])
    assert sheet.warnings[0].startswith("Note: 2 lines that start with # were skipped.")


def test_wrapped_prompts_get_a_warning_that_names_the_flag():
    text = "A red ball rolls in,\nslowly.\n\nA blue ball drops\nand bounces.\n"
    (warning,) = read(text, "a.txt").warnings
    assert ("2 wrapped prompts" in warning, "--paragraphs" in warning) == (True, True)
    assert prompts(read(text, "a.txt", paragraphs=True)) == [
        "A red ball rolls in, slowly.",
        "A blue ball drops and bounces.",
    ]
    assert read("a red ball\na blue ball\n\na fox\n", "a.txt").warnings == []


def test_a_folder_keeps_its_order_and_every_caption(tmp_path):
    captions = {
        "shot.png": "shot.txt",
        "shot2.png": "shot2.TXT",
        "shot10.png": "shot10.png.txt",
        "shot11.jfif": "Shot11.txt",
    }
    for image, caption in captions.items():
        (tmp_path / image).touch()
        (tmp_path / caption).write_text(f"of {image}", "utf-16")
    (tmp_path / "shot3.txt").touch()
    sheet = read_folder([path.name for path in tmp_path.iterdir()], lambda name: (tmp_path / name).read_bytes())
    assert [(job["input_reference"], job["prompt"]) for job in sheet.jobs] == [
        (name, f"of {name}") for name in captions
    ]
    assert sheet.warnings[0].endswith(": shot3.txt.")


def test_a_path_is_found_as_people_paste_it(tmp_path):
    (tmp_path / "Stills").mkdir()
    (path := tmp_path / "Stills" / unicodedata.normalize("NFD", "Café 1.png")).touch()
    plain = "Stills/Café 1.png"
    quoted = [f'"{plain}"', f"'{plain}'", f"“{plain}”", f'"{tmp_path}/{plain}"', path.as_uri()]
    for text in (plain, *quoted, "stills/CAFÉ 1.PNG", ".\\stills\\café 1.png", "Stills/Café\\ 1.png"):
        assert find_file(tmp_path, text).samefile(path), text
    with pytest.raises(InvalidRequest, match="There is no file"):
        find_file(tmp_path, "Stills/Cafe 1.png")


def test_a_path_that_may_mean_two_files_is_refused(tmp_path):
    for name in ("fox.png", "Fox.png"):
        (tmp_path / name).touch()
    if len(list(tmp_path.iterdir())) == 1:
        pytest.skip("This disk ignores letter case.")
    assert find_file(tmp_path, "Fox.png").name == "Fox.png"
    with pytest.raises(InvalidRequest, match="may mean"):
        find_file(tmp_path, "FOX.png")
