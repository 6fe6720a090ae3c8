"""Draws shot lists, and writes them in every format and spelling that we take."""

import csv
import io
import json
from datetime import time

from tests.support.workbooks import WRITERS

WESTERN = ["a", "fox", "café", "Straße", '"Le Chat"', "rain;", "night,", "8k", "video", "model", "l'été", "1,5", "50%"]
OTHER = ["雪の狐", "лиса", "🦊", "ثعلب", "“quoted”", "—"]
HEADINGS = {
    "prompt": ["prompt", "Prompt", " PROMPT ", "Prompt:", "Prompts", "Prompt*"],
    "name": ["name", "Name", "Shot", "Shot #", "Shot No."],
    "seconds": ["seconds", "Duration", "Length", "Duration (s)", "Length [sec]", "Length (in seconds)"],
    "seed": ["seed", "Seed"],
    "input_reference": ["image", "Start Still", "Start image", "inputReference"],
    "end_image": ["end_image", "End Still"],
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
FORMATS = ["csv", "tsv", "txt", "json", "jsonl", *WRITERS]


def draw_jobs(rng, words):
    fields = ["prompt", *rng.sample(list(HEADINGS)[1:], rng.randint(1, 5))]
    rng.shuffle(fields)

    def job(number):
        prompt = rng.choice([" ", " ", "\n"]).join(" ".join(["the", *rng.choices(words, k=4)]) for _ in range(2))
        values = {"prompt": prompt, "name": f"SH{number}0", "seconds": rng.choice([2, 8, 30, 90, 2.5])}
        values |= {"seed": rng.randrange(10**9), "input_reference": f"stills/é {number}.png", "end_image": "b.jpg"}
        return {field: values[field] for field in fields if field == "prompt" or rng.random() < 0.8}

    return fields, [job(number) for number in range(rng.randint(1, 6))]


def drawn_file(rng):
    """Returns the jobs, with the bytes and the name of a file that holds them."""
    format_, encoding = rng.choice(FORMATS), rng.choice(ENCODINGS)
    fields, jobs = draw_jobs(rng, WESTERN + OTHER * (encoding != "cp1252"))
    if format_ in ("json", "jsonl"):
        lines = [json.dumps(job, ensure_ascii=rng.random() < 0.5) for job in jobs]
        text = "\n".join(lines) if format_ == "jsonl" else f"[{','.join(lines)}]"
        return jobs, text.encode(encoding), f"shots.{format_}"
    delimiter = rng.choice(",;") if format_ == "csv" else "\t"
    rows = [[rng.choice(HEADINGS[field]) for field in fields]]
    rows += [[_spelt(rng, field, job.get(field), format_ in WRITERS) for field in fields] for job in jobs]
    rows = rng.choice([[], [["Shots for Tuesday"], []]]) + rows + [[None] * len(fields)] * rng.randrange(3)
    if format_ in WRITERS:
        return jobs, WRITERS[format_](rows), f"shots.{format_}"
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=rng.choice(["\n", "\r\n"])).writerows(rows)
    return jobs, text.getvalue().encode(encoding), f"shots.{format_}"


def _spelt(rng, field, value, typed):
    if value is None or field not in ("seconds", "seed"):
        return value
    if field == "seed":
        return rng.choice([value, float(value), str(value)])
    if value % 1:
        return rng.choice([value, "2,5", "2.5 s", "0:02.5"])
    minutes, seconds = divmod(value, 60)
    spellings = [value, f"{value}s", f"{value} sec", f"{minutes}:{seconds:02}", f"00:{minutes:02}:{seconds:02}"]
    return rng.choice([*spellings, f"{minutes} min {seconds} s", *[time(0, minutes, seconds)] * 3 * typed])
