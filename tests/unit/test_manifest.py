import csv
import io

from jobs.planning.batch.manifest import COLUMNS, file_names, manifest_csv


def test_file_names_are_readable_safe_and_distinct_on_any_disk():
    shots = [
        ("Fox", ""),
        ("fox.mp4", ""),
        ("../../etc/x", ""),
        (None, "A fox\nat dawn: 雪"),
        ("fox-1", ""),
        ("...", "?"),
    ]
    expected = ["Fox-1-1", "fox-2", "etc_x", "4-A fox at dawn_ 雪", "fox-1-5", "6-video"]
    assert file_names(shots) == [f"{stem}.mp4" for stem in expected]


def test_a_spreadsheet_takes_the_manifests_cells_as_text():
    prompts = ["=1+1", " +A1", "-2", "@SUM(A1)", "3/4", "TRUE", 'a "ball",\nred', "2 balls"]
    rows = [
        dict.fromkeys(COLUMNS) | {"prompt": prompt, "seed": 10 ** (3 * number)} for number, prompt in enumerate(prompts)
    ]
    read = list(csv.DictReader(io.StringIO(manifest_csv(rows).decode("utf-8-sig"))))
    assert [row["prompt"] for row in read] == [f"'{prompt}" for prompt in prompts[:6]] + prompts[6:]
    assert (read[3]["seed"], read[6]["seed"]) == ("1000000000", "'1000000000000000000")
