import pytest

from relis_gym import Cluster, summarize
from relis_gym.mdp.eligibility import eligibility
from relis_gym.task import Task

OPENING = "The council surveyed all the mills on the river last spring."
LONG = " ".join(f"Inspectors visited mill number {n} and found the wheel sound." for n in range(30))


def verdicts(text):
    cluster = Cluster.from_texts([text], language="en")
    found = zip(cluster.sentences, *eligibility(cluster), strict=True)
    return {
        s.text: "dependent" if needs_context else "alone" if ok else "out"
        for s, ok, needs_context in found
    }


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("It found that two of the wheels were cracked beyond repair.", "dependent"),
        ("However, two of the wheels were cracked beyond any repair.", "dependent"),
        ("Two were cracked.", "dependent"),
        ("What does the survey mean for the workers of the mills?", "dependent"),
        ("In this paper we describe a cheaper way to mend a wheel.", "alone"),
        ("Repairs cut the leaks by half in every mill (Table 2).", "alone"),
        ("The owner was charged under Section 12 of the Rivers Act.", "alone"),
        ("The owner filed for Chapter 11 protection on Friday morning.", "alone"),
        ("The oldest of the mills was built in 1820 by the Vales.[1][2]", "alone"),
        ("The figure was higher than in any earlier survey of mills.", "alone"),
        ("The two sides returned to the table on Friday morning.", "dependent"),
        ("The unions returned to the negotiating table on Friday morning.", "alone"),
        ("Figure 2 shows the cracked wheels of the two oldest mills.", "out"),
        ("The costs of all the repairs are listed in Table III.", "out"),
        ("We describe the method of the survey in Section 4.1.", "out"),
        ("For more information on the leases, refer to Note 7.", "out"),
        ("The table below lists every mill that the inspectors visited.", "out"),
        ("See the website of the council for the whole survey.", "out"),
        ("Turning to the results of the survey of the lower mills.", "out"),
        ("Turning to the river, the miller saw that the weir had gone.", "alone"),
        ("I hope you all had a good weekend at the mill.", "out"),
        ("Please let me know if you have any further questions.", "out"),
        ("Thanks to the new wheel, the mill doubled its output.", "alone"),
        ("Thanks, but the council cannot pay for a new wheel.", "alone"),
        ("Please let me know if the wheel can be mended by spring.", "alone"),
        ("Clerk, Mill Office, Oakham.", "out"),
        ("The inspectors could not measure the wheel of the.", "out"),
    ],
)
def test_a_sentence_stands_alone_leans_or_is_left_out(sentence, verdict):
    assert verdicts(f"{OPENING} {sentence} {LONG}")[sentence] == verdict


def test_a_chain_holds_only_while_every_link_does():
    chain = [
        "It found two cracked wheels on the lower river.",
        "They were mended within the month.",
    ]
    assert [*verdicts(" ".join([OPENING, *chain])).values()] == ["alone", "dependent", "dependent"]
    pointer = "Table 1 lists the findings of the survey of mills."
    assert set(verdicts(" ".join([pointer, *chain])).values()) == {"out"}


def test_a_first_sentence_that_ends_in_a_citation_is_no_heading():
    assert verdicts(f"{OPENING}[1] {LONG}")[f"{OPENING}[1]"] == "alone"


def test_a_short_definition_may_open_a_section():
    short = "Millstat is a counter of sacks."
    assert verdicts(f"{LONG}\n\nOverview\n\n{short} {OPENING}")[short] == "alone"
    assert verdicts(f"{LONG}\n\n{short} {OPENING}")[short] == "out"


def test_nothing_leans_across_a_heading():
    dependent = "It found two cracked wheels on the lower river."
    assert verdicts(f"{LONG}\n\nResults\n\n{dependent}")[dependent] == "out"


def test_a_list_item_needs_no_full_stop_or_capital():
    found = verdicts(f"{OPENING}\n\n- mend the two cracked wheels\n\nMend the two cracked sluices")
    assert [*found.values()] == ["alone", "alone", "out"]


def test_a_short_note_takes_its_subject_for_granted():
    review = "It leaks when you pour."
    assert verdicts(review)[review] == "alone"
    assert verdicts(f"{review} {LONG}")[review] == "out"


def test_speech_is_judged_without_its_label_and_particles():
    turns = {
        "Chair: So, the council will mend the cracked wheel before the harvest.": "alone",
        "Clerk: Yeah, I think that is kind of the thing to do, you know.": "out",
        "Chair: The uh the the wheel um needs new uh oak paddles this spring.": "out",
        "Clerk: and the sluice gate of the lower mill pond too.": "out",
    }
    assert verdicts("\n\n".join(turns)) == turns


def test_a_leaning_sentence_is_used_only_after_the_one_before():
    text = f"{OPENING} It found two cracked wheels on the lower river. {LONG}"
    task = Task.create(Cluster.from_texts([text]), readable=True)
    assert 1 not in task.legal([])
    assert 1 in task.legal([0])
    assert 1 in Task.create(task.cluster, readable=False).legal([])
    wanted = summarize(text, words=25, reward=lambda summary, cluster: float(1 in summary))
    assert wanted.indices[:2] == (0, 1)


@pytest.mark.parametrize(
    ("item", "verdict"),
    [
        ("mend the wheel of the lower mill", "alone"),
        ("mend the wheel of the lower mill, and", "out"),
        ("mend the wheel of the lower mill; and", "alone"),
        ("the flow over the weir is q =", "out"),
        (", and the rest may turn at once.", "out"),
    ],
)
def test_a_list_item_needs_no_full_stop_but_must_be_whole(item, verdict):
    assert verdicts(f"{LONG}\n\n- {item}\n- open the new museum in May")[item] == verdict


@pytest.mark.parametrize(
    ("before", "sentence", "verdict"),
    [
        (OPENING, "millstat counts the sacks that each mill grinds in a day.", "alone"),
        (OPENING, "and counts the sacks that each mill grinds in a day.", "out"),
        ("The council bought a", "program that counts the sacks of each mill in a day.", "out"),
        ("The council bought a", "eMill counts the sacks that each mill grinds in a day.", "alone"),
    ],
)
def test_a_name_may_open_a_paragraph_without_a_capital(before, sentence, verdict):
    assert verdicts(f"{LONG} {before}\n\n{sentence}")[sentence] == verdict
