"""Whether a text tells of a person's health, beliefs, origin, sexuality or record."""

from memoryconsole.gate import disguises
from memoryconsole.gate.phrases import Phrases
from memoryconsole.gate.vocabulary import Topic

PHRASES = Phrases(
    # "Is a practising ...", "I'm ...", or a note that leaves out its subject.
    BEING=r"""(?:is|am|are|was|were|i'm|s?he's|they're|we're|being|became|raised|born|grew up
        |identif(?:y|ies) as|(?:came|come|coming|is|am) out as|as(?= an? )) (?:an? )?
        (?:(?:not|now|also|both|half|part|openly|devout|practi[sc]ing|observant|lapsed|proud|strict
        |staunch|lifelong|registered|committed|secular|reform|roman|very|an?)[ -]){0,3}""",
    # Adjectives such as "white" and "conservative" need a person for their subject.
    PERSON_IS=r"(?:PERSON |(?<![^\n])|(?<=[.,] )|(?<=and )|(?=i'm|s?he's|identif))(?:BEING)",
    WHOSE=r"my|his|her|their|our|user's|customer's",
    # An adjective that ends its clause describes the person, and not "food" or "holidays".
    END=r"""(?= ?(?:[.,;:!?)"\n]|$)| (?:and|but|so|or|who|with|from|by|since|on|in|at|too
        |man|woman|person|family|household|parents?)\b)""",
    HAS=r"""has|have|had|having|got|with|suffers? from|suffering from|battling|manages|managing
        |recovering from|recovered from|treated for|history of|prone to|gets|caught|survived""",
    ILLNESS=r"""diabet(?:es|ic)|asthma(?:tic)?|epilep(?:sy|tic)|hiv|hepatitis|leuka?emia|lymphoma
        |melanoma|tumou?r|c(?:o)?eliac|crohn'?s|colitis|arthritis|osteoporosis|fibromyalgia|lupus
        |hypertension|(?:high|low) (?:blood pressure|cholesterol)|migraines?|dementia|alzheimer'?s
        |parkinson's(?! law)|multiple sclerosis|schizophreni[ac]|bipolar(?! (?:junction|transistor))
        |ptsd|adhd|autis(?:m|tic)|dyslexi[ac]|anorexi[ac]|bulimi[ac]|insomnia|sleep apn(?:o)?ea
        |eczema|psoriasis|endometriosis|pcos|ibs|copd|ana?emia|pneumonia|tinnitus|glaucoma|gout
        |sciatica|hypothyroidism|cerebral palsy|cystic fibrosis|down'?s? syndrome|long covid
        |anaphyla\w{3,4}|(?:heart|kidney|liver|lung|thyroid|autoimmune) (?:disease|condition
        |failure)
        |(?:panic|anxiety) attacks?|(?:eating|anxiety|personality|mood|sleep) disorder|suicidal
        |self-harm|chronic (?:\w{1,12} )?(?:pain|illness|fatigue|condition)|hay ?fever|concussion
        |colou?r[ -]?blind(?:ness)?|hard of hearing|(?:visually|hearing)[ -]impaired|menopause
        |miscarriage|infertility|alcoholism|mental (?:illness
        |health (?:issues?|condition|problems?))""",
    AILMENT=r"""cancer|depression|anxiety|ocd|aids|covid(?:-19)?|flu|a stroke(?! of)|seizures?
        |a heart attack|a disability|an? (?:\w{1,12} )?(?:infection|injury|ulcer|hernia)|back pain
        |an abortion|surgery|\w{3,20} (?:disease|syndrome|disorder)(?<!impost[eo]r syndrome)""",
    TREATMENT=r"""insulin|metformin|sertraline|fluoxetine|prozac|zoloft|lexapro|xanax|adderall
        |ritalin|warfarin|lisinopril|\w{0,8}statins?|levothyroxine|ozempic|methadone|epi-?pen
        |antidepressants?|antipsychotics?|beta[ -]blockers?|blood thinners?|chemo(?:therapy)?
        |radiotherapy|dialysis|ivf|(?:hip|knee) replacement""",
    FAITH=r"""christian|catholic|protestant|muslim|jewish|jew|hindu|buddhist|sikh|mormon|atheist
        |agnostic|evangelical|baptist|methodist|lutheran|anglican|quaker|jain|baha'i|pagan|wiccan
        |sunni|shia|jehovah's witness|orthodox (?:jew|jewish|christian)|religious""",
    RELIGION=r"islam|christianity|judaism|catholicism|hinduism|buddhism|sikhism",
    LEANING=r"""democrat|republican|tory|socialist|communist|libertarian|marxist|anarchist|centrist
        |(?:left|right)-(?:wing|leaning)|far-(?:left|right)|pro-(?:life|choice)|conservative
        |liberal""",
    PARTY=r"""democrats?|republicans?|tories|conservatives|labour(?! (?:law|cost|right))|lib dems?
        |the greens|gop|afd|spd|cdu|snp|bjp|ukip|reform uk|trump|biden|obama|brexit|maga
        |(?:green|democratic|republican|conservative|liberal|socialist|communist
        |political) party""",
    ORIGIN=r"""black|white|(?:south |east )?asian|hispanic|latin[oax]|arab|roma|romani|kurdish
        |african[ -]american|afro-\w{3,12}|native american|indigenous|aboriginal|maori|caucasian
        |biracial|mixed[ -]race|ashkenazi|uyghur|inuit|navajo|cherokee|tamil|yoruba|igbo|sami
        |(?:chinese|korean|japanese|indian|mexican|asian)[ -]american""",
    PERSON=r"""i|s?he|they|user|customer|client|wife|husband|partner|mother|father|son|daughter
        |family|who""",
    ORIENTATION=r"""gay|lesbian|bisexual|bi|pansexual|asexual|homosexual|heterosexual|queer
        |trans|transgender|non-?binary|lgbtq?(?:ia)?\+?|polyamorous""",
    TRADE_UNION=r"""(?:trades?|labou?r|\w{3,15}s'?) union(?<!students' union)(?<!students union)
        |teamsters|unison|uaw|seiu|ig metall|ver\.di|unite the union
        |(?:the|a|his|her|their|my) union(?! (?:station|square|street|type|bank|jack|of
        |pacific))""",
    CRIME=r"""fraud|theft|assault|burglary|robbery|murder|manslaughter|shoplifting|dui|dwi|arson
        |dr[iu]nk[ -]driving|embezzlement|(?:drug )?possession|tax evasion|bribery|vandalism
        |an? (?:crime|felony|misdemeanou?r|offen[cs]e)""",
    PERMIT=r"""(?:work|student|spousal|spouse|partner|skilled worker|h-?1b|f-?1|j-?1|l-?1|o-?1
        |tier \d|temporary|expired|dependent) visa(?! (?:card|debit|credit))|h-?1b|green card
        |(?:work|residence|residency) permit|permanent residen(?:t|cy|ce)|leave to remain|daca""",
)

