"""Which languages a text may be in, judged by its little words and its letters."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

ENGLISH = "english"
_LITTLE_WORDS = {
    ENGLISH: """a about am an and any are as at be been but by can could d did do does for from had
        has have he her hers him his how i if in into is it its ll m me my of on or our re s she
        should so t that the their them then there these they this those to us ve was we were what
        when where which who whom why will with would you your""",
    "german": """aber als am an auch auf aus bei bin das dass dem den der des die du ein eine einem
        einen einer er es für gibt habe haben hat ich ihr ihre im in ist mein meine meinen mich mir
        mit nach oder sein seine sich sie sind so um und vom von wann war warum was welche welcher
        welches wer wie will wir wird wo zu zum zur über""",
    "french": """a ai as au aux avec c ce ces cette comment d dans de des du elle en est et il ils j
        je l la le les leur m ma me mes mon ne nous on ont ou où par pour pourquoi qu quand que quel
        quelle quelles quels qui quoi s sa se ses son sont suis sur t tu un une vous y à été""",
    "spanish": """a al como con cuando cuál cuáles cuándo cómo de del dónde el ella en es esta este
        está fue ha has hay he la las le lo los me mi mis o para pero por que quién qué se son su
        sus te tengo tiene tu un una y yo él""",
    "italian": """a ai al alla che chi ci come con cosa d da dei del della delle di dove e gli ha
        hanno ho i il in io l la le lei lo lui ma me mi mia miei mio nel nella o per perché qual
        quale quali quando si sono su sua suo un una uno è""",
    "portuguese": """a ao as com como da das de do dos e ela ele em está eu foi for mas me meu minha
        na nas no nos o onde os ou para por quais qual quando que quem se seu sua são tem tenho um
        uma você à é""",
    "dutch": """aan als ben bij dat de die dit een en er haar had heb hebben heeft het hij hoe ik in
        is je maar me met mijn naar of om ook op te uit van voor waar waarom wanneer was wat we
        welke wie wij ze zij zijn""",
    "swedish": """att av de den det du en ett från för han hans har hennes hon hur i jag med men mig
        min mina mitt när och om på sig sin som till vad var varför vem vi vilka vilken är""",
    "danish": """af at de den der det du en er et for fra han hans har hendes hun hvad hvem hvilken
        hvor hvordan hvornår i jeg med men mig min mine mit og om på sig sin som til var vi""",
    "norwegian": """at av de den det du en er et for fra han hans har hennes hun hva hvem hvilken
        hvor hvordan i jeg med meg men min mine mitt når og om på seg sin som til var vi å""",
    "finnish": """että he hän hänellä hänen ja kanssa kuka kun me mikä milloin minulla minun minä
        missä miten mitä mutta myös olen oli on ovat se sinä tai tämä""",
    "hungarian": "a az de egy ez hogy hogyan hol is ki meg mi mikor mit vagy van volt én és ő",
    "romanian": """a am are au care ce cine cu cum când de din ea el este eu la lui mea meu o pe
        pentru sau se sunt să un unde în și""",
    "turkish": "ama ben benim bir bu da de hangi ile için kim mi mı nasıl ne nerede o onun ve veya",
    "russian": """а был была были было в вы где да для его ее её за и из или как какая какие какой к
        когда кто ли меня мне мой моя мы на но о он она они от по почему с со ты у что это я""",
}
LITTLE_WORDS = {name: frozenset(words.split()) for name, words in _LITTLE_WORDS.items()}
LETTERS = {
    "german": "äöüß",
    "french": "àâçèéêëîïôùûœ",
    "spanish": "áéíñóúü",
    "italian": "àèéìòù",
    "portuguese": "àáâãçéêíóôõú",
    "dutch": "éëï",
    "swedish": "åäöé",
    "danish": "åæøé",
    "norwegian": "åæøé",
    "finnish": "äö",
    "hungarian": "áéíóöúüőű",
    "romanian": "âîășțşţ",
    "turkish": "çöüğış",
}
# Little words elsewhere that mean something in English, or are names. These are never dropped.
_AMBIGUOUS = """
    ai al als au ben bin care ci come comment con da den die dos dove ella er eu hans hat hay io la
    ma men met mia min mine mit na nas no op os par per pour se sin son till um un van var volt war
"""
AMBIGUOUS = frozenset(_AMBIGUOUS.split())
# With no clue at all, these are tried.
COMMON = ("german", "french", "spanish", "italian", "portuguese", "dutch", "swedish")
SPOKEN_IN = {
    word: tuple(name for name, words in LITTLE_WORDS.items() if word in words)
    for word in chain.from_iterable(LITTLE_WORDS.values())
}


def _fits(word: str) -> tuple[str, ...]:
    if word.isascii() or word in SPOKEN_IN:
        return SPOKEN_IN.get(word, ())
    marked = {letter for letter in word if "\xdf" <= letter <= "\u024f"}
    if not marked:
        return ()
    return tuple(name for name, letters in LETTERS.items() if marked.issubset(letters))


def votes(words: Iterable[str]) -> Counter[str]:
    """Count how many different words, in lower case, point to each language."""
    return Counter(chain.from_iterable(map(_fits, set(words))))


def is_english(clues: Counter[str]) -> bool:
    counts = list(clues.values())
    return bool(counts) and clues[ENGLISH] == max(counts) and counts.count(clues[ENGLISH]) == 1


def likely(clues: Counter[str]) -> tuple[str, ...]:
    """Return the languages besides English to stem by. The fewer the clues, the more there are."""
    if is_english(clues):
        return ()
    best = max(clues.values(), default=0)
    leaders = [name for name in LETTERS if clues[name] and clues[name] >= 0.7 * best]
    # A single clue may be a name or a borrowed word.
    return tuple(leaders if best > 1 else dict.fromkeys([*leaders, *COMMON]))


def little_words(clues: Counter[str]) -> frozenset[str]:
    """Return the little words of the text's language, if that is clear and is not English."""
    best = max(clues.values(), default=0)
    if best <= max(clues[ENGLISH], 1):
        return frozenset()
    return frozenset().union(*(LITTLE_WORDS[name] for name in clues if clues[name] == best))
