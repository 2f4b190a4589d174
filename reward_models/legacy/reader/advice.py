"""What the judgements admit to a readable summary, and what they keep out of it."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.mdp.advice import Advice
from relis_gym.mdp.eligibility import Eligibility, trusting
from relis_gym.reward_models.legacy.reader.labels import (
    ACTION,
    DECISION,
    FIGURE,
    FILLER,
    FINDING,
    QUESTION,
)
from relis_gym.reward_models.legacy.reader.present import LIKELY, Present
from relis_gym.reward_models.legacy.reader.prices import SHORT_TEXT
from relis_gym.reward_models.legacy.reader.sentences import Judged
from relis_gym.reward_models.legacy.reader.stories import are_remarks, are_reports, threads
from relis_gym.support.arrays import Bools

_SHORT_TALK = 1500  # words
_SURE = 0.7  # a chance
_UNCLEAR, _SURELY_CLEAR = 0.5, 0.75  # chances that it stands alone and is no filler


def understood_by(judged: Judged, cluster: Cluster) -> Eligibility:
    """Reports have sentences enough that stand alone by any measure."""
    is_clear = judged.alone * (1 - judged.role[:, FILLER]) > _SURELY_CLEAR
    return trusting(cluster, is_clear & (not are_reports(cluster)))


def advise(cluster: Cluster, judged: Judged, understood: Eligibility, now: Present) -> Advice:
    in_talk = timeline(cluster).in_conversation
    # Talk is full of filler, and a short text has little else to fill a budget with.
    is_informal = in_talk | are_remarks(cluster)
    is_short = len(cluster.documents) == 1 and cluster.lengths.sum() < SHORT_TEXT
    filler = judged.role[:, FILLER]
    is_filler = filler > np.where(is_informal | is_short, LIKELY, _SURE)
    is_outcome = in_talk & (judged.role[:, [DECISION, ACTION, QUESTION]].max(axis=1) > _SURE)
    # In speech, the few sentences that are clear are mostly beside the point.
    is_written = is_informal & (layout(cluster).speaker == 0)
    is_unclear = is_written & (judged.alone * (1 - filler) < _UNCLEAR) & ~is_outcome
    barred = now.outdated | is_filler | is_unclear | _beside_the_outcome(cluster, judged)
    return Advice(understood, barred, now.rivals, in_talk & (judged.role[:, DECISION] > LIKELY))


def _beside_the_outcome(cluster: Cluster, judged: Judged) -> Bools:
    """A short conversation that came to a decision is told by its outcome, not its course."""
    role, in_talk = judged.role, timeline(cluster).in_conversation
    if cluster.query or not in_talk.any():
        return np.zeros_like(in_talk)
    thread = threads(cluster)[cluster.document_of]
    has_decided = np.bincount(thread, in_talk & (role[:, DECISION] > _SURE)) > 0
    is_short = np.bincount(thread, in_talk * cluster.lengths) <= _SHORT_TALK
    remains = role[:, [DECISION, ACTION, QUESTION, FIGURE]].max(axis=1) > LIKELY
    return in_talk & (has_decided & is_short)[thread] & ~remains & (role[:, FINDING] < _SURE)
