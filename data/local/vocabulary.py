"""Defines the word lists that a pattern can name in braces, as in `cues = ["{audience}"]`."""

import re

from askfirst.core.errors import unknown

_DROP = (
    r"omit|exclu|skip|ignor|drop|remov|suppress|discard|disregard|withh[oe]ld|strip|redact|avoid"
    r"|filter\w* (?:\w+ )?out|(?:leav\w+|left|keep|kept|stays?) (?:\w+ ){0,5}(?:out|off)\b"
)

VOCABULARY = {
    # What a question may be about.
    "audience": (
        r"audience|readers?\b|recipient|stakeholder|end user|consumer|intended for|aimed at"
        r"|who(?:m|'s)? (?:\w+ ){0,4}(?:us[ei]|read|receiv|sees?\b|gets?\b|consum|act on|rel[yi])"
        r"|who (?:\w+ ){1,5}for\b|for whom|who (?:\w+ ){1,5}(?:go|sent|delivered) to"
        r"|whose (?:hands|desk|inbox|eyes)|ends? up with (?:it|this)|other end|meant for"
        r"|who(?:m|'s)? (?:\w+ ){0,5}(?:look\w* at|pick\w* (?:\w+ )?up|work\w* (?:from|off)|hand)"
    ),
    "format": (
        r"(?<!date )format|file type|(?:kind|type|sort) of (?:file|document|output)|layout|laid out"
        r"|spreadsheet|excel\b|csv|pdf|json|markdown|template|structured?\b|look like|what form\b"
        r"|presented|printed|printout|deliverable"
    ),
    "length": (
        r"length|how long (?:\w+ ){1,6}be\W*$|how (?:short|brief|detailed|big)|concise|brevity"
        r"|(?:word|character|page|size) (?:count|limit|cap|budget)|level of detail|how much detail"
        r"|how many (?:words|characters|pages|lines|sentences)|too long|long or short|short or long"
        r"|how much (?:room|space|text|writing|(?:\w+ ){1,3}(?:write|say|fit))"
        r"|paragraph|wordy|lengthy|(?:few|couple of|\d) (?:\w+ )?(?:lines|sentences)"
        r"|(?:keep|kept) (?:\w+ ){1,2}(?:short|brief)"
    ),
    "avoid": (
        r"le(?:ave|ft) (?:\w+ )?(?:out|off)|avoid|omit|off limits|taboo|forbid|banned|steer clear"
        r"|(?:not|never) (?:\w+ ){0,2}(?:say|said|mention|appear|includ|contain|show)"
        r"|wince|cringe|pet (?:hate|peeve)|can not (?:stand|bear)|hate|dislike|grates?\b|no go\b"
        r"|(?:not|never) (?:\w+ ){0,3}(?:write|to see|be used)|never use|stay away|black ?list"
        r"|bans?\b|teeth on edge"
    ),
    "exempt": (
        r"exempt|exclu|exception|skip|special (?:case|treatment|handling|rule)|differently"
        r"|left alone|opt\w* out|appl(?:y|ies) to (?:all|every)|(?:treated|handled) the same"
    ),
    "success": (
        r"success|acceptance|good (?:result|enough|job|outcome)|kpi|metric|done well|goal"
        r"|(?:know|tell|judge|measure|evaluate) (?:\w+ ){0,4}(?:work(?:s|ed|ing)|result|quality)"
        r"|worth (?:doing|it|while|the)|worthwhile|pa(?:id|y) off|hop\w+ (?:to|for)|achiev|a win\b"
        r"|(?:happy|pleased|satisfied) with|made a difference|done (?:its|the) job|aiming|effective"
    ),
    "schedule": (
        r"how (?:often|frequently|regularly)|frequency|cadence|by when|deadline|recurring|1 off"
        r"|daily|weekly|monthly|wh(?:at|ich) (?:time|day)\b|what schedule|on a schedule"
        r"|when (?:\w+ ){1,6}(?:need|ready|due|run\b|deliver|want|expect|produced|generated)"
    ),
    "tone": (
        r"tone|voice|formal|informal|friendly|polite|stern|style|sound\b|come across|register\b"
        r"|wording|worded|phras|reading level|jargon"
    ),
    "privacy": (
        r"priva|confidential|sensitive|personal (?:data|information|details)|pii\b|gdpr|hipaa"
        r"|anonym|pseudonym|data protection|redact|mask|identifiable|identifying"
        r"|prying|nobody else's business"
    ),
    "tools": (
        r"tools?\b|software|platform|integrat|tech stack|import(?:ed|s|ing)?\b|upload"
        r"|wh(?:at|ich) (?:\w+ )?(?:system|app|program)|downstream|existing system|feed into"
    ),
    "language": (
        r"languages?\b|translat|english|bilingual|multilingual|locali[sz]|tongue|speak|fluent"
        r"|foreign|immigra|refugee|non native"
    ),
    "sender": (
        r"sign(?:s|ed|ing|ature)?\b|sender|on behalf|(?:whose|what|which|your|a) name|named person"
        r"|who(?:m|'s)? (?:\w+ ){0,7}(?:from\b|writ|wrote|speaking|talking|behind)|at the bottom"
    ),
    "order": (
        r"sort(?:ed|ing)?\b(?! of)|(?:wh(?:at|ich)|particular|specific|preferred) order|ordered by"
        r"|rank|sequence|group(?:ed|ing)?\b|(?:comes?|go(?:es)?|listed|appear) first|at the top"
        r"|arrang|organi[sz]ed?\b"
    ),
    "approval": (
        r"approv|sign\w* (?:\w+ )?off|authori[sz]|permission|escalat|final say|second opinion"
        r"|(?:human|manual|manager\w*) (?:review|check)|who (?:\w+ ){0,3}(?:review|decide|check)"
    ),
    "threshold": (
        r"threshold|cut ?off|limit|trigger|how (?:many|much|long|far|high|low|big|large|old|soon)"
        r"|at wh(?:at|ich)|when\b|minimum|maximum|caps?\b|counts? as|qualif|defin|criteri|level"
        r"|toleran|consider"
    ),
    "urgent": (
        r"urgen|priorit|emergenc|critical|severe|severity|serious|immediate|right away|fast track"
        r"|jump the|expedit|straight away"
        r"|drop everything|drop what|top of the (?:pile|list)"
    ),
    "money": r"cost|price|pricing|fees?\b|charg|budget|spend|amount|money|dollars|pounds|euros",
    # What a spec may say.
    "omit": (
        rf"{_DROP}|exempt|forbid|prohibit|banned|out of scope|without"
        rf"|(?:not|never|no|none|nothing|nobody)\b(?! (?:\w+ ){{0,2}}(?:{_DROP}))"
    ),
    "placeholder": (
        r"placeholder|sentinel|missing|unknown|null|invalid|dummy|default|blank|absent|unavailable"
        r"|no (?:data|value|reading)|not (?:an? )?(?:real|actual|genuine|valid|known|recorded)"
    ),
    "duplicate": (
        r"duplicat|de ?dup|once|twice|double|merg|collaps|supersed|replac|latest|same|combin"
    ),
    "convert": r"conver|normali[sz]|standardi[sz]|multipl|divid|harmoni[sz]|mixed|same unit",
}


def expand(pattern: str) -> str:
    """Replaces each `{name}` with its word list. Raises UsageError for an unknown name."""

    def words(name: re.Match[str]) -> str:
        if name[1] not in VOCABULARY:
            raise unknown("word list", name[1], VOCABULARY)
        return f"(?:{VOCABULARY[name[1]]})"

    return re.sub(r"\{([a-z]+)\}", words, pattern)
