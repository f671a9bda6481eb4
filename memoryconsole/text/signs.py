"""The words that suggest that a statement has overtaken another, or that it has not."""

from memoryconsole.gate.phrases import words
from memoryconsole.text.clauses import pattern
from memoryconsole.text.facts import TITLES

NEWS = pattern(r"""
    \b(?:now(?:adays)?|these days|any ?more|any longer|no longer|instead|again|former|back on|
    (?<!would )rather|after all|from next|switched|changed (?:to|from|\w+ mind)|mov(?:ed|ing)|
    settled|migrated|transferred|upgraded|downgraded|replaced|renamed|becomes?|became|gone|raised|
    turned(?! down)|went (?:up|down|back|\w+ly|freelance|vegan)|(?-i:rose)|increased|decreased|
    reduced|extended|been made|promoted|hired|fired|redundant|(?:laid|paid|written|called|is) off|
    sold|traded|swapped|quit|stop(?:ped)?|(?:gave|given) (?:up|away|birth)|got rid|ditched|dropped|
    kicked|packed in|cancell?ed|unsubscribed|expired|postponed|rescheduled|pushed|scrapped|
    abandoned|withdr[ae]wn?|(?:pulled|backed) out|decided (?:against|not)|stepped down|handed|
    retired|resigned|graduated|ended|(?:is|am) over|done with|lost (?:\w+ )?interest|last day|
    re(?:booked|titled|branded|painted|assigned|located|wrote|written)|ported|shifted|lapsed?|
    removed|trim(?:med)?|doubled|halved|lowered|cut (?:out|back|down|\w+ (?:\w+ ){1,2}(?:to|by))|
    (?:torn|tore|ripped|thr[eo]wn?) out|went over|(?:up|down) (?:from \S+ (?:\w+ )?to|to an?)|
    changed (?:\w+ ){1,4}to|took (?:\w+ ){1,2}off|as of|from (?:this|that) \w+ on|retirement|
    broken? up|split|divorced|died|passed away|recovered|outgrown|(?:grown|come) (?:a?round )?to|
    graduation|ex-\w+|(?:last ever|final) \w+|(?:took|taken) over|(?<!been )(?<!is )(?<!m )married|
    ha(?:s|ve)(?:n.t| not) (?:\w+ ){1,3}(?:since|in \w+ (?:months|years)))\b
""")
# Everyday verbs are news only of their own object: "bought a house", not "a sofa for the house".
NEWS_OF = pattern(r"""
    \b(?:got|bought|new|renewed|completed|collected|started|joined|accepted|changed|left|lost|finished|
    closed|passed|had)
    (?: [^\s,;]+){0,4}? ((?-i:[A-Z])\w*(?: (?-i:[A-Z\d])\w*)*|own place|\w+)
    (?=$|[,;]| (?:and|as|at|for|from|in|is|last|on|this|to|with|yesterday)\b)
""")
# What follows is news of somebody else, or of what did not come about.
HEARSAY = pattern(r"""
    \b(?:(?:complained|heard|read|noticed|annoyed|sad|glad|pleased|surprised|upset) that|
    looked (?:at|into)|nearly|almost|whether|when (?:I|they|he|she|the user))\b.*
""")
# These put an end to their object, not its place: "left the choir", "left the keys at the office".
ENDED = pattern(r"^(?:left|closed|shut|lost|finished|ended|let)\b.*?(?= (?:at|in|on) |$)")
# A wish, a short while, an addition or the distant past leaves the present as it was.
HARMLESS = pattern(r"""
    (?:'d|\b(?:might|may (?:be|move)|would(?! rather)|could|if|wish\w*|hop(?:es?|ing)|dream\w*|
    consider\w*|thinking|maybe|perhaps|some ?day|one day|today|tonight|(?<!from )this week|until|
    holiday|vacation|staying|borrowed|temporar\w+|for (?:the|a|two|a few) (?:day|night|week)\w*|
    also|too$|as well|another|second (?:job|home|car)|on the side|as a (?:child|kid|teen\w*)|
    visiting|grew up|years ago|previously|(?<!getting )(?<!got )used to|started out))\b
""")
LACKS = pattern(r"(?:have|own|hold)\b")
ONESELF = pattern(r"\b(?:me|my|the user|be home)\b")
NAME = pattern(r"^(?-i:[A-Z])|\w[@/]\w")
FOND = pattern(r"""
    \b(?:lov(?:es?|ing)|likes?|enjoy\w*|adores?|fan|fond|keen|into|obsessed|favou?rite|delicious|
    great|stand|bear|happy|pleased)\b
""")
AVERSE = pattern(r"""
    \b(?:hates?|dislikes?|detests?|loathes?|despises?|dreads?|(?:sick|tired|bored) of|fed up|awful|
    unbearable|boring|disgusting|terrible|annoying|horrible|overrated|gross|afraid|scared|
    frustrating|tedious|irritating|dreadful|objects to)\b
""")
MEAT = "meat|steaks?|chicken|beef|pork|bacon|burgers?|lamb"
OWN = "(?:my|their|her|his)"
EATS = "(?:eats?|eating|had|ate|loves?|orders?|ordered)"
SHARES = "liv(?:es?|ing) with|moved in|(?:room|flat|house)mates?"
PETS = "pets?|dogs?|cats?|pupp(?:y|ies)|kittens?|beagle|labrador|terrier|collie|rabbit"
# News in one of these areas may overtake a statement with which it shares no word.
AREAS = {
    "home": r"""liv(?:es?|ing)|resid\w+|home|apartment|flat|house|based|address|own place|rents|
        relocated|settled|moved (?:to|into|in|back|out|across|from|abroad)""",
    "job": rf"""works? (?:at|for|as|in)|working|jobs?|\w*employ\w+|payroll|career|
        hired|fired|laid off|retire\w+|resigned|promoted|intern(?:ing|ship)?|offer|redundant|
        (?:am|is|m) with (?-i:[A-Z])\w+|teach\w+|manag\w+|freelanc\w+|company|role|
        transferred|last day|business|{"|".join(sorted(TITLES))}""",
    "pay": r"salary|earns?|wages?|income|(?:a|pay) (?:raise|rise|cut)",
    "age": r"years old|aged?|(?:is|am|m) \d\d$|turned \d\d",
    "family": r"pregnant|expecting|birth|baby|born|kids|child(?:ren)?",
    "editor": r"n?(?:eo)?vim|emacs|vs ?code|pycharm|intellij|sublime",
    "study": r"""stud(?:ent|ies|y|ying)|degree|university|college|undergraduate|diploma|major\w*|
        graduated|phd""",
    "name": r"name|surname|renamed|go(?:es)? by|call(?:ed)? me|be called|addressed|signs",
    "partner": r"""single|dating|engaged|married|divorced?|separated|widowed|wife|husband|
        (?:boy|girl)friend|partner|fianc\w+|relationship|broke up|split up""",
    "diet": rf"vegetarian|vegan|pescatarian|keto|paleo|diet|eat(?:s|ing)?|{MEAT}",
    "drink": r"coffee|decaf|caffeine|espresso|latte",
    "alcohol": r"alcohol|sober|teetotal|wine|beer|drinking",
    "travel": r"""cars?|driv(?:es?|ing)|commut\w+|cycles?|to work|truck|toyota|honda|ford|tesla|
        volkswagen|bmw|audi|skoda|kia|nissan|volvo|subaru|mazda|hyundai""",
    "phone": r"phone|iphone|android|pixel|galaxy|samsung",
    "computer": r"laptop|computer|macbook|thinkpad|mac|macos|windows|linux|ubuntu",
}
# Each of a pair goes against the other, with or without news.
CLASHES = {
    r"vegetarian|vegan|pescatarian": rf"{EATS} (?:\w+ ){{0,2}}(?:{MEAT})",
    r"vegan": r"(?:eats?|eating|had|ate) (?:\w+ )?(?:fish|cheese|eggs|dairy)",
    r"unemployed|retired|between jobs|out of work|job.hunting": r"works? (?:at|for|as)|new job",
    r"liv(?:es?|ing) (?:alone|on \w+ own|by \w+sel\w+)|own place": SHARES,
    r"(?:am|is|'m) single": rf"dating|wife|husband|(?:boy|girl)friend|fianc\w+|{OWN} partner",
    r"engaged to": rf"wedding anniversary|honeymoon|{OWN} (?:wife|husband)",
    r"(?:no|any) grandchildren": r"grand(?:son|daughter)",
    r"(?:no|have|any) (?:children|kids)": rf"baby|born|birth|{OWN} (?:son|daughter)",
    r"no pets|any pets": rf"(?:{OWN}|an?) (?:\w+ )?(?:{PETS})",
    r"sober|teetotal|(?:no|drinks?) alcohol": r"(?:drinks?|has|have) (?:\w+ ){0,3}(?:wine|beer)",
    r"rents|renting": r"(?:bought|owns?) (?:\w+ ){1,2}(?:house|flat|apartment|home)",
    r"remote(?:ly)?|from home": r"(?:at|in|to|from) the office|on.?site",
    r"morning person|early (?:bird|riser)": r"night owl",
}
# Only one word on a line usually applies.
RIVALS = """
    monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december
    morning afternoon evening night
    daily weekly fortnightly monthly quarterly yearly annually
    red orange yellow green blue purple pink brown black white grey gray blonde
    vegetarian vegan pescatarian omnivore
    single married divorced engaged separated widowed
    beginner intermediate advanced fluent expert
    short brief concise long detailed verbose
    freshman sophomore junior senior
    bus train tram subway metro car drive cycle bike walk
    formal informal casual
    dark light
    tabs spaces
    metric imperial
    celsius fahrenheit
    window aisle
    email phone text slack
    enabled disabled
"""
NUMBERS = "one two three four five six seven eight nine ten eleven twelve once twice"
# One does these to one thing at a time...
SOLE = pattern(r"""
    (?:drive an?|report to|bank with|study|be (?:studying|dating|married to|engaged to|on the)|
    (?:commute|get to work|go to work) by|live (?:in|on) an?|live at|pay by)\b
""")
# ...and these to any number.
MANY = words("""
    adore attend avoid can dislike eat enjoy follow hate have know learn like love need own play
    read speak subscribes support visit want write
""")
# Two statements about "my friend" may be about two people. So may two about "my sister".
ANYONE = words("he she they it this that there friend colleague coworker neighbour neighbor client")
SEVERAL = words("aunt brother cat child cousin daughter dog nephew niece sister son uncle")
ONLY_ONE = words("""
    boss boyfriend dad father flatmate girlfriend grandfather grandmother husband kids landlord
    manager mom mother mum parents partner roommate wife
""")
PEOPLE = ANYONE | SEVERAL | ONLY_ONE
