"""Made-up reports. None describes a patient."""

from typing import NamedTuple

from radscore.scorers.base import Spec


class Example(NamedTuple):
    name: str
    reference: str | list[str]  # a report, or the findings that are ticked
    prediction: str


_EFFUSION = (
    "The heart is moderately enlarged. There is a small left pleural effusion with adjacent atelectasis. "
    "No pneumothorax is seen."
)
_X_RAY = (
    Example(
        "wrong findings",
        _EFFUSION,
        "No pneumothorax is seen. The heart is enlarged. There is consolidation in the right lower lobe.",
    ),
    Example(
        "a paraphrase",
        _EFFUSION,
        "Moderate cardiomegaly. A little fluid in the left pleural space, with collapse of the nearby lung. "
        "Negative for pneumothorax.",
    ),
    Example("a lost negation", _EFFUSION, _EFFUSION.replace("No pneumo", "A large pneumo")),
)
_EFFUSION_FINDINGS = ["Cardiomegaly", "Atelectasis", "Pleural Effusion"]
_EMPHYSEMA = (
    "Both upper lobes show emphysema. A 5 mm nodule lies in the right middle lobe. The coronary arteries are "
    "calcified. There is no pleural effusion."
)
_CT = (
    Example(
        "wrong findings",
        _EMPHYSEMA,
        "Emphysema is present in both lungs. A small hiatal hernia is seen. There is no pleural effusion.",
    ),
    Example(
        "a paraphrase",
        _EMPHYSEMA,
        "Emphysematous change at the apices. Small middle lobe nodule on the right. Calcified plaque in the "
        "coronary arteries. The pleural spaces are free of fluid.",
    ),
    Example("a lost negation", _EMPHYSEMA, _EMPHYSEMA.replace("is no", "is a large")),
)
_CHANGES = (
    "The left pleural effusion has increased. Cardiomegaly is stable. There is a new right pneumothorax."
)
_OVER_TIME = (
    Example(
        "a wrong direction",
        _CHANGES,
        "The left pleural effusion has decreased. Stable cardiomegaly. New pneumothorax on the right.",
    ),
    Example(
        "a paraphrase",
        _CHANGES,
        "The left pleural effusion is larger. Cardiomegaly is unchanged. New pneumothorax on the right.",
    ),
    Example("no comparison", _CHANGES, "Left pleural effusion. Cardiomegaly. Right pneumothorax."),
)

# For metrics that weigh words by their rarity. As in real sets, stock phrases recur and findings seldom do.
CORPUS = (
    _EFFUSION,
    "The lungs are clear. The heart is normal in size. No pneumothorax is seen.",
    "The lungs are clear. There is no pleural effusion. No acute abnormality.",
    "The heart is normal in size. There is no focal consolidation. No pneumothorax is seen.",
    "The mediastinal contours are normal. The lungs are clear. No acute abnormality.",
    "The heart is mildly enlarged. There is mild interstitial edema. No pneumothorax is seen.",
    "There is consolidation in the right lower lobe. The heart is normal in size.",
    "A right chest tube is in place. There is a small apical pneumothorax. The left lung is clear.",
    "The lungs are hyperinflated. There is no focal consolidation. There is no pleural effusion.",
    "The endotracheal tube ends 4 cm above the carina. There is atelectasis at both lung bases.",
    "A 9 mm nodule projects over the left upper lobe. The heart is normal in size.",
    "There are healed fractures of two left ribs. The lungs are clear. No pneumothorax is seen.",
    "The heart is enlarged. There are small pleural effusions with mild pulmonary edema.",
    "A pacemaker is in place. The heart is mildly enlarged. The lungs are clear.",
    "Lung volumes are low. There is no focal consolidation. The mediastinal contours are normal.",
    "The aorta is tortuous. The heart is normal in size. There is no pleural effusion.",
    "There is a moderate right pleural effusion. The left lung is clear. No pneumothorax is seen.",
    "Patchy opacity in the left lower lobe may be pneumonia. There is no pleural effusion.",
    "There is a calcified granuloma in the right upper lobe. No acute abnormality.",
    "The heart is normal in size. The mediastinal contours are normal. The lungs are clear.",
)


def examples_for(spec: Spec) -> list[Example]:
    if spec.references == "labels":
        return [example._replace(reference=_EFFUSION_FINDINGS) for example in _X_RAY]
    if spec.module == "temporal_f1":
        return list(_OVER_TIME)
    return list(_CT if spec.modality == "chest CT" else _X_RAY)
