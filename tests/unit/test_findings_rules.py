"""What the rule-based labeller reads. Every expected label here is model-labelled."""

from collections import defaultdict

import pytest

from measure_findings import FIXTURES, against_codes, described, f1, has_details, label, read_rows
from radscore.annotators.findings import STATE_NAMES
from radscore.annotators.mentions.roles import WORD_LISTS
from radscore.annotators.mentions.vocabulary import built_in_entries
from standins.samples import sample_reports
from support.shared_data import shared_path

# Where the rules and the fixtures differ.
DIFFERENCES = {
    "development": {"Costophrenic angle blunting on the left."},
    "held_out": {
        "Both costophrenic angles are sharp.",
        "No evidence of pneumothorax following insertion of a right chest drain.",
    },
    "second_set_misses": {
        "Globular heart raising concern for pericardial effusion.",
        "Left atrial enlargement.",
        "increased density behind the heart with air bronchograms .",
        "A skin fold mimics a pneumothorax.",
    },
}
STYLE_DIFFERENCES = {
    "development": {
        "Lack of effusion argues against heart failure.",
        "volume loss in the left lower lobe with a small effusion .",
        "Pneumothorax resolved, tube out.",
    },
    "held_out": {
        "The effusion obscures the left base, so underlying consolidation cannot be assessed.",
        "# R 7th rib, no PTX",
        "It is unclear whether the basal opacity represents pneumonia, "
        "but there is definitely a right effusion.",
    },
}


def summary(text):
    """Each mention, as in "Edema present mild"."""
    (reading,) = label([text])
    return "; ".join(
        " ".join(filter(None, [mention.finding, STATE_NAMES[mention.state], *mention[4:]]))
        for mention in reading.mentions
    )


@pytest.mark.parametrize("part", DIFFERENCES)
def test_the_hard_sentences(part):
    rows = read_rows(FIXTURES / f"findings_{part}.jsonl")
    readings = label([row["text"] for row in rows])
    wrong = {
        row["text"] for row, read in zip(rows, readings, strict=True) if described(read) != row["labels"]
    }
    assert wrong == DIFFERENCES[part]


@pytest.mark.parametrize("part", STYLE_DIFFERENCES)
def test_the_sentences_in_many_styles(part):
    """Their labels give only the absences and details that the text is about."""
    rows = read_rows(FIXTURES / f"findings_styles_{part}.jsonl")
    answers = map(described, label([row["text"] for row in rows]))
    wrong = {
        row["text"]
        for row, answer in zip(rows, answers, strict=True)
        if not has_details(answer, row["labels"])
    }
    assert wrong == STYLE_DIFFERENCES[part]


