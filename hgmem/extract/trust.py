"""What grammar adds to, or takes from, the tagger's confidence in a clause.

That confidence is calibrated on whether a stretch of words is worth keeping, and knows nothing of how the claim made
from it reads. The factors here are not fitted. Each is chosen by how sure the tagger must be for such a claim to stay
above `CONFIDENT` (0.6), and so to reach profiles, summaries and relationships.
"""

from __future__ import annotations

BORROWED = 0.9
"""It rests on a guess at a pronoun's antecedent. The tagger must give it 0.67."""
SLIGHT = 0.85
"""It is a few words with no name among them, or a state inferred from an event. The tagger must give it 0.71."""
WEAK = 0.7
"""It is fleeting, or tells of "the ending" without saying of what. The tagger must give it 0.86."""
DOUBTFUL = 0.6
"""It is cut off from what it is about, or its words cannot be used. It can be found, but is never confident."""

VAGUE = 0.4
"""The most confidence for a claim that makes no sense alone."""
NAMED, IMPLIED, UNCLEARLY_IMPLIED = 0.9, 0.65, 0.5
"""The confidence of what words take for granted, which the tagger does not score: "my sister Ida", "my Kindle"."""

_SECONDED = 1.6


def seconded(confidence: float, merits: int) -> float:
    """With better odds for each merit that grammar finds in a clause. With one, 0.49 is enough, and with two, 0.37."""
    weight = confidence * _SECONDED**merits
    return round(weight / (weight + 1 - confidence), 2)
