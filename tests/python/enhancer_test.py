import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile

import tutti_audio

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture(scope="module")
def enhancer():
    return tutti_audio.Enhancer("builtin:speech")


def noise(*shape):
    return np.random.default_rng(1).uniform(-0.1, 0.1, shape).astype(np.float32)


def by_the_program(tutti, folder, model, *flags):
    done = tutti("enhance", model, "in.wav", "--out", "out.wav", "--device", "cpu", *flags)
    assert done.returncode == 0, done.stderr
    return soundfile.read(folder / "out.wav", dtype="float32")[0]


@pytest.mark.parametrize("model", ["builtin:speech", FIXTURES / "run-v1/best.safetensors"])
@pytest.mark.parametrize(("shape", "rate"), [((9000,), 16000), ((20000, 2), 44100)])
def test_it_cleans_a_file_as_the_program_does(tutti, tmp_path, model, shape, rate):
    soundfile.write(tmp_path / "in.wav", noise(*shape), rate, subtype="FLOAT")
    samples, rate = soundfile.read(tmp_path / "in.wav")
    cleaned = tutti_audio.Enhancer(model)(samples, rate)
    assert cleaned.dtype == np.float32
    np.testing.assert_array_equal(cleaned, by_the_program(tutti, tmp_path, model))


@pytest.mark.parametrize("shape", [(9000,), (9000, 1), (9000, 2)])
def test_a_stream_gives_the_programs_stream_late(tutti, tmp_path, enhancer, shape):
    samples = noise(*shape)
    soundfile.write(tmp_path / "in.wav", samples, 48000, subtype="FLOAT")
    stream = enhancer.stream(48000, samples[0].size, max_reduction_db=20)
    blocks = [stream.push(block) for block in np.split(samples, [0, 1, 480, 5000])]
    output = np.concatenate([*blocks, stream.finish()])
    flags = ["--stream", "--max-reduction-db", "20"]
    wanted = by_the_program(tutti, tmp_path, "builtin:speech", *flags).reshape(shape)
    assert not output[: stream.latency].any()
    np.testing.assert_array_equal(output[stream.latency :], wanted)
    with pytest.raises(ValueError, match="finished"):
        stream.push(samples)


def test_any_layout_gives_the_same_and_the_input_stays(enhancer):
    samples = noise(3000, 2)
    wanted = enhancer(samples, 16000)
    np.testing.assert_array_equal(samples, noise(3000, 2))
    samples.flags.writeable = False
    for form in (samples, np.asfortranarray(samples), samples.astype(">f8"), samples.tolist()):
        np.testing.assert_array_equal(enhancer(form, np.float64(16000)), wanted)
    np.testing.assert_array_equal(enhancer(samples[:, 1], 16000), wanted[:, 1])
    assert enhancer(samples[:0], 16000).shape == (0, 2)


def test_threads_and_pickles_give_the_same(enhancer):
    wanted = enhancer(noise(4000), 22050)
    each = [enhancer] * 3 + [pickle.loads(pickle.dumps(enhancer))]
    with ThreadPoolExecutor(4) as pool:
        for got in pool.map(lambda model: model(noise(4000), 22050), each):
            np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("samples", "rate", "kind", "cause"),
    [
        (np.zeros(9, np.int16), 16000, TypeError, "int16"),
        (np.zeros(9, complex), 16000, TypeError, "complex128"),
        ("noisy.wav", 16000, TypeError, "give floats"),
        (np.zeros((1, 1, 9)), 16000, ValueError, r"\(1, 1, 9\)"),
        (np.zeros((2, 16000)), 16000, ValueError, "samples.T"),
        (np.zeros((9, 0)), 16000, ValueError, "0 channels"),
        (np.array([0, np.nan]), 16000, ValueError, "nan in frame 1"),
        (np.zeros(9), 16, ValueError, "16 Hz"),
        (np.zeros(9), 44.1, ValueError, "rate cannot be 44.1"),
        (np.zeros(9), 2**40, ValueError, "rate cannot be"),
        (np.zeros(9), "16000", TypeError, "rate is a str"),
    ],
)
def test_bad_sound_raises_with_its_cause(enhancer, samples, rate, kind, cause):
    with pytest.raises(kind, match=cause):
        enhancer(samples, rate)


def test_a_program_may_end_while_a_daemon_thread_streams():
    program = """
import threading, time, numpy, tutti_audio
def listen(stream=tutti_audio.Enhancer().stream(48000), block=numpy.zeros(4800)):
    while True: stream.push(block)
threading.Thread(target=listen, daemon=True).start()
time.sleep(0.1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_stream_refuses_other_channels(enhancer):
    with pytest.raises(ValueError, match="channels=2"):
        enhancer.stream(16000, 2).push(noise(9))


def test_a_bad_model_raises_with_its_cause(tmp_path):
    cut = tmp_path / "cut"
    cut.write_bytes((FIXTURES / "run-v1/best.safetensors").read_bytes()[:-9])
    for model, cause in [
        ("builtin:music", "use builtin:speech"),
        (tmp_path / "caf\udce9", "No such file"),
        (FIXTURES / "run-v1", "best.safetensors"),
        (cut, "not a usable safetensors file"),
        (FIXTURES / "enhancers/gtcrn.start.safetensors", "no model options"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tutti_audio.Enhancer(model)
