"""All that is said about a pair, which a frame and a page both show."""

from dataclasses import dataclass, field

from hetlink.explain.adjacency import Adjacency, Edge
from hetlink.explain.mechanisms import Mechanism
from hetlink.explain.reasons import Reason
from hetlink.explain.wording import counted

# A pair is strong or moderate from these scores on, if its score is also so many times its prior.
STRONG, MODERATE = (0.1, 2), (0.01, 1)


@dataclass(frozen=True)
class Estimate:
    """What a model says of a pair."""

    score: float
    prior: float | None

    @property
    def strength(self) -> str:
        """`strong`, `moderate` or `weak`."""
        for word, (least_score, least_ratio) in (("strong", STRONG), ("moderate", MODERATE)):
            if self.score >= least_score and self.score >= least_ratio * (self.prior or 0):
                return word
        return "weak"

    @property
    def against_prior(self) -> str:
        """Such as `12 times its prior`."""
        if not (self.prior and self.score):
            return ""
        ratio = max(self.score / self.prior, self.prior / self.score)
        if ratio < 1.5:
            return "about its prior"
        times = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
        return f"{times} times {'its' if self.score > self.prior else 'below its'} prior"


@dataclass(frozen=True)
class Findings:
    source: int
    target: int
    mechanisms: list[Mechanism]
    estimate: Estimate | None = None
    scored_as_hidden: bool = False  # it is a known edge, which the model was not shown
    reasons: list[Reason] = field(default_factory=list)
    known: list[Edge] = field(default_factory=list)  # between the two
    against: list[str] = field(default_factory=list)
    other_paths: list[Mechanism] = field(default_factory=list)  # through look-alikes, where there is nothing else


@dataclass(frozen=True)
class Candidate:
    """A row of a shortlist."""

    node: int
    rank: int
    rank_low: int
    rank_high: int
    like: int | None  # the known partner that makes it obvious
    tops_all: bool
    top_share: float  # of the lists of other nodes
    findings: Findings


@dataclass(frozen=True)
class Provenance:
    """Where an answer came from. Without a model, only `graph` is known."""

    graph: str
    relation: str | None = None
    method: str | None = None
    run: str | None = None
    trained: str = ""  # the run's date
    stale: bool | None = None


def support(adjacency: Adjacency, mechanism: Mechanism) -> str:
    """How many of the target's known partners begin the same way, if any does."""
    first, target = mechanism.edges[0], mechanism.edges[-1].end
    if not mechanism.sharing:
        return ""
    partners = f"{counted(mechanism.partners, first.step.start)} known for {adjacency.name(target)}"
    return f"{adjacency.name(first.end)} is shared by {mechanism.sharing:,} of the other {partners}."