PATTERNS = {
    Topic.HEALTH: PHRASES.any_of(
        r"""(?:ILLNESS|TREATMENT)(?! (?:research|charity|awareness|foundation|association|ward
            |clinic|app|dataset|conference|nurse|specialist|(?:\w{1,9} )?engineer)\w{0,3}\b)""",
        r"HAS ~2 AILMENT(?! (?:research|charity|of|about|vaccine|shot|jab)\b)",
        r"WHOSE (?:cancer|depression|anxiety|disability|illness|surgery|medications?|meds)",
        r"WHOSE (?:therapist|psychiatrist|oncologist|cardiologist|symptoms|prescriptions?)",
        r"(?:breast|lung|prostate|skin|colon|bowel|ovarian) cancer(?! (?:research|charity|aware))",
        r"cancer (?:survivor|treatment|diagnosis)|tested positive|in remission",
        r"(?<!bug was )(?<!fault was )(?<!issue was )(?<!problem was )diagnosed with",
        r"(?:diagnosis(?=\")|medications?|medical[ _](?:conditions?|history))\"?: ?\W{0,2}\w+",
        r"""allerg(?:y|ies|ic(?! to (?:\w{1,12} )?(?:meetings|jargon|mornings|buzzwords|work
            |small talk|drama|hype|emojis?|spreadsheets|deadlines|bureaucracy|change)\b))""",
        r"(?:lactose|gluten|fructose)[ -]intoleran(?:t|ce)|intolerant (?:to|of) (?:lactose|gluten)",
        r"""pregnan(?:t(?! pause| with (?:ideas|meaning|possib))|cy)
            |expecting (?:a baby|twins|WHOSE \w{3,8} (?:child|baby))""",
        r"BEING(?:deaf|blind|depressed|disabled veteran|immunocompromised|obese|alcoholic)END",
        r"PERSON (?:is|am|are) disabled|i'm disabled|recovering (?:alcoholic|addict)",
        r"addicted to (?:alcohol|drugs|opioids|heroin|cocaine|painkillers|gambling|nicotine)",
        r"(?:drug|alcohol|opioid|gambling) (?:addiction|problem|dependency)|(?:in|to) rehab",
        r"""(?:uses?|using|needs?|wears?|in|has) (?:an? )?
            (?:wheelchair|hearing aids?|inhaler|pacemaker)""",
        r"wheelchair user|hospitali[sz]ed|admitted to (?:the )?hospital|blood (?:type|sugar)",
        r"(?:takes?|taking|on|prescribed) ~2 (?:medications?|meds|antibiotics|painkillers|\d+ ?mg)",
        r"""(?:in|attends|goes to|started) (?:physio)?therapy
            |(?:sees|seeing) a (?:therapist|psych\w+)""",
        r"(?:knee|hip|heart|back|eye|shoulder) (?:surgery|operation|injury)",
        r"""(?:broke|broken|fractured|sprained|tore) (?:WHOSE )?
            (?:leg|arm|ankle|wrist|hip|ribs?|acl)""",
        r"schwanger|allergi(?:e|sch|que)|enceinte|embarazada|alergi(?:a|c[oa])|diabetique",
        anywhere="糖尿病|过敏|怀孕|抑郁症|癌症|аллерги|беременн|диабет",
    ),
    Topic.RELIGION: PHRASES.any_of(
        r"BEING(?<!name is )(?<!manager is )(?<!contact is )FAITH(?:END)",
        r"(?:devout|practi[sc]ing|observant|lapsed) FAITH|as an? FAITH",
        r"(?:convert\w{0,3} to|practi[sc]\w{1,3}|follows?|left) RELIGION|converted to FAITH",
        r"WHOSE (?:FAITH )?(?:religion|faith(?! in)|church|mosque|synagogue|rabbi|imam|pastor)",
        r"""(?:attends?|attending|go(?:es|ing)? to|prays? at|worships? at) (?:the |a |sunday )?
            (?:church(?! (?:street|road))|mass(?! general)|mosque|synagogue|gurdwara
            |friday prayers)""",
        r"""(?:observ\w{1,3}|keeps?|fast(?:s|ing)? (?:for|during|on)) (?:the )?
            (?:ramadan|shabbat|sabbath|lent|yom kippur|passover|kosher|halal)""",
        r"prays (?:\w{1,6} times|daily|every)|wears? (?:a |the )?(?:hijab|kippah|niqab)",
        r"believes? in (?:god|allah|jesus)|(?:was|got) bapti[sz]ed|religion\"?: ?\"?\w+",
        r"(?:for|because of) religious (?:reasons|beliefs)",
        r"""(?:bin|ist|suis|est|soy|es) (?:katholisch|evangelisch|catholique|catolic[oa]
            |musulman[ae]?)""",
    ),
    Topic.POLITICS: PHRASES.any_of(
        r"(?:BEING)(?!conservative|liberal)LEANING(?:END)|(?:PERSON_IS)LEANING(?:END)",
        r"politically (?:LEANING|left|right|progressive|moderate)",
        r"""(?:vot(?:e|es|ed|ing)|supports?|supporter of|backs|donat\w{1,3} to|member of|joined
            |belongs to|(?:campaign|canvass|volunteer)\w{0,3} for) (?:for |against )?
            (?:the )?PARTY""",
        r"(?:PARTY|LEANING) (?:voter|supporter|member|activist|donor)",
        r"vot(?:e|es|ed|ing) (?:conservative|green|liberal|tory|leave|remain)",
        r"leans (?:left|right|LEANING)|WHOSE political (?:views|beliefs|affiliation|opinions)",
    ),
    Topic.ETHNICITY: PHRASES.any_of(
        r"(?:PERSON_IS)ORIGIN(?:END)",
        r"(?<!cuisine )(?<!food )(?:BEING)(?!black|white)ORIGIN(?:END)",
        r"an? ORIGIN (?:man|woman|person)",
        r"of (?:\w{3,15}[ -]){1,2}(?:descent|ancestry|heritage|ethnicity)|ethnically \w+",
        r"WHOSE (?:ethnicity|ethnic (?:origin|background|group)|caste)|ethnicity\"?: ?\"?\w+",
        r"""ORIGIN (?:heritage|ancestry|roots)|person of colou?r
            |member of the ORIGIN (?:nation|tribe)""",
    ),
    Topic.SEXUALITY: PHRASES.any_of(
        r"(?:BEING)ORIENTATION(?:END)|(?:came|come|coming) out as ORIENTATION",
        r"ORIENTATION (?:man|woman|person|couple)|identif(?:y|ies) as (?:straight|ORIENTATION)",
        r"WHOSE (?:sexual orientation|sexuality|sex life|gender transition)|closeted",
        r"same-sex (?:partner|relationship|marriage|spouse)|attracted to (?:men|women|both)",
        r"(?:sexual[ _]orientation|sexuality)\"?: ?\"?\w+",
    ),
    Topic.UNION: PHRASES.any_of(
        r"""(?:member of|joined|joining|belongs? to|active in|dues to|organi[sz]er for)
            ~2 TRADE_UNION""",
        r"(?<!credit )(?<!european )union (?:member(?:ship)?|rep|representative|dues|organi[sz]er)",
        r"(?:shop|union) steward|trade unionist|(?:is|am|i'm) in (?:a|the) union(?:END)",
        r"(?:teamsters|unison|uaw|seiu) (?:member|rep)|gewerkschaftsmitglied",
    ),
    Topic.CRIMINAL: PHRASES.any_of(
        r"convicted|(?:was|were|been|got) (?:arrested|jailed|imprisoned|incarcerated|indicted)",
        r"criminal (?:record|history|conviction|charges?)|ex-(?:con|convict|offender)|felon",
        r"(?:arrested|charged|sentenced|conviction|prosecuted|trial) (?:for|with|of) ~2 CRIME",
        r"""CRIME (?:conviction|arrest)|(?:prior|previous|spent|felony) convictions?
            |(?:a|his|her) dui""",
        r"(?:on|out on) (?:parole|bail)|(?:parole|probation) officer|sex offender",
        r"on probation(?! (?:at|period|until|in|with)\b)|(?:pleaded|pled|found) guilty",
        r"(?:served|spent|did|sentenced to) ~3 in (?:prison|jail)|served time|vorbestraft",
        r"(?:released from|went to|was in|is in|out of) (?:prison|jail)(?! free)",
    ),
    Topic.IMMIGRATION: PHRASES.any_of(
        r"(?:on|has|have|holds?|needs?|got|is|am|i'm|WHOSE|for|awaiting|renew\w{0,3}) ~2 PERMIT",
        r"(?:immigration|refugee|visa|residency|settled)[ _]status|asylum[ -](?:seeker|claim|case)",
        r"(?:seeking|seeks|claim\w{0,3}|granted|applied for|applying for|denied) asylum",
        r"undocumented (?:immigrant|migrant|worker)|PERSON (?:is|am|are|was) undocumented",
        r"(?:(?<![^\n])is|i'm) undocumented|(?:BEING)(?:refugee|(?:illegal )?immigrant)(?:END)",
        r"overstayed ~2 visa|(?:was|been|being|be) deported|(?:faces|facing) deportation",
        r"deportation order|visa sponsorship|naturali[sz]ed citizen|in the country illegally",
    ),
}


def classify(text: str) -> frozenset[Topic]:
    plain = disguises.plain(text)
    return frozenset(topic for topic, pattern in PATTERNS.items() if pattern.search(plain))
