"""Whether two spellings may be one person's name."""

import re
import unicodedata
from functools import cache

from facestress.ingest.names import name_key, person_key

SUFFIXES = {"jr", "sr", "ii", "iii", "iv"}


def strip_accents(text: str) -> str:
    """The vowel signs of scripts such as Devanagari tell names apart, and so stay."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def letters(text: str) -> str:
    return "".join(x for x in strip_accents(text) if unicodedata.category(x)[0] in "LM")


@cache
def squashed_names(name: str) -> set[str]:
    """The name as Canvas writes it, 'leeann' for Ann Lee, wherever the surname or 'Jr.' stands."""
    words = name_key(name).split()
    suffixes = [word for word in words[1:] if letters(word) in SUFFIXES]
    words = [word for word in words if word not in suffixes] or words
    orders = [words[start:] + words[:start] for start in range(len(words))]
    orders += [
        [*order[:index], *suffixes, *order[index:]]
        for order in orders
        for index in range(len(order) + 1)
    ]
    joined = list(map("".join, orders))
    without_accented = [re.sub(r"[^\x00-\x7f]", "", text) for text in joined]  # as it once did
    without_signs = ["".join(filter(str.isalpha, text)) for text in joined]
    return set(map(letters, joined + without_accented + without_signs)) - {"", *SUFFIXES}


def is_spelling_of(label: str, name: str) -> bool:
    """Whether the name that someone had before a roster came is this name on the roster."""
    has_digits = any(map(str.isdigit, label))
    return name_key(label) == name_key(name) or (
        not has_digits and letters(label) in squashed_names(name)
    )


def may_be_one_person(one: str, other: str) -> bool:
    """For two names under one id. A name may be corrected or change, but seldom in every word."""
    words = [set(map(letters, name_key(name).split())) - {""} for name in (one, other)]
    return not all(words) or bool(words[0] & words[1]) or is_spelling_of(one, other)


def sort_words(text: str) -> tuple[str, ...]:
    """Makes '007-Lee, Zoë' equal to 'zoe lee 7'."""
    plain = re.sub(r"['`.\u2018\u2019\u02bc]", "", strip_accents(text))
    return tuple(sorted(map(person_key, re.sub(r"[-,_]", " ", plain).split())))
