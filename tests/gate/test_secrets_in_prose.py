"""Stated passwords go in every supported language, and values that only look secret stay."""

import string

import pytest

from memoryconsole.gate.minimise import Minimiser, says_something
from tests import fakes
from tests.fakes import noise
from tests.imports.steps import act, preview
from tests.support import as_owner, columns_holding

WEAK, PIN = fakes.weak_password(), noise(4, "3456789")
CARD, SPACED = fakes.card(), fakes.card(gap=" ")
COMMIT = noise(40, "0123456789abcdef")
# For each language: a password and nothing else, a change, a code, and talk about passwords.
LANGUAGES = [
    "My password should be {}|I set the password as {}|Door code: {}|The password is mine",
    "mon mot de passe c'est {}|J'ai changé mon mdp en {}|Le code de la porte est {}."
    "|Mot de passe : oublié",
    "Mein Passwort heißt {}|Habe das Kennwort auf {} gesetzt|Der Türcode ist {}"
    "|Das Passwort ist ungültig",
    "Mi contraseña será {}|Cambié la contraseña por {}|Mi NIP es {}|La contraseña es segura.",
    "La mia password sarà {}|Ho cambiato la password con {}|Il codice di sblocco è {}"
    "|La password è sbagliata",
    "Minha senha eh {}|Mudei minha senha pra {}|O código do cofre é {}|A senha é inválida.",
    "Mijn wachtwoord luidt {}|Wachtwoord gewijzigd naar {}|De code van de kluis is {}"
    "|Het wachtwoord is onjuist.",
    "Moim hasłem jest {}|Zmieniłem hasło na {}|Kod do alarmu to {}|Hasło to tajemnica",
    "Мой пароль будет {}|Сменила пароль на {}|Код от сейфа: {}|Пароль: не помню",
    "Benim şifrem {}|Şifremi {} yaptım|Kapı kodu {}|Şifrem güvenli",
    "私のパスワードは、{}です|パスワードを{}に設定した|解除コードは{}|パスワードは2024年に変えた",
    "我的密码就是{}|密码已经改为{}了|解锁码是{}|密码是用bcrypt加密的",
    "제 비번은 {}입니다|비밀번호를 {}로 변경했어요|핀 번호는 {}이에요|비밀번호는 2023년에 바꿨어요",
]
SECRETS = [
    ("Mon mot de passe c’est {}", "soleil"),
    ("Mot de passe\u202f: {}", "éléphant"),
    ("The password is\u00a0{}", WEAK),
    ("Le mot de passe du wifi : « {} »", "petit chat noir"),
    ("Mein Passwort ist {}, mein Hund heißt Rex", "blauer Himmel"),
    ("Senha: {} Usuário: ana", "abacaxi"),
    ('{{"senha": "{}", "user": "ana"}}', "abacaxi"),
    ("Mi usuario es ana92 y mi contraseña es {}", WEAK),
    ("Uso {} como contraseña", WEAK),
    ("mdp wifi {}", WEAK),
    ("Şifrem {}'tür", WEAK),
    ("パスワードは「{}」です", "さくらもち"),
    ("密码是{}", "小猫123"),
    ("Meine Geheimzahl ist {}", "1984"),
    ("Mein Passwort ist {} seit Mai", noise(300)),
    ("Card for the booking: {}", SPACED),
    ("Pays for the order with {}", SPACED),
    ("Use for tickets: {}", SPACED),
    ("Orders: {} is her card", SPACED),
    ("Her card is {}", "5173 5432 6379 8000"),
    ("name/{}/1227", CARD),
    ("Her ID is {}", fakes.ssn()),
    ("Fixed it, the new key we got is {}", COMMIT),
    ("the door code is {}", f"A{PIN}"),
    ("My door code {} works", f"{PIN}z"),
    ("Gate code: {}", f"{PIN}B#"),
    ("The alarm code for the office is {}.", f"C{PIN}X"),
    ("The code for the front door is {}", f"{PIN[:2]}AB{PIN[2:]}"),
    ("I changed the locker combination to {}", f"{PIN}B"),
    ("{} is the door code", f"A{PIN}"),
    ("{} opens the side door", f"A{PIN}"),
    ("my pin is {}", f"a{PIN}"),
    ("Türcode {}", f"{PIN}5z"),
    ("Unser Haustürcode ist {}", f"{PIN}5z"),
]
ORDINARY = [
    "Ports in use: 5173 5432 6379 8000",
    "In use: 5173 5432 6379 8000",
    "Visited in 2204 2008 2012 2016",
    f"Daily steps this week: 7211 {SPACED} 9034",
    f"The tracking number for the sofa is {CARD}",
    f"Meine Bestellnummer ist {CARD}",
    f"快递单号{CARD}",
    f"The tweet id is {CARD}",
    f"See https://shop.example/status/{CARD}",
    f"Saved as scan_{CARD}.pdf",
    "The class is Utf8ToBase64UrlEncoderV2Impl",
    "The token parser is Sha256HmacToBase32V2Signer",
    "The model is Wav2Vec2ForCTCWithLMHeadV2 from the hub",
    "Installed Python@3 and OpenSSL@3 with brew",
    "The crash is at Outer$Inner2, see AcmeWeb#1234 for more",
    f"The login regression came from {COMMIT}",
    "The access token is v2.14.0-rc.3 compatible",
    "Olvidé la contraseña y mi usuario es ana92",
    "Le gestionnaire de mot de passe est Dashlane",
    "Passwort vergessen für Konto 123456",
    "Cambió su contraseña en 2020",
    "The door alarm shows error code E4012",
    "The door code is 6-digit, and I am in room B1204",
    "The security code is ISO27001 compliant",
    "The access code is 100ms slower",
    "The code for the garage door is ESP32 firmware",
    "The gate code is B12",
    "Pin PA10 drives the LED, and PB12 is the reset pin",
    "The pin is PA10",
    "Pin 1080p as the default",
    "Bought a KP2000 keypad",
]


