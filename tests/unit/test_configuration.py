import os
from unittest import mock

import pytest

from jobs.catalog.reading import load_catalog
from jobs.errors import ConfigurationError
from jobs.settings import export_env_file, load_settings


def catalog_from(tmp_path, text, encoding="utf-8"):
    (tmp_path / "models.toml").write_text(text, encoding=encoding)
    return load_catalog(tmp_path / "models.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_entry_adds_to_its_base(tmp_path, encoding):
    text = '[draft]\r\nbase = "ltx"\r\nnum_inference_steps = 8\r\noptions = { guidance_rescale = 0 }\r\n'
    catalog = catalog_from(tmp_path, text, encoding)
    assert (catalog["draft"].num_inference_steps, catalog["ltx"].num_inference_steps) == (8, 40)
    assert catalog["draft"].source == "Lightricks/LTX-Video-0.9.5"
    assert catalog["draft"].options == catalog["ltx"].options | {"guidance_rescale": 0}


def test_a_built_in_entry_can_be_pointed_at_a_folder(tmp_path):
    (tmp_path / "weights/wan").mkdir(parents=True)
    model = catalog_from(tmp_path, '["wan2.2-5b"]\nsource = "weights/wan"')["wan2.2-5b"]
    assert (model.source, model.flow_shift) == (tmp_path / "weights/wan", 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[a", "must be TOML"),
        ('[wan2.2-5b]\nsource = "x"', "quote an id with a dot"),
        ('[a]\nbase = "nope"', "base must be one of"),
        ("[ltx]\nstesp = 3", "stesp"),
        ("[ltx]\noverlap = 8", "overlap must be a multiple of 8, plus 1"),
        ('["a/b"]\nbase = "ltx"', "id"),
        ('[a]\nfamily = "ltx"', "source"),
        ('[a]\nbase = "wan2.2-t2v-a14b"\ntransformer = { file = "a.gguf" }', "must also give continues_with"),
        ('[ltx.transformer]\nfile = "model.ckpt"', "transformer: file"),
        ('[ltx.transformer]\nfile = "a.gguf"\nfile_2 = "b.gguf"', "has one transformer"),
        (
            '["wan2.2-t2v-a14b"]\ncontinues_with = "nope"',
            "continues_with must be one of: wan2.2-a14b, wan2.2-a14b-fast",
        ),
    ],
)
def test_a_wrong_catalog_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ConfigurationError, match=cause):
        catalog_from(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "inherits"),
    [("fps = 25", True), ('source = "someone/else"', False), ('transformer = { file = "mine.gguf" }', False)],
)
def test_the_licence_and_the_description_belong_to_the_weights(tmp_path, text, inherits):
    catalog = catalog_from(tmp_path, f'[mine]\nbase = "ltx"\n{text}')
    expected = (catalog["ltx"].licence, catalog["ltx"].description) if inherits else (None, "")
    assert (catalog["mine"].licence, catalog["mine"].description) == expected


def test_a_wrong_setting_is_named_without_its_value(monkeypatch):
    monkeypatch.setenv("LONGTAKE_REDIS_URL", "amqp://user:hunter2@host")
    with pytest.raises(ConfigurationError, match="LONGTAKE_REDIS_URL") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


@mock.patch.dict(os.environ, {"LONGTAKE_MAX_SECONDS": "7"}, clear=True)
def test_an_env_file_reaches_the_environment_without_overriding_it(tmp_path):
    text = "LONGTAKE_DEFAULT_MODEL=ltx\r\nLONGTAKE_MAX_SECONDS=9\r\nAWS_ACCESS_KEY_ID=id\r\n"
    (tmp_path / ".env").write_text(text, encoding="utf-8-sig")
    export_env_file(tmp_path / ".env")
    settings = load_settings()
    assert (settings.default_model, settings.max_seconds, os.environ["AWS_ACCESS_KEY_ID"]) == ("ltx", 7, "id")