def test_agreement_with_the_human_codes_does_not_fall_below_the_cards():
    assert round(f1(*against_codes(shared_path("data"), ["train", "val"])), 3) >= 0.901


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NG tube tip is not well seen.", "Support Devices present"),
        ("The tip of the NG tube is not seen.", "Support Devices present"),
        (
            "Neither the pneumothorax nor the effusion has increased.",
            "Pneumothorax present stable; Pleural Effusion present stable",
        ),
        ("Neither effusion nor edema has developed.", "Pleural Effusion absent; Edema absent"),
        ("Compared to the study from 2 days ago, a pneumothorax was identified.", "Pneumothorax present"),
        ("In comparison with the film of yesterday, an effusion was seen.", "Pleural Effusion present"),
        ("In comparison to previous bibasilar atelectasis.", "Atelectasis present bilateral"),
        ("There is a nodule. This is not present on the CT from 2019.", "Lung Lesion present new"),
        ("No kinking of the catheter.", "Support Devices present"),
        (
            "Removal of the ET tube and placement of a tracheostomy.",
            "Support Devices absent resolved; Support Devices present new",
        ),
        ("This is unlikely to represent pneumonia.", "Pneumonia uncertain"),
        ("Opacity likely reflects atelectasis.", "Lung Opacity present; Atelectasis uncertain"),
        ("Left base opacity ?infection.", "Lung Opacity present left; Pneumonia uncertain"),
        ("Effusion? Cardiomegaly.", "Pleural Effusion uncertain; Cardiomegaly present"),
        ("Consider oblique views to exclude a nodule.", ""),
        ("Overlapping ribs could obscure a nodule.", ""),
        ("No pneumothorax - small effusion", "Pneumothorax absent; Pleural Effusion present mild"),
        ("No edema (small effusion persists).", "Edema absent; Pleural Effusion present mild stable"),
        (
            "No edema, left effusion, or a mass.",
            "Edema absent; Pleural Effusion absent left; Lung Lesion absent",
        ),
        ("The heart is obscured by the large left effusion.", "Pleural Effusion present left severe"),
        ("Heart size normal, large hiatus hernia.", "Cardiomegaly absent"),
        ("Heart size is normal or mildly enlarged.", "Cardiomegaly uncertain"),
        ("Previous pneumonia has improved.", "Pneumonia present better"),
        ("The effusion has all but resolved.", "Pleural Effusion present better"),
        ("The tube has been withdrawn and now ends above the carina.", "Support Devices present"),
        ("Enlarged mediastinal lymph nodes.", ""),
        ("Increased soft tissue behind the heart.", ""),
        ("A skin fold mimics a pneumothorax.", ""),
        ("Right pneumothorax, not seen on the previous film.", "Pneumothorax present right new"),
        ("There is a nodule which was not present previously.", "Lung Lesion present new"),
        ("There is a right effusion, none on the left.", "Pleural Effusion present right"),
        ("The right effusion is small and the left breast is absent.", "Pleural Effusion present right mild"),
        (
            "The left pneumothorax has resolved but the right is larger.",
            "Pneumothorax absent left resolved; Pneumothorax present right worse",
        ),
        ("The effusion has not been completely drained.", "Pleural Effusion present better"),
        ("pneumonia ca n't be excluded .", "Pneumonia uncertain"),
        ("Nodular density at the left base.", "Lung Lesion present left"),
        ("Masslike opacification.", "Lung Opacity present; Lung Lesion present"),
        ("Reticular-nodular opacities.", "Lung Opacity present"),
        ("Lungs are clear airspace disease.", "Lung Opacity absent"),
        ("Edema and effusions have improved.", "Edema present better; Pleural Effusion present better"),
        ("bone: no fracture heart: mildly enlarged", "Fracture absent; Cardiomegaly present mild"),
        ("Edema: No Effusion: Yes", "Edema absent; Pleural Effusion present"),
        ("Pneumothorax: No pneumothorax.", "Pneumothorax absent"),
        ("Pleural effusion:\nNone\nPneumothorax:\nNone", "Pleural Effusion absent; Pneumothorax absent"),
        ("| Edema | absent |\n| Cardiomegaly | present |", "Edema absent; Cardiomegaly present"),
        ("Lines and tubes:\nFindings: edema", "Edema present"),
        (
            "INDICATION: Fever. Pneumonia in May.\nEdema.\nIMPRESSION: No mass.",
            "Edema present; Lung Lesion absent",
        ),
        ("INDICATION:\n\nEdema.\nPneumonia.\n\nFINDINGS: No mass.", "Lung Lesion absent"),
        ("History: cough. The heart is enlarged. Impression: none.", "Cardiomegaly present"),
        ("CLINICAL INDICATION Pneumonia FINDINGS No edema", "Edema absent"),
        # A sign yields to a denial of its finding, and only to that.
        ("Mild vascular congestion without overt edema.", "Edema absent"),
        ("No edema. Vascular congestion.", "Edema absent"),
        ("Vascular congestion. No new edema.", "Edema present; Edema absent"),
        ("Vascular congestion. No congestive changes.", "Edema present; Edema absent"),
        ("Edema. No vascular congestion.", "Edema present; Edema absent"),
        ("Vascular engorgement is within normal limits.", "Edema absent"),
        # The past.
        ("Previous right lower lobe pneumonia.", ""),
        ("Prior CT showed a nodule and an effusion.", ""),
        ("The prior study showed edema.", ""),
        ("There was edema on the prior film, but there is only cardiomegaly now.", "Cardiomegaly present"),
        ("The heart was normal on the prior study and is now enlarged.", "Cardiomegaly present"),
        ("There is a nodule that was seen on the prior CT.", "Lung Lesion present"),
        ("Compared to the prior study, an effusion was noted.", "Pleural Effusion present"),
        ("Previously demonstrated effusion.", "Pleural Effusion present"),
        ("A chest tube was placed yesterday.", "Support Devices present"),
        (
            "The chest tube was removed yesterday with a residual pneumothorax.",
            "Support Devices absent resolved; Pneumothorax present",
        ),
        (
            "Yesterday the drain was removed, pneumothorax.",
            "Support Devices absent resolved; Pneumothorax present",
        ),
        ("A biopsy was performed 2 days ago, with a pneumothorax.", "Pneumothorax present"),
        ("A CT was performed last year and showed a nodule.", ""),
        ("The prior study showed a chest tube and an effusion.", "Support Devices present"),
        ("An effusion was seen yesterday, with atelectasis.", ""),
        ("Prior CABG mild edema.", "Edema present mild"),
        ("Opacity, not well seen on the prior film.", "Lung Opacity present new"),
        # The sentence before.
        ("There was an effusion on the prior film. It is unchanged.", "Pleural Effusion present stable"),
        ("There is a nodule. This was not seen on the CT.", "Lung Lesion present"),
        ("There is a nodule. It is not seen on the lateral view.", "Lung Lesion present"),
        ("Effusion. This patient has improved.", "Pleural Effusion present"),
        ("Effusion. There was a rash. It has resolved.", "Pleural Effusion present"),
        ("Opacity. This is indeterminate.", "Lung Opacity present"),
        # Where a list's lead-in ends.
        (
            "No evidence of:\n1. Edema\n2. Mass\nCardiomegaly.",
            "Edema absent; Lung Lesion absent; Cardiomegaly present",
        ),
        ("No evidence of:\n- Edema\n\n- Cardiomegaly", "Edema absent; Cardiomegaly present"),
        ("- No:\n  - edema\n- Cardiomegaly", "Edema absent; Cardiomegaly present"),
        ("History:\n- CHF\n- Findings: mass\n- Cardiomegaly", "Lung Lesion present; Cardiomegaly present"),
        ("No comparison available:\n- Edema\n- Mass", "Edema present; Lung Lesion present"),
        # Spelling.
        (
            "Pnuemonia, atelectesis and efffusion.",
            "Pneumonia present; Atelectasis present; Pleural Effusion present",
        ),
        ("Left hemithorax after thoracotomy, injection and infusion.", ""),
        ("Effusions, right larger than left.", "Pleural Effusion present bilateral"),
        ("Heart size is mildly increased since Monday.", "Cardiomegaly present worse"),
    ],
)
def test_constructions(text, expected):
    assert summary(text) == expected


