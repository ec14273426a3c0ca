"""Finds what looks like part of an act in any words: an action, a point, or an ending."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Final

from corr.model.identity import name_key
from corr_pgx import tokens

ENDINGS: Final = re.compile(r"(?i)(?<![a-z])(?:resign(?:s|ed|ing|ation)?|draws?)(?![a-z])")
PASS: Final = re.compile(r"(?i)(?<![a-z])pass(?:es)?(?![a-z])")

_ADDRESS_OR_LINK: Final = r"[^\s<>@]{1,64}+@[\w.-]++|https?://\S++"
# Letters that look like those of an action, on a Cyrillic keyboard.
_LOOKALIKES: Final = str.maketrans(
    "\u0430\u0441\u0435\u0445\u0410\u0412\u0421\u0415\u041e\u0420\u0422", "acexABCEOPT"
)
_EDGE: Final = "(?<![A-Za-z0-9])"
_POINT: Final = re.compile(rf"{_EDGE}(?:[A-Ia-i][1-9](?![0-9a-z])|[RO] [a-i] [1-9]\b)")
_ANY_POINT: Final = "[A-Za-z][0-9]{1,2}+"
_STEP: Final = f"{_ANY_POINT}(?:{tokens.POINT_SEPARATOR})?{_ANY_POINT}"
_ACTION: Final = re.compile(
    rf"{_EDGE}(?:(?:{tokens.MOVE_VERB} ?)?{_STEP}|{tokens.PLACE_VERB} ?{_ANY_POINT})(?![0-9a-z])"
)
_SPACED_STEP: Final = re.compile(
    rf"(?<![RrOo] ){_EDGE}([a-iA-I][1-9])(?: ?(?:-+>|=>|[>/\u2192\u27a1]) ?| )([a-iA-I][1-9])\b"
)
# "h8 nach f7", as a line of its own.
_STEP_IN_WORDS: Final = re.compile(r"(?m)^([a-iA-I][1-9]) [^\W\d]{1,6} ([a-iA-I][1-9])[.!]?$")
_CONNECTIVE: Final = r"(?i)\b(?:and|then|offer draw|accept draw|resign|pass)\b"


def normalise_for_search(text: str) -> str:
    """Text as it is searched: without addresses and links, and with lookalikes made plain."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return re.sub(_ADDRESS_OR_LINK, " ", text) if "@" in text or "//" in text else text


def has_point(text: str) -> bool:
    return bool(_POINT.search(text))


def mentions_move(text: str) -> bool:
    """Whether words hold a point, an action, `pass`, `draw` or `resign`."""
    text = normalise_for_search(text)
    return any(pattern.search(text) for pattern in (_POINT, _ACTION, ENDINGS, PASS))


def find_actions(text: str) -> list[str]:
    """The actions in some words, with a space or an arrow between two points taken for a dash."""
    return _ACTION.findall(_SPACED_STEP.sub(r"\1-\2", _STEP_IN_WORDS.sub(r"\1-\2", text)))


def remove_actions(text: str, is_known: Callable[[str], bool]) -> str:
    """The words, less the actions that `is_known`."""
    return _ACTION.sub(lambda found: " " if is_known(found[0]) else found[0], text)


def is_only_a_move(text: str) -> bool:
    """Whether a line has an act and no other word, however it is punctuated."""
    rest = re.sub(_CONNECTIVE, " ", _ACTION.sub(" ", normalise_for_search(text)))
    return mentions_move(text) and not any(map(str.isalpha, rest))


