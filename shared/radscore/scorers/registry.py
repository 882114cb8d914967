"""Every metric. A line here gives one its name on the command line, its intervals and the common tests."""

from radscore.errors import unknown
from radscore.scorers.base import Scorer
from radscore.scorers.bertscore import Bertscore
from radscore.scorers.bleu import Bleu
from radscore.scorers.chexbert import ChexbertF1
from radscore.scorers.cider import Cider
from radscore.scorers.ct_clinical_efficacy import CtClinicalEfficacy
from radscore.scorers.cxrfescore import Cxrfescore
from radscore.scorers.findings import FindingsF1
from radscore.scorers.green import Green
from radscore.scorers.label_f1 import LabelF1
from radscore.scorers.meteor import Meteor
from radscore.scorers.radcliq import Radcliq
from radscore.scorers.radgraph import RadgraphF1
from radscore.scorers.ratescore import Ratescore
from radscore.scorers.rouge import Rouge
from radscore.scorers.sembscore import Sembscore
from radscore.scorers.srrbert import SrrbertF1
from radscore.scorers.temporal import TemporalF1

_ALL: list[type[Scorer]] = [
    ChexbertF1,
    RadgraphF1,
    Bleu,
    Rouge,
    Bertscore,
    Meteor,
    Cider,
    Cxrfescore,
    Ratescore,
    SrrbertF1,
    Green,
    FindingsF1,
    LabelF1,
    CtClinicalEfficacy,
    Radcliq,
    Sembscore,
    TemporalF1,
]
SCORERS = {scorer.spec.module: scorer for scorer in _ALL}
# The names that `--scorers` takes.
NAMES = {name: scorer for scorer in _ALL for name in scorer.spec.names if scorer.spec.references != "labels"}
_SPELLINGS = {name.casefold(): name for name in NAMES}
GROUPS = {
    "default": ("CheXbert", "F1-RadGraph", "BLEU-1", "BLEU-4", "ROUGE-L"),
    "lite": ("BLEU-1", "BLEU-4", "ROUGE-L", "Findings"),
}


def lookup(name: str) -> tuple[type[Scorer], dict[str, str]]:
    """The scorer behind a name, in any case, and the scores that the name stands for.

    A module's name stands for all of that module's scores.
    """
    if known := _SPELLINGS.get(name.casefold()):
        return NAMES[known], dict(NAMES[known].spec.names[known])
    if name.casefold() not in SCORERS:
        raise unknown("scorer", name, [*NAMES, *GROUPS])
    scorer = SCORERS[name.casefold()]
    return scorer, {shown: key for scores in scorer.spec.names.values() for shown, key in scores.items()}
