import numpy as np
import pytest

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.reward_models import fit_reward, make_reward
from relis_gym.reward_models.sentence_scorer import networks
from relis_gym.reward_models.sentence_scorer.labels import digest, read_labels
from relis_gym.reward_models.sentence_scorer.networks import SUMMARY
from relis_gym.support.arrays import pad
from tests.helpers import write_rows

THINGS = "kiln", "boiler", "lift", "roof", "fence", "piano", "van", "gate", "clock", "pump", "stage"
IN_OUR_WORDS = 2  # the sentence by which this team records a decision


def notes(thing):
    sentences = [
        f"The team met to talk about the {thing}.",
        f"The {thing} has been in poor repair since the winter.",
        f"The {thing} gets a purple sticker.",
        "Tea was served afterwards.",
    ]
    return Cluster.from_sentences([sentences], language="en", id=thing)


def roles(thing):
    named = "detail", "finding", "decision", "filler"
    return [{"id": thing, "sentence": index, "role": role} for index, role in enumerate(named)]


def test_a_few_labels_teach_a_teams_own_wording_and_spoil_little_else(meeting, tmp_path):
    *seen, unseen = THINGS
    labels = [label for thing in seen for label in roles(thing)]
    fit_reward(map(notes, seen), labels).save(team := tmp_path / "team.npz")
    assert IN_OUR_WORDS not in brief(notes(unseen), by="minutes")[0].indices
    assert IN_OUR_WORDS in brief(notes(unseen), by="minutes", reward=team)[0].indices
    assert "Mats will book" in brief(meeting, by="minutes", reward=team)[1].text


def test_judged_drafts_teach_the_scorer_and_the_judge():
    *seen, unseen = THINGS
    drafts = [{"id": thing, "sentences": [0, 1], "faults": [None, "filler"]} for thing in seen]
    adapted, shipped = fit_reward(map(notes, seen), drafts), make_reward("reader-v2")
    cluster = notes(unseen)
    assert adapted([1], cluster) < shipped([1], cluster)
    after, before = (
        model.with_judge().bind(cluster, 100).faults(pad([[0, 1]]))[0]
        for model in (adapted, shipped)
    )
    assert after[1] > max(before[1] + 0.2, after[0])


def test_each_form_of_label_sets_its_targets():
    cluster = notes("kiln")
    texts = [sentence.text for sentence in cluster.sentences]
    # An earlier release split the first sentence in two.
    then = [{"text": text} for text in ["The team met", "to talk about the kiln.", *texts[1:]]]
    rows = [
        {"sentences": then, "labels": {"summary": [2], "also": [1, 3], "decisions": [3]}},
        {"sentences": [2, 4], "faults": [None, "filler"]},
        {"sentences": [1, 2], "faults": ["fragment", None]},
        {"sentence": digest(texts[0]), "alone": False},
        {"first": texts[0], "second": texts[2], "relation": "replaces"},
        {"first": 2, "second": 3, "relation": "same"},
    ]
    (labelled,) = read_labels([cluster], [("", {"id": "kiln", **row}) for row in rows])
    targets = dict(
        zip(networks.OUTPUTS, np.nan_to_num(labelled.targets, nan=-1).T.tolist(), strict=True)
    )
    assert targets["summary"] == [0, 1, 0, 0]
    assert targets["useful"] == [0, 1, 1, 0]
    assert targets["decision"] == [-1, 0, 1, 0]
    assert targets["action"] == [-1] * 4
    assert targets["faulty"] == [1, 0, -1, 1]
    assert targets["replaced"] == [1, -1, -1, -1]
    assert labelled.drafts == [([1], [0]), ([1, 3], [0, 2]), ([1, 2], [0, 3])]