_PHRASES: Final = (
    # English
    "hi|hello|hey|hiya|dear|greetings|(?:good )?(?:morning|afternoon|evening)|cheers|bye|ciao"
    "|(?:(?:best|kind|warm|warmest|with) )*(?:regards|wishes)|(?:all the )?best|love|take care"
    "|(?:many )?thanks|thank you|ta|yours(?: sincerely| truly| faithfully)?|sincerely|see you"
    "|good luck|have fun|your (?:move|turn)|over to you"
    # German, Dutch and the Nordic languages
    "|hallo|moin|servus|lieber?|guten (?:morgen|tag|abend)|danke|tschüss|lg|vg|mfg"
    "|(?:(?:viele|liebe|beste|schöne|herzliche|mit freundlichen) )*gr[uü](?:ß|ss)(?:en?)?"
    "|hoi|beste|dag|(?:met )?(?:vriendelijke )?groet(?:en|jes)?|hej|hei|moi|mvh|hilsen|hälsningar"
    # French, Spanish, Portuguese and Italian
    "|bonjour|bonsoir|salut|coucou|chère?|cher|merci|(?:bien )?cordialement|amicalement|amitiés"
    "|bises|à bientôt|à toi|hola|buenos días|buenas(?: tardes| noches)?|querid[oa]|gracias"
    "|(?:un )?(?:saludos?|abrazo)|olá|oi|bom dia|obrigad[oa]|abraços?|cumprimentos|buongiorno"
    "|buonasera|car[oa]|grazie|(?:cordiali )?saluti|a presto"
    # Polish, Czech, Russian, Japanese and Chinese
    "|cześć|witam|dzień dobry|pozdrawiam|ahoj|привет|здравствуй(?:те)?|добрый день|спасибо|пока"
    "|с уважением|удачи|こんにちは|こんばんは|よろしく(?:お願いします)?|你好|您好|谢谢|祝好"
)
_PHRASE: Final = re.compile(rf"(?i)(?<!\w)(?:{_PHRASES})(?!\w)")
_SENT: Final = re.compile(
    "(?i)^get |sent|gesendet|envoy|enviad|inviat|verzonden|verstuurd|skicka|sendt|lähetetty"
    "|wysłan|odeslán|отправлен|送信|发自|傳送|보냄|obtenir|télécharger|obtener|herunterladen"
)
_DEVICE: Final = re.compile(
    "(?i)phone|ipad|ios|android|galaxy|samsung|huawei|xiaomi|pixel|moto|blackberry|outlook|mail"
    "|mobil|tablet|handy|tel[eé]fon|m[oó]vil|телефон|почт"
)
_LONGEST: Final = 80


def is_greeting_or_signoff(line: str, names: Iterable[str]) -> bool:
    """`names` is what the players may be called."""
    text = normalise_for_search(line) if line.isascii() else re.sub(r"<https?:\S*>", "", line)
    if len(text) > _LONGEST or "?" in text:
        return False
    if is_device_signature(line):
        return True
    if mentions_move(text):
        return False
    rest, phrases = _PHRASE.subn(" ", text)
    known = {part for name in names for part in re.findall(r"[^\W\d]+", name_key(name))}
    # R, O, P and T start actions, so they cannot stand as initials.
    known |= ({part[0] for part in known} - set("ropt")) | {"x", "xx", "xxx"}
    others = [word for word in re.findall(r"\w+", rest) if name_key(word) not in known]
    # A greeting may call someone by a name that the record does not have.
    return not others or (phrases > 0 and len(others) <= 2 and all(map(str.istitle, others)))


def is_device_signature(line: str) -> bool:
    """Such as "Sent from my Moto G7", whose model is no point."""
    text = re.sub(r"<?https?://\S*", "", line)
    is_brief = len(text) <= _LONGEST and len(text.split()) <= 9 and "?" not in text
    has_act = find_actions(text) or ENDINGS.search(text) or re.search(r"\b[a-i]\d", text)
    # After a comma or a full stop, only a maker's own words may follow.
    _, *clauses = re.split(r"[,;]|\. ", text)
    is_one_thought = all(_DEVICE.search(clause) or "app" in clause for clause in clauses)
    is_named = "iPhone" in text and len(text.split()) < 6
    is_device = is_named or (_SENT.search(text) and _DEVICE.search(text))
    return bool(is_brief and is_one_thought and is_device and not has_act)
