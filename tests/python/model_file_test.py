import numpy as np
import pytest
import torch

import tutti_audio

RECIPE = """
[data]
sample_rate = 16000

[model]
type = "layers"
normalize = false
layers = [
  { type = "conv1d", channels = 3, kernel = 5, padding = 2, name = "first" },
  { type = "batch_norm", name = "norm" },
  { type = "conv1d", kernel = 1, name = "last" },
]
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    torch.manual_seed(0)
    layers = torch.nn.Sequential()
    layers.add_module("first", torch.nn.Conv1d(1, 3, 5, padding=2))
    layers.add_module("norm", torch.nn.BatchNorm1d(3))
    layers.add_module("last", torch.nn.Conv1d(3, 1, 1))
    layers(torch.randn(2, 1, 99))
    return layers.eval()


def test_the_line_that_import_shows_makes_a_model_that_computes_as_in_pytorch(tutti, model):
    torch.save(torch.nn.DataParallel(model).cpu().state_dict(), "weights.pt")
    refusal = tutti("import", "recipe.toml", "weights.pt", "--out", "model.safetensors")
    assert refusal.returncode == 2
    (line,) = (each for each in refusal.stderr.splitlines() if "tutti_audio." in each)
    exec(line.strip())
    samples = 0.063 * torch.randn(4000)
    wanted = model.cpu()(samples[None, None]).detach()[0, 0]
    got = tutti_audio.Enhancer("model.safetensors")(samples.numpy(), 16000)
    np.testing.assert_allclose(got, wanted, atol=1e-6)
    assert tutti("export", "model.safetensors", "--onnx", "model.onnx").returncode == 0


def test_other_files_are_replaced_only_when_asked(model, tmp_path):
    for _ in range(2):
        tutti_audio.save_model(model.bfloat16().state_dict(), "recipe.toml", "again")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="overwrite=True"):
        tutti_audio.save_model(model.state_dict(), "recipe.toml", "notes")
    with pytest.raises(ValueError, match="is an input"):
        tutti_audio.save_model(model.state_dict(), "recipe.toml", "recipe.toml", overwrite=True)
    assert (tmp_path / "notes").read_text() == "mine"
    tutti_audio.save_model(model.state_dict(), "recipe.toml", "notes", overwrite=True)
    assert (tmp_path / "notes").read_bytes() == (tmp_path / "again").read_bytes()


def test_weights_that_do_not_fit_are_refused_by_name(model, tmp_path):
    state = dict(model.state_dict())
    for given, kind, cause in [
        (model, TypeError, r"give model.state_dict\(\)"),
        ({"model": state, "epoch": 3}, TypeError, "'model' is of the type dict"),
        ({}, ValueError, "empty"),
        (state | {"last.bias": torch.zeros(2)}, ValueError, "the state dict.*last.bias"),
        (state | {"last.bias": torch.tensor([torch.nan])}, ValueError, "last.bias"),
        (state | {"extra": torch.zeros(2)}, ValueError, "extra"),
    ]:
        with pytest.raises(kind, match=cause):
            tutti_audio.save_model(given, "recipe.toml", "model")
    (tmp_path / "recipe.toml").write_text(RECIPE.replace("sample_rate = 16000", ""))
    with pytest.raises(ValueError, match="sample_rate"):
        tutti_audio.save_model(state, "recipe.toml", "model")
    assert not (tmp_path / "model").exists()