def removes(template, secret):
    cleaned = Minimiser().text(template.format(secret))
    assert cleaned == template.format("[removed]")
    assert Minimiser().text(cleaned) == cleaned
    return cleaned


@pytest.mark.parametrize("sentences", LANGUAGES, ids=range(len(LANGUAGES)))
def test_a_stated_password_or_code_goes_and_talk_about_one_stays(sentences):
    alone, changed, code, talk = sentences.split("|")
    assert not says_something(removes(alone, WEAK))
    removes(changed, WEAK)
    removes(code, PIN)
    assert Minimiser().text(talk) == talk


@pytest.mark.parametrize(("template", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_the_value_goes_and_the_rest_stays(template, secret):
    removes(template, secret)


@pytest.mark.parametrize("text", ORDINARY, ids=range(len(ORDINARY)))
def test_an_ordinary_value_stays(text):
    assert Minimiser().text(text) == text


def test_random_tokens_are_not_taken_for_names_nor_cards_for_lists():
    for seed in range(300):
        removes("She read out {} on the call", fakes.card("45"[seed % 2] + "1", gap=" ", seed=seed))
    tokens = (noise(32, string.ascii_letters + string.digits, seed) for seed in range(300))
    assert sum(each in Minimiser().text(f"Try {each} next") for each in tokens) <= 6


def test_a_field_may_be_named_in_another_language():
    given = {"mot_de_passe": "soleil", "db_passwort": "sonne", "пароль": "кот", "ville": "Lyon"}
    assert Minimiser().json(given) == dict.fromkeys(given, "[removed]") | {"ville": "Lyon"}


def test_a_write_keeps_ordinary_values_and_loses_a_french_password(agent):
    for text in ("Ports in use: 5173 5432 6379 8000", "The class is Utf8ToBase64UrlEncoderV2Impl"):
        assert agent.remember(text)["content"] == text
    stored = agent.remember(f"J'habite à Lyon et mon mot de passe c'est {WEAK}")
    assert stored["content"] == "J'habite à Lyon et mon mot de passe c'est [removed]"
    assert columns_holding(WEAK) == set()


def test_a_door_code_with_a_letter_is_not_stored(agent):
    stored = agent.remember(f"I live in Cork and the door code is A{PIN}z")
    assert stored["content"] == "I live in Cork and the door code is [removed]"
    assert columns_holding(f"A{PIN}z") == set()


def test_a_row_that_was_staged_with_its_password_loses_it_when_it_is_imported(agent, mira):
    path = preview(mira, "Habite à Lyon")
    as_owner("UPDATE transfer_row SET content = content || %s RETURNING id", f", mdp wifi {WEAK}")
    assert columns_holding(WEAK)
    act(mira, path, "start")
    assert [each["content"] for each in agent.list()] == ["Habite à Lyon, mdp wifi [removed]"]
    assert columns_holding(WEAK) == set()