@pytest.mark.parametrize(
    ("text", "earned"),
    [
        *((text, True) for text in ["Normal.", "No acute findings.", "Normal chest.", "ETT in place."]),
        *((text, True) for text in ["The effusion has resolved.", "Lungs are clear. Clips in the abdomen."]),
        *((text, False) for text in ["", " . ", "The weather is normal.", "Knee: no fracture."]),
        *((text, False) for text in ["Indication: chest pain.", "I cannot interpret chest X-ray images."]),
        *((text, False) for text in ["Possible edema.", "No acute findings. Old rib fracture."]),
    ],
)
def test_no_finding_needs_a_chest_without_pathology(text, earned):
    assert STATE_NAMES[label([text])[0].states[-1]] == ("present" if earned else None)


@pytest.mark.parametrize("start", ["", "İİİ ß ﬃ 😀. ", "e\u0301\r\n\r\n"])
def test_spans_point_into_the_original_text(start):
    text = f"{start}No pleural\neﬀu\u00adsion. The HEART is enlarged; œdema."
    spans = [text[mention.start : mention.end] for mention in label([text])[0].mentions]
    assert spans == ["pleural\neﬀu\u00adsion", "HEART is enlarged", "œdema"]


def test_case_and_spaced_punctuation_change_no_label():
    reports = sample_reports(200)
    expected = [reading.states for reading in label(reports)]
    for rewrite in (str.upper, lambda text: text.lower().replace(".", " .").replace(",", " ,")):
        assert [reading.states for reading in label(list(map(rewrite, reports)))] == expected


def test_no_built_in_phrase_has_two_meanings():
    meanings = defaultdict(set)
    for heading, phrase in built_in_entries():
        if heading[0] not in WORD_LISTS:
            meanings[phrase].add(heading)
    assert [phrase for phrase, headings in meanings.items() if len(headings) > 1] == []


def test_congestion_without_edema_is_neither_edema_nor_a_normal_study():
    (reading,) = label(["Pulmonary vascular congestion without edema."])
    labels = reading.to_dict()["labels"]
    assert (labels["Edema"], labels["No Finding"]) == ("absent", None)
