import pytest

from ontokit.linking.vetoes import veto

APART = {
    "negation": """
        no scoliosis | scoliosis; ulcer w/o bleeding | ulcer with bleeding; nontoxic goiter |
        toxic goiter; non-ferrous metals | ferrous metals; unstable angina | stable angina;
        atypical mole | typical mole; asymetric face | symmetric face; irregular verbs |
        regular verb; ulcer with bleeding, without pain | ulcer with pain, without bleeding;
        gluten-free bread | gluten bread; reflexes absent | reflexes; café sans sucre | café sucre;
        doesn't walk | does walk; un-stable angina | stable angina; gout ruled out | gout;
        (-) gout | gout; glutenfree bread | gluten bread; aucune fracture | fracture
    """,
    "doubt": """
        gout? | gout; r/o gout | gout; suspected gout | gout; former smoker | smoker;
        acute embolism | history of embolism
    """,
    "number": """
        type 1 diabetes | type 2 diabetes; factor VIII | factor VII; stage IIa | stage IIb;
        third degree burn | first degree burn; 2nd rib | 3rd rib; hepatitis A | hepatitis;
        vitamin B12 | vitamin B1; trisomy X | trisomy 10; 1.5 mg | 15 mg; age <5 | age >5;
        grade 1 stage 2 | grade 2 stage 1; CD4+ | CD4-; \u03b1 chain | beta chain; two legs | legs;
        type 1 stage 2 | stage 1 type 2; .5 mg | 5 mg; 1/2 year | 1-2 year; C# books | C books;
        type deux | type trois
    """,
    "side": """
        left knee | right knee; knee | knee, left; bilateral cataract | unilateral cataract;
        left to right shunt | right to left shunt
    """,
    "direction": """
        anemia due to bleeding | bleeding due to anemia; gout causing pain | pain causing gout;
        large head and small hands | large hand and small head; left arm and right leg |
        left leg and right arm; histoire de la science | science de la histoire
    """,
    "opposite": """
        hypertension | hypotension; hyperkalaemia | hypokalemia; hyper tension | hypotension;
        acute embolism | chronic embolism; abduction | adduction; intracranial | extracranial;
        microcephaly | macrocephalic; colectomy | colotomy; colostomy | colotomy; ileum | ilium;
        sodium nitrate | sodium nitrite; imports | exports; employer | employee; inpatient |
        outpatient; prenatal care | postnatal care; subclinical | clinical; males | females;
        high salt, low fat | low salt, high fat; painless | painful; dysphagia | dysphasia;
        seropositive | seronegative; panhypopituitarism | panhyperpituitarism; menswear |
        womenswear; northeast | northwest; 5 mg | 5 mcg; hipertensión | hipotensión;
        tumeur bénigne | tumeur maligne; fractura abierta | fractura cerrada
    """,
}
ALIKE = """
    type II diabetes | Diabetes, type 2; second rib | 2nd rib; non-toxic goitre | nontoxic goiter;
    Crohn's disease | crohn disease; oedema | edema; anaemia | anemia; lack of a rib | absent rib;
    ulcer w/o pain | ulcer, without mention of pain; left_knee | knee, left; hypertenson |
    hypertension; asthma, not otherwise specified | asthma; kidney failure | renal failure;
    acute and chronic pain | chronic and acute pain; factor X | factor 10; hyper-tension |
    hypertension; abnormality of the eye | eye abnormalities; intra-abdominal | intraabdominal;
    cancer of head and neck | head and neck cancer; h/o gout | history of gout; gout? |
    possible gout; cuts & burns | burns and cuts
"""


def pairs(text):
    return [[" ".join(name.split()) for name in pair.split("|")] for pair in text.split(";")]


@pytest.mark.parametrize(("reason", "a", "b"), [(r, *p) for r in APART for p in pairs(APART[r])])
def test_a_difference_of_meaning_is_vetoed_both_ways(reason, a, b):
    assert (veto(a, b), veto(b, a)) == (reason, reason)


@pytest.mark.parametrize(("a", "b"), pairs(ALIKE))
def test_a_difference_of_wording_is_not(a, b):
    assert (veto(a, b), veto(b, a)) == ("", "")


def test_a_known_word_is_no_typo_of_another():
    known = {"butter", "batter", "batters", "tumour", "tumor"}
    assert veto("butter mix", "batter mix", known) == "another word"
    assert not veto("butter mix", "batter mix")
    assert not veto("batters", "batter", known)
    assert not veto("tumour", "tumor", known)
