"""The words with which people state a password or a code, in languages other than English."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Language:
    """Each text lists patterns for words, with spaces between them. In a pattern, _ is a space."""

    password: str
    # Names for a PIN and the like, whose value is never a plain word.
    code: str
    copula: str
    # What may stand just before the value: "now", "simply".
    fillers: str = ""
    # The two halves of "changed it to".
    change: str = ""
    to: str = ""
    # What stands between a value and a label after it: "as my".
    as_: str = ""
    # What ends a clause: "and", or a polite ending.
    clause_ends: str = ""
    # Articles, possessives and prepositions. None is a password, or comes just before one.
    small: str = ""
    # "User" and "account": what follows one is a name.
    user: str = ""
    # What is said about a password: "expired", "too short".
    remarks: str = ""
    # The forms of adjectives and participles. After "is", such a word is taken for a remark.
    adjectives: str = ""
    # In "the manager of passwords is", the sentence is not about the password.
    of: str = ""
    # Its speakers also say "password" and "PIN", and no English sentence could be read as theirs.
    borrows: bool = True
    # What a password is for comes after the label, as in "the password for the bank".
    qualifies_after: bool = True
    # Spaces stand between its words, endings included.
    spaced: bool = True


FRENCH = Language(
    password="mots?[_-]de[_-]passe mdp phrase_(?:de_passe|secrète)",
    code=r"""digicode nip code_(?:pin|secret|confidentiel|wi-?fi|puk|d['’](?:accès|entrée))
        code(?=_d[eu]_(?:\w{2,3}_|l['’])?(?:carte|port|alarme|coffre|cadenas|immeuble|téléphone))
        code_d[eu]_(?:déverrouillage|sécurité|wi-?fi)""",
    copula="c['’]?est c['’]était est était sera reste devient",
    fillers="le maintenant désormais toujours juste simplement bien donc",
    change=r"chang\w+ modifi\w+ remplac\w+ réinitialis\w+ mis défini",
    to="en par pour à",
    user="utilisateur identifiant compte",
    as_=r"comme (?:c['’])?est",
    of="de du",
    clause_ends="et mais ou car donc si parce",
    small=r"""le la les un une des du de d['’]\w+ l['’]\w+ mon ma mes ton ta son sa notre votre leur
        à au aux en dans sur sous pour par avec sans chez depuis avant après ce cet celui""",
    remarks="""pas plus trop très assez si tout déjà encore ici là où quoi quel même aucun rien
        court long fort faux bon mauvais secret sûr vide requis perdu connu inconnu correct
        incorrect valide invalide simple facile difficile complexe robuste solide nul ancien nouveau
        écrit inscrit compromis obsolète oublié expiré obligatoire""",
    adjectives=r"\w+(?:é|ée|és|ées|ble|ique|aire|oire|ant|ent|if|eux|el|al)",
)
GERMAN = Language(
    password=r"\w{0,20}(?:passwort|kennwort|paßwort) passphrase",
    code=r"""geheim(?:zahl|nummer|code) pin-?(?:code|nummer) (?:wlan|netzwerk)-?schlüssel
        (?:tür|zugangs|alarm|tresor|entsperr|sicherheits|schloss|garagen|handy|wlan)-?code
        (?:haus|wohnungs|eingangs)tür-?code
        code(?=_(?:für|vom|zum|zur|der|des)_(?:\w{3,6}_)?\w{0,9}(?:tür|tresor|alarm|schloss|safe))""",
    copula="ist lautet heißt heisst war wäre bleibt",
    fillers="jetzt nun übrigens einfach immer noch aktuell wieder die",
    change=r"\w{0,4}änder\w+ \w{0,8}setz\w+ \w{0,4}stell\w+",
    to="auf zu in",
    user="benutzer nutzer konto",
    as_="als ist",
    clause_ends="und aber oder weil denn wenn falls dass",
    small=r"""der die das den dem des k?ein\w{0,2} [mds]ein\w{0,2} ihr\w{0,2} unser\w{0,2} im in
        am an auf bei beim mit für fürs von vom zu zum zur seit unter nach vor aus über ohne""",
    remarks="""nicht nichts sehr so schon nur leider weg da hier dort wo was wie mir mindestens
        (?:un)?sicher(?:er)? falsch geheim kurz lang schwach stark leer alt neu gut schlecht gleich
        anders (?:in)?korrekt (?:un)?bekannt pflicht einfach leicht schwer komplex aktiv
        (?:das|der)selbe vergessen abgelaufen erforderlich""",
    adjectives=r"""(?:ab|an|auf|aus|ein|un|zurück)?ge\w+(?:t|en) (?:ver|be|er|hinter)\w+(?:t|en)
        \w+iert \w+(?:ig|lich|isch|bar|los|al)""",
)
SPANISH = Language(
    password="contrase[ñn]a clave_(?:de_acceso|secreta|(?:del?_(?:la_)?)?wi-?fi)",
    code=r"""nip c[oó]digo_(?:pin|secreto) n[uú]mero_secreto
        (?:la|mi|tu|su|nuestra|nueva)_clave(?!_(?:primaria|for[aá]nea|p[uú]blica)) clave(?=:)
        c[oó]digo(?=_del?_(?:\w\w_)?(?:alarma|puerta|portal|caja|candado|acceso|desbloqueo))""",
    copula="es era ser[aá] ser[ií]a sigue_siendo",
    fillers="el la ahora siempre simplemente esta",
    change=r"cambi\w+ actuali\w+ restablec\w+ puse",
    to="a por",
    user="usuario cuenta",
    as_="como de es",
    of="de de_la",
    clause_ends="y pero o porque si aunque",
    small="""el la los las lo un una mi tu su nuestra de del a al en con sin para por desde hasta
        sobre""",
    remarks="""no muy más menos tan demasiado bastante algo nada otra esa cuál qué misma igual mía
        tuya suya (?:in)?segura (?:in)?correcta secreta corta larga débil fuerte fácil difícil
        simple sencilla compleja nueva vieja antigua buena mala errónea robusta olvidada caducada
        obligatoria""",
    adjectives=r"\w+(?:[aií]d[ao]|ble|ria|iva|osa|ica|nte|al)",
)
ITALIAN = Language(
    password="parola_(?:d['’]ordine|d['’]accesso|segreta)",
    code=r"""codice_(?:pin|segreto|d['’]accesso|di_(?:accesso|sblocco|sicurezza))
        codice(?=_del(?:_|la_|l['’])(?:bancomat|cassaforte|allarme|port|cancello|lucchetto|carta))""",
    copula="è é e['’] era sarà sarebbe resta rimane",
    fillers="il ora adesso sempre ancora semplicemente questa",
    change=r"cambi\w+ modific\w+ \w{0,2}impost\w+",
    to="in a con su",
    user="utente conto",
    as_="come è",
    of="di della",
    clause_ends="e(?!['’]) ma o perché se però",
    small=r"""il lo la le un una l['’]\w+ mia mio tua sua suo nostra di a da in con su per senza
        (?:de|a|da|ne|su)l(?:l[aoe]|l['’]\w+)?""",
    remarks="""non troppo molto più meno così già qui lì quella stessa uguale (?:in)?sicura corretta
        segreta corta breve lunga debole forte facile difficile semplice complessa nuova vecchia
        giusta vuota valida richiesta persa scritta compromessa diversa dimenticata scaduta
        obbligatoria""",
    adjectives=r"\w+(?:[aui]t[ao]|ido|bile|ria|iva|osa|ica|nte|ale)",
)
PORTUGUESE = Language(
    password="senha palavra[_-]passe",
    code=r"""c[oó]digo_(?:pin|secreto)
        c[oó]digo(?=_d[eoa]_(?:alarme|porta|portão|cofre|cadeado|acesso|desbloqueio|cartão))""",
    copula="é eh era ser[aá] seria ficou continua(?:_sendo)? vai_ser",
    fillers="o a agora sempre ainda simplesmente essa esta",
    change=r"mud\w+ tro[cq]\w+ alter\w+ redefin\w+",
    to="para pra por",
    user="usuário utilizador conta",
    as_="como de é",
    of="de da",
    clause_ends="e mas ou porque se",
    small="o a os as um uma minha meu tua sua seu nossa de do da em no na com sem para pra por",
    remarks="""não muito mais menos tão bem qual outra mesma igual segredo (?:in)?segura
        (?:in)?correc?ta secreta curta longa fraca forte fácil difícil simples complexa nova velha
        antiga boa ruim grande esquecida expirada obrigatória""",
    adjectives=r"\w+(?:[ai]d[ao]|vel|ria|iva|osa|ica|nte|al)",
)
DUTCH = Language(
    password=r"\w{0,20}(?:wachtwoord|paswoord)",
    code=r"""(?:pin|toegangs|alarm|deur|kluis|ontgrendel|wifi|cijfer)-?code
        code(?=_(?:van|voor)_\w{2,4}_\w{0,9}(?:kluis|deur|alarm|slot|telefoon))""",
    copula="is luidt was wordt blijft",
    fillers="nu gewoon nog steeds altijd trouwens dus",
    change=r"verander\w* \w{0,2}wijzig\w* aangepast ingesteld gezet",
    to="in naar op",
    user="gebruiker rekening",
    as_="als is",
    clause_ends="en maar of want omdat",
    small="de het een geen mijn m['’]n je jouw zijn haar ons van voor in op met bij naar aan sinds",
    remarks="""niet te erg heel al wat hier daar weg kwijt hetzelfde (?:on)?juist (?:in)?correct
        fout goed slecht geheim kort lang zwak sterk leeg oud nieuw simpel uniek anders vergeten
        verlopen verplicht""",
    adjectives=r"""\w+(?:ig|lijk|baar|isch|eel) (?:aan|op|in|uit|on)?ge\w+(?:d|t|en)
        (?:ver|be)\w+(?:d|t|en)""",
    borrows=False,
)
POLISH = Language(
    password="has[łl](?:o|em)",
    code=r"""kod(?:em)?_(?:pin|dost[ęe]pu) pin(?=_do_) m[óo]j_pin
        kod(?=_(?:do|od)_(?:alarmu|domofonu|drzwi|sejfu|bramy|klatki|telefonu|karty|kłódki))""",
    copula="to(?:_jest)? jest brzmi by[łl]o b[ęe]dzie",
    fillers="teraz nadal zawsze po_prostu takie",
    change=r"zmieni\w+ ustawi\w+",
    to="na",
    user="użytkownika konta",
    as_="jako to",
    clause_ends="i a ale lub bo że",
    small="moje m[óo]j moim twoje jego jej nasze do od w we na z ze za dla po przy o u",
    remarks="""nie zbyt bardzo już tu tam jakie samo coś długie słabe dobre stare tajemnica sekret
        zapomniane wygasło wymagane""",
    adjectives=r"\w+(?:ne|we|te|łe|kie|ące|ło|ść)",
    borrows=False,
)
RUSSIAN = Language(
    password="парол(?:ь|ем)",
    code=r"""пин(?:[_-]?код(?:ом)?)? pin-код код_доступа
        код(?=_(?:от|для)_(?:подъезд|домофон|двер|сейф|замк|карт|телефон|сигнализац|ворот))""",
    copula="это был будет такой (?<=мой_пароль)",
    fillers="теперь сейчас просто всегда это такой у_(?:меня|нас)",
    change=r"\w{0,2}мени\w+ поменя\w+",
    to="на",
    user="пользовател[яю] аккаунта",
    as_="как в_качестве это",
    clause_ends="и а но или если потому что",
    small="мой твой его её ее наш ваш свой от для к в во на с со из по у за при без",
    remarks="""не нет очень слишком уже тот же там тут здесь где секрет истёк истек слаб прост забыл
        забыла устарел обязателен""",
    adjectives=r"\w+(?:ый|ий|ой|ен|ён|ан|ян|ыт|ся|[аеияы]л|ет|ит|ть)",
)
TURKISH = Language(
    password="(?:[şs]ifre(?:m|n|si|miz|niz)?|parola(?:m|n|s[ıi]|m[ıi]z|n[ıi]z)?)(?:n?[ıi])?",
    code=r"""pin(?:im|i|_(?:kodu|numaras[ıi])m?)
        (?:kap[ıi]|alarm|kasa|kilit|giri[şs]|güvenlik)\w{0,4}_kodum?""",
    # There is none: "my password X" is a sentence.
    copula="(?<=ifrem) (?<=ifresi) (?<=arolam) (?<=arolas[ıi])",
    fillers="art[ıi]k [şs]u [şs]imdi hala hâlâ ise de da olarak",
    clause_ends="ve ama veya çünkü",
    small="benim senin onun bizim bu bir ile için",
    remarks="""ne nedir neydi yok var değil çok en hep hiç aynı yanlış doğru zayıf kolay zor kısa
        uzun basit eski yeni boş lazım karmaşık m[ıiuü] nerede kayıp unuttum gerekli""",
    adjectives=r"\w+(?:[dt][ıiuü][mkr]?|yor\w*|m[ıiuü]ş\w*|l[ıiuü]|s[ıiuü]z|[ae]c[ae]k|[dt][ae])",
    qualifies_after=False,
)
JAPANESE = Language(
    password="パスワード パスフレーズ パスコード 合言葉",
    code="暗証番号 pin(?:コード|番号) (?:解除|認証|セキュリティ)コード",
    copula="は が って なら",
    fillers="、 今は? 現在 たしか 確か",
    change="に(?:変|設定|し)",
    to="を",
    as_="が を",
    clause_ends="です でした で、 だ よ ね 。",
    small="私の 僕の",
    qualifies_after=False,
    spaced=False,
)
CHINESE = Language(
    password="密[码碼] 口令",
    code="pin_?[码碼] [验驗][证證][码碼] 解[锁鎖][码碼]",
    copula="是 为 為 (?:改|[设設][置定]?|[换換]|修改|重置|更改)(?:成|为|為|了)",
    fillers="就 还 還 也 都 了 已[经經]? [现現]在 [应應][该該] 一直 [,，]",
    as_="作[为為] [当當]作? 做 是",
    clause_ends="啦 了 哦 呀 。 \uff0c",
    small="我的 我 的",
    qualifies_after=False,
    spaced=False,
)
KOREAN = Language(
    password="비밀_?번호 비번 패스워드 암호",
    code="(?:핀|pin)_?(?:번호|코드) 인증_?번호",
    copula="는 은 가 이",
    fillers="지금 이제 그냥 현재",
    change="로_?(?:바[꾸꿨꿔]|변경|설정|했)",
    to="를 을",
    as_="[이가을를]",
    clause_ends="입니다 이?[에예]요 이?야",
    small="제 내 나의 저의",
    qualifies_after=False,
    spaced=False,
)
# Of these, little more than the label is known.
OTHERS = Language(
    password="""lösenord(?:et)? salasana(?:ni)? adgangskode passord(?:et)? heslo jelszó kata_sandi
        mật_khẩu كلمة_(?:المرور|السر) पासवर्ड""",
    code="pinkod(?:en?)?",
    copula="är",
    small="mitt min för till",
    remarks="inte fel",
    adjectives=r"\w+(?:igt|iskt|at)",
    borrows=False,
)
LANGUAGES = [
    *(FRENCH, GERMAN, SPANISH, ITALIAN, PORTUGUESE, DUTCH, POLISH, RUSSIAN, TURKISH),
    *(JAPANESE, CHINESE, KOREAN, OTHERS),
]


def any_of(*lists: str) -> str:
    """Return one pattern for all the words. With none, it matches nothing."""
    return "(?:" + ("|".join(" ".join(lists).split()).replace("_", r"\ ") or "(?!)") + ")"


PASSWORD = any_of(*(each.password for each in LANGUAGES))
