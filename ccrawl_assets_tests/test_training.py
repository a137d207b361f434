import numpy as np
import pytest

from ccrawl_assets.extractors.page import Page
from ccrawl_assets.extractors.sift import markdown_of, sifted
from ccrawl_assets.extractors.sift.model import Model, shipped_model
from ccrawl_assets.extractors.sift.network import NETWORK_SHARE, Aligned, Network
from ccrawl_assets_tests.samples import prose
from training.pages import LabelledPage

pytest.importorskip("lightgbm")


def labelled(number):
    """The text is in the footer, which no shipped model would believe."""
    title, wanted = f"Harbour note {prose(number, 4)}", [prose(f"{number}-{n}", 30) for n in range(6)]
    other = "".join(f"<p>{prose(f'{number}+{n}', 30)}" for n in range(6))
    html = (
        f"<title>{title}</title><h1>Site</h1><article>{other}</article><footer><h2>{title}</h2><p>{'<p>'.join(wanted)}"
    )
    url = f"https://site{number}.example/"
    return LabelledPage("own", str(number), url, html.encode(), "article", "\n".join(wanted), (), (), title)


@pytest.mark.slow
def test_a_model_learns_what_a_few_labelled_pages_show():
    from training.examples import examples_of
    from training.fit import fit

    model = Model.decode(fit(examples_of([labelled(number) for number in range(40)])).encode())
    unseen = labelled(99)
    page = Page(unseen.body.decode())
    assert markdown_of(page, sifted(page, model)).split("\n\n") == [f"# {unseen.title}", *unseen.reference.split("\n")]


def network_and_page():
    from training.examples import examples_of
    from training.network import Batch, Pages, initial_layers

    example = examples_of([labelled(1)])[0]
    rows, _ = shipped_model().scored(example.layout)
    batch = Batch([Pages.of(rows, example.targets, example.weights, example.is_headline)])
    return [layer / 3 for layer in initial_layers(np.random.default_rng(1))], rows, batch


def test_the_compiled_network_gives_what_training_computes():
    from training.network import forward

    layers, rows, batch = network_and_page()
    network, before = Network(rows), np.array(rows.probabilities())
    seen = [fact[0] for fact in network.facts()]
    network.rescore(Aligned(b"".join(layer.tobytes() for layer in layers)))
    own = 1 / (1 + np.exp(-forward(layers, batch, batch.rows.inputs)[-1][1][:, 0]))
    expected = NETWORK_SHARE * own + (1 - NETWORK_SHARE) * before[seen]
    assert len(seen) > 5 and np.allclose(np.array(rows.probabilities())[seen], expected, atol=1e-4)


def test_the_written_gradients_are_the_networks():
    from training.network import forward, gradients

    layers, _, batch = network_and_page()
    layers, inputs = [np.float64(layer) for layer in layers], np.float64(batch.rows.inputs)
    outputs = forward(layers, batch, inputs)[-1][1]
    for number, slope in enumerate(gradients(layers, batch, inputs)):
        step = np.random.default_rng(number).normal(0, 1e-8, slope.shape)
        moved = forward([layer + step if at == number else layer for at, layer in enumerate(layers)], batch, inputs)
        assert ((moved[-1][1] - outputs) * batch.slopes(outputs)).sum() == pytest.approx(
            (step * slope).sum(), rel=1e-3, abs=0
        )


@pytest.mark.slow
def test_the_junk_model_learns_from_labels_and_is_the_same_each_time():
    from benchmarks.junk import reason
    from ccrawl_assets.steps.quality.judge import Judge
    from ccrawl_assets.steps.quality.junk import JunkModel
    from ccrawl_assets.steps.quality.rules import Rules
    from training.junk.fit import Trainer, examples_of
    from training.junk.texts import HERE, written

    texts = list(written(HERE / "written.jsonl"))[::3]
    first, second = (Trainer(examples_of(texts)).fit(without=0).encode() for _ in range(2))
    judge = Judge(Rules.read(), JunkModel.decode(first))
    right = [bool(reason(judge, one.document)) != (one.label == "good") for one in texts if one.fold == 0]
    assert first == second and sum(right) > 0.7 * len(right)