def test_labels_on_text_that_is_cut_otherwise_today_are_left_out(caplog):
    cluster = Cluster.from_texts("The mill shut. The dam held. The road is open.", id="cut")
    texts = ["The mill shut. The", "dam held.", "The road is open."]
    row = {"id": "cut", "sentences": [{"text": t} for t in texts], "labels": {"summary": [0, 2]}}
    (labelled,) = read_labels([cluster], [("row 1", row)])
    assert (labelled.targets[:, SUMMARY] == 1).tolist() == [False, False, True]
    assert "lacks 2 of the 3" in caplog.text


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ({"id": "other", "sentence": 0, "role": "filler"}, "no cluster has the id"),
        ({"sentence": 9, "role": "filler"}, "has no sentence 9"),
        ({"sentence": "Not there.", "role": "filler"}, "has no sentence 'Not there.'"),
        ({"sentence": 0, "role": "gossip"}, "gossip"),
        ({"sentence": 0, "alone": "yes"}, "true or false"),
        ({"sentence": 0}, "a label holds"),
        ({"sentences": [0, 1], "faults": [None]}, "for each of"),
        ({"sentences": [0], "faults": ["dull"]}, "dull"),
        ({"labels": {"also": [0]}}, '"summary"'),
        ({"labels": {"summary": [0], "decision": [1]}}, "decision"),
        ({"labels": {"summary": [0]}, "sentences": [{"text": "Not there."}]}, "lacks 1 of the 1"),
        ({"sentences": [], "faults": []}, "for each of"),
        ({"first": 1, "second": 1, "relation": "same"}, "two sentences"),
        ({"labels": {"summary": [0]}, "sentences": ["text"]}, "not as documented"),
    ],
)
def test_a_bad_label_is_named(label, cause):
    with pytest.raises(RelisError, match="judgement 2") as error:
        fit_reward([notes("kiln")], [roles("kiln")[0], {"id": "kiln", **label}])
    assert cause in str(error.value)


def test_the_command_reads_files_in_rows_and_reports_held_out_quality(relis, tmp_path):
    rows = [{"id": thing, "files": {"a.md": notes(thing).text(range(4))}} for thing in THINGS]
    labels = [label for thing in THINGS for label in roles(thing)]
    drafts = [{"id": thing, "sentences": [2, 3], "faults": [None, "filler"]} for thing in THINGS]
    result = relis(
        *("train", write_rows(tmp_path / "corpus.jsonl", rows), "--language", "en"),
        *("--judgements", write_rows(tmp_path / "labels.jsonl", labels)),
        *("--judgements", write_rows(tmp_path / "drafts.jsonl", drafts)),
        *("--out", tmp_path / "team.npz"),
    )
    report = {line[:34].strip(): line[34:].split() for line in result.out.splitlines()}
    assert (report["decision"][0], report["decision"][2]) == ("44", "1.00")
    assert report["a fault in a draft"][0] == "22"
    assert "Tea" not in summarize(notes("oven"), reward=tmp_path / "team.npz").text


def test_fine_tuning_learns_and_runs_the_same_without_torch(outage, monkeypatch, tmp_path):
    torch = pytest.importorskip("torch")
    pytest.importorskip("sentence_transformers")
    from relis_gym.reward_models.sentence_scorer import fine_tuning, networks
    from relis_gym.reward_models.sentence_scorer.fine_tuning import Networks
    from relis_gym.reward_models.sentence_scorer.scorer import concept_gains

    *seen, unseen = THINGS
    labels = [label for thing in seen for label in roles(thing)]
    labels.append({"id": seen[0], "sentences": [2, 3], "faults": [None, "filler"]})
    monkeypatch.setenv("RELIS_MODELS", str(tmp_path))
    model = fit_reward(map(notes, seen), labels, from_scratch=True)
    assert model.item_chances(notes(unseen))[:, 0].argmax() == IN_OUR_WORDS

    # The shipped weights on PyTorch in full precision, against NumPy and against 8 bits.
    scorer, everyone = make_reward("reader-v2").scorer, np.arange(len(outage.sentences))
    source = fine_tuning.source_files(scorer.encoder, patient=True)
    encoder, twin = fine_tuning._Encoder(source), Networks().eval()
    tuned = scorer.changes.applied_to(encoder.published)
    encoder.model = fine_tuning.AutoModel.from_pretrained(source).eval()
    encoder.model.load_state_dict({n: torch.tensor(w) for n, w in tuned.items()}, strict=False)
    twin.load_state_dict({name: torch.tensor(scorer.weights[name]) for name in twin.state_dict()})
    windows = fine_tuning.windows_of(outage, everyone, scorer.loaded(tmp_path).tokens)
    described = networks.of_sentences(outage, everyone, concept_gains(outage))
    pairs, drafts = networks.of_pairs(outage, everyone), pad([[4, 1, 5], [2]])
    with torch.no_grad():
        means, firsts = encoder(windows)
        states = twin.sentence_states(means, firsts, torch.tensor(described))
        judged = twin.draft_states(states, torch.tensor(pairs), torch.tensor(drafts).long())
        chances = twin.outputs(states).sigmoid()
    ours = networks.sentence_states(scorer.weights, means.numpy(), firsts.numpy(), described)
    assert ours == pytest.approx(states.numpy(), abs=1e-4)
    ours = networks.draft_states(scorer.weights, ours, pairs, drafts)
    assert ours == pytest.approx(judged.numpy(), abs=1e-4)
    errors = abs(networks.logistic(scorer(outage, everyone).logits) - chances.numpy())
    assert errors.mean() < 0.02
    assert errors.max() < 0.2
