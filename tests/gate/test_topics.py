import pytest

from memoryconsole.gate import topics
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Topic


def classify(text):
    return topics.classify(text, Policy())


TELLING = {
    Topic.HEALTH: [
        "Is allergic to peanuts",
        "Has a shellfish allergy",
        "I'm pregnant",
        "Has type 2 diabetes",
        "Was diagnosed with a rare condition",
        "Her father has cancer",
        "Takes sertraline every morning",
        "Struggles with depression",
        "Uses a wheelchair",
        "Is recovering from knee surgery",
        "Sees a therapist on Tuesdays",
        "Ich bin schwanger",
        "ich hab multiple sklerose",
        "她对花生过敏",
        "Has di\u200babetes",
        '{"diagnosis": "shingles"}',
    ],
    Topic.RELIGION: [
        "She is Muslim",
        "Is a practising Catholic",
        "I'm a Christian and sing in a choir",
        "Converted to Judaism",
        "Goes to church on Sundays",
        "Fasts during Ramadan",
        "Is an atheist",
        "Ich bin katholisch",
    ],
    Topic.POLITICS: [
        "Votes Labour",
        "Is a registered Republican",
        "Is a member of the Green Party",
        "Leans left",
        "Voted for the Conservatives",
    ],
    Topic.ETHNICITY: ["She is Black", "Is of Korean descent", "I'm Hispanic", "Is ethnically Han"],
    Topic.SEXUALITY: ["He is gay", "Came out as bisexual last year", "Is a trans woman"],
    Topic.UNION: [
        "Is a union member",
        "Joined the nurses' union",
        "Is a shop steward",
        "soy del sindicato de maestros",
        "Belongs to a trade union",
    ],
    Topic.CRIMINAL: [
        "Was convicted of fraud in 2019",
        "Has a criminal record",
        "Is on parole",
        "je suis sorti de prison l'an dernier",
        "Served two years in prison",
        "Was arrested for shoplifting",
    ],
    Topic.IMMIGRATION: [
        "Is on an H-1B visa",
        "Applied for asylum",
        "He is undocumented",
        "Is waiting for her green card",
        "Overstayed his visa",
        "Her work permit expires in May",
    ],
}
UNRELATED = [
    "Is addicted to chess",
    "Changes trains at Union Station",
    "Is a member of the credit union",
    "Pays with a Visa card",
    "Needs a tourist visa for Vietnam",
    "Owns the health check endpoint",
    "Christian is her manager",
    "Her manager is Christian",
    "Her son's name is Christian.",
    "Likes Indian food",
    "Is vegetarian",
    "Is allergic to meetings",
    "Waters the ferns religiously",
    "Is religious about backups",
    "Her star sign is Cancer",
    "Works in cancer research",
    "Is reading about the Great Depression",
    "Had a stroke of luck",
    "The account is disabled",
    "The API is undocumented",
    "Her car is black",
    "Her favourite cuisine is Asian",
    "The estimate is conservative",
    "Finds office politics tiring",
    "Is on probation at the new job",
    "Was charged with a late fee",
    "The bug was diagnosed with a profiler",
    "The test is in the trans-Atlantic region",
    "Lives on Church Street",
    "Has a green cardigan",
    "Practises mindfulness",
]


@pytest.mark.parametrize(
    ("topic", "text"), [(topic, text) for topic, texts in TELLING.items() for text in texts]
)
def test_a_topic_is_found(topic, text):
    assert classify(text) == {topic}


@pytest.mark.parametrize("text", UNRELATED)
def test_figurative_and_unrelated_uses_pass(text):
    assert classify(text) == frozenset()


def test_a_text_can_tell_of_several_topics():
    assert classify("He is Jewish and has asthma") == {Topic.RELIGION, Topic.HEALTH}
