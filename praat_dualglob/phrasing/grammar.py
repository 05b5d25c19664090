"""What Korean grammar says about whether two neighbouring words share an AP.

The lists are closed classes and endings of the language. Without a parser they are matched by spelling,
so each is only a tendency, which the sound can overrule.
"""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise

from praat_dualglob.ktobi.hangul import letters


class Bond(IntEnum):
    """How closely a word is tied to the one before it, in equal steps."""

    PUNCTUATED = -4
    APART = -1
    NONE = 0
    LOOSE = 1
    CLOSE = 2
    TIGHT = 3
    CLITIC = 5
    AFFIX = 7


class _Pattern:
    """Compiled when first needed: all together take longer than labelling a sentence does."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def fullmatch(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self._source).fullmatch


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


_LONG_PARTICLE = _any_of("에 에서 에게 께 께서 한테 로 으로 로서 으로서 로써 으로써 부터 까지 처럼 마다 조차 마저 이랑")
_SHORT_PARTICLE = _any_of("은 는 을 를 가 의 와 과 랑 도")
_COPULA = "(?:이[다고며라야에었죠지니든면]|입니|인[데가지]|예요|에요|였).*|[인일야죠다요]|라[고는면도]?"
_PARTICLES = f"들?(?:{_LONG_PARTICLE}|만|보다|밖에)?(?:{_SHORT_PARTICLE}|이|이?나|{_COPULA})?"
# After a verb's first syllable: nothing, or anything that closes with a verbal ending.
_INFLECTED = "(?:.*[다요까죠고며면서지게기는은을던니나네데어아야라자오도만가래러려록신실준줄된될한할해])?"
_DO = "(?:[하한할함합해했]|[되된될됨됩돼됐]|시[키켜켰킨킬]|드[리려렸린릴립])" + _INFLECTED

# Particles and endings that a tokeniser has split off. Those that are common words too are left out.
_AFFIX = _Pattern(
    f"{_LONG_PARTICLE}[는도의만]?|{_SHORT_PARTICLE}|들{_PARTICLES}|[와과][는의]|[었았였겠].*|[ㄱ-ㅎᆨ-ᇂ].*|"
    + _any_of(
        """님 며 으며 고 요 던 죠 세요 면서 으면 지만 는데 습니다 습니까 어요 아요
        인 이다 이고 이며 이라 이라고 이라는 라고 라는 이었다 입니다 입니까 이에요 예요 에요"""
    )
)
# Endings that are words too, so that what stands before them decides.
_ENDING_OR_WORD = _Pattern(_any_of("어 아 야 지 면 게 기 다 어서 아서 니까 으니까 하고"))
_WHOLE_WORD = _Pattern(".+[은는을를]")
_OTHER_VERB_END = _Pattern(".+(?:야|구나|[는은떤]지)")
_NEIGHBOURS = 6  # words on each side, among which another split shows a tokeniser's work
_BOUND_NOUN = _Pattern(
    _any_of("것 거 수 줄 데 바 뿐 듯 적 리 지 척 채 만큼 대로 따름 터 때 김 편 법 중 분 쪽 뻔 만")
    + _PARTICLES
    + "|[게건걸]|겁니.*|건[가데].*|텐데.*|테[니고].*"
)
# Nouns that work like postpositions or suffixes.
_RELATIONAL_NOUN = _Pattern(
    _any_of(
        """등 중 때 때문 뿐 씨 측 간 내 외 전 후 뒤 앞 위
        밑 아래 속 안 밖 옆 사이 동안 정도 이상 이하 이내 이후 쪽 만큼 대신"""
    )
    + _PARTICLES
)
_POSTPOSITIONAL_VERB = _Pattern("[대위통의관인비](?:해|해서|하여|한)[는도]?|따[라른]서?|같[은이]|없이")
_COUNTER = _Pattern(
    _any_of(
        """개 명 분 번 원 년 월 일 시 초 살 세 마리 권 장 잔 병
        대 채 층 호 회 차 위 점 배 달 주 시간 개월 가지 퍼센트 미터 달러"""
    )
    + f"[째간쯤씩]?{_PARTICLES}"
)
_NUMERAL = _Pattern(
    "[0-9][0-9,.]*|[일이삼사오육칠팔구십백천만억]+|열?(?:한|두|세|네|다섯|여섯|일곱|여덟|아홉)|열|스무|몇|첫"
)
_DETERMINER = _Pattern(_any_of("이 그 저 한 두 세 네 첫 몇 새 헌 옛 각 온 전 현 약 총 매 딴 내 제"))
_LONG_DETERMINER = _Pattern(_any_of("이런 그런 저런 어떤 무슨 어느 모든 여러 다른 아무 온갖 우리 저희"))
_NEGATION = _Pattern("안|못")
_SHORT_ADVERB = _Pattern(_any_of("잘 더 덜 다 또 꼭 좀 참 꽤 막 곧 늘 딱 푹"))
_WH_WORD = _Pattern(_any_of("왜 뭐 뭘 뭐가 누가 누구 언제 어디 어디서 어디에 어떻게 얼마나 무엇을"))
_CONJUNCTION = _Pattern(
    _any_of(
        """그리고 그러나 그런데 근데 그래서 그러면 그럼 그래도
        그러니까 하지만 그렇지만 따라서 또한 또는 즉 한편 게다가"""
    )
)

# Where only syllables are known: those that seldom begin a word, and pairs that are seldom two words.
_INNER_SYLLABLE = _Pattern("[는을를은의에들님며죠요던었았였겠께럼른린랑러려르리로라래록면서게고]")
_INNER_PAIR = _Pattern(
    _any_of("습니 니다 니까 으로 부터 까지 지만 는데 한테 보다 이다 이나 들이 들도 들과 에도 서도 하다 한다 는다")
)

# Auxiliary verbs, each after the ending that it needs.
_AUXILIARIES = [
    (_Pattern(ending), _Pattern(verb))
    for ending, verb in (
        (".+고[는도만]?", "있.*|싶.*|계[시셔셨신세십].*|말았.*"),
        (".+지[는도만를]?", "않.*|못[하한할합해했].*|[말마][고라자세십아았].*|마"),
        (".+[게록]", _DO + "|만[들드든].*"),
        (".+(?:야|[려자]고?|기[도는만로]|까)", _DO),
        (".+[면도]", "[되된될됩돼됐].*"),
        ("수[가도는]?|수밖에|적[이은도]?|리가?", "[있없].*"),
        ("[것거듯]", "같.*|[하한합해했].*|싶.*"),
    )
]
_AFTER_INFINITIVE = _Pattern(
    "(?:[주준줄줍줘줬]|드[리려렸린릴립]|[보본볼봅봐봤]|버[리려렸린릴립]|[놓놔놨두둬뒀내낸낼냈있가간갈갑갔오온올옵와왔지진질집져졌])"
    + _INFLECTED
)
_LIGHT_VERB = _Pattern(_DO + "|[있없같].*|아[니닌닙].*")

_CLAUSE_END = _Pattern(".+(?:[며면]|면서|지만|는데|은데|니까|므로|거나|다가|[어아해여]서|에[는도]|니다|[어아세에예]요)")
_MARKED = _Pattern(".+(?:[이가은는을를의에로와과도고게]|에서|까지|부터|처럼|보다)")
_PUNCTUATION = re.compile(r"[,.?!;:…、。]\W*$")
_LONGEST_WORD = 20
_EDGE_MARKS = re.compile(r"^\W+|\W+$")


def bonds(words: Sequence[str]) -> list[Bond]:
    """The tie at each juncture. A word whose endings were split off is judged whole, as it would be written."""
    whole = [_EDGE_MARKS.sub("", word) for word in words]
    affixes = [False] * len(words)
    pieces = list(whole)
    for index in range(1, len(words)):
        affixes[index] = not _PUNCTUATION.search(words[index - 1]) and (
            _is_affix(whole[index - 1], whole[index]) or _is_ending(whole[index - 1], pieces, index)
        )
        if affixes[index]:
            whole[index] = whole[index - 1][-_LONGEST_WORD:] + whole[index]
    for index in range(len(words) - 1, 0, -1):
        if affixes[index]:
            whole[index - 1] = whole[index]
    return [
        Bond.AFFIX if affix else Bond.PUNCTUATED if _PUNCTUATION.search(word) else _bond(left, right)
        for word, affix, (left, right) in zip(words, affixes[1:], pairwise(whole), strict=False)
    ]


def syllable_bonds(syllables: Sequence[str]) -> list[Bond]:
    """Where word edges are unknown. A word is likely to end after a particle or an ending."""
    ties = []
    for before, left, right in zip(["", *syllables], syllables, syllables[1:], strict=False):
        is_stem = letters(left)[2] in ("ㅆ", "ㄶ", "ㅀ") or (right == "니" and letters(left)[2] == "ㅂ")
        if is_stem or _INNER_SYLLABLE.fullmatch(right) or _INNER_PAIR.fullmatch(left + right):
            ties.append(Bond.AFFIX)
        else:
            is_end = _MARKED.fullmatch(before + left) or _CLAUSE_END.fullmatch(f"-{before}{left}")
            ties.append(Bond.NONE if is_end else Bond.CLOSE)
    return ties


def _is_affix(left: str, right: str) -> bool:
    coda = letters(left[-1:])[2]
    if coda in ("ㅆ", "ㄶ", "ㅀ", "ㅎ") or left in ("하", "되", "없"):  # no word ends like these stems
        return True
    if right in (
        "이",
        "가",
        "와",
    ):  # also "this", "go" and "come"; the particle's form depends on its noun's last sound
        return bool(coda) == (right == "이") and not _MARKED.fullmatch(left)
    return bool(_AFFIX.fullmatch(right))


def _is_ending(left: str, pieces: Sequence[str], index: int) -> bool:
    right = pieces[index]
    if not _ENDING_OR_WORD.fullmatch(right):
        return False
    near = pieces[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS]
    if index == len(pieces) - 1 or any(map(_AFFIX.fullmatch, near)):
        return not _WHOLE_WORD.fullmatch(left)
    if right == "다":  # "all" is far commoner than a lone split
        return len(left) == 1 and left not in "왜뭐좀또더안못그저너난넌건걸게날널뭘"
    closed = (_MARKED, _CLAUSE_END, _CONJUNCTION, _NEGATION, _SHORT_ADVERB, _WH_WORD, _OTHER_VERB_END)
    return not any(words.fullmatch(left) for words in closed) and not _is_clitic(left, right)


@lru_cache(maxsize=4096)
def _bond(left: str, right: str) -> Bond:
    if _is_clitic(left, right):
        return Bond.CLITIC
    if _form_one_word(left, right):
        return Bond.TIGHT
    if _CONJUNCTION.fullmatch(left) or _CLAUSE_END.fullmatch(left):
        return Bond.APART
    leans_right = any(words.fullmatch(left) for words in (_DETERMINER, _SHORT_ADVERB, _WH_WORD))
    if leans_right or right == "좀" or _POSTPOSITIONAL_VERB.fullmatch(right):
        return Bond.CLOSE
    # A noun without a particle is likely the first part of a compound.
    bare = not _MARKED.fullmatch(left) or bool(_LONG_DETERMINER.fullmatch(left))
    leans_left = bool(_RELATIONAL_NOUN.fullmatch(right) or _LIGHT_VERB.fullmatch(right))
    return Bond(bare + leans_left + (bare and leans_left))


def _is_clitic(left: str, right: str) -> bool:
    """A bound noun after an adnominal ending, or a counter after a numeral."""
    adnominal = letters(left[-1:])[2] in ("ㄴ", "ㄹ")
    return bool(
        (adnominal and _BOUND_NOUN.fullmatch(right)) or (_NUMERAL.fullmatch(left) and _COUNTER.fullmatch(right))
    )


def _form_one_word(left: str, right: str) -> bool:
    """Pairs that writers often spell without the space."""
    _, vowel, coda = letters(left[-1:])
    infinitive = left.endswith(("해", "돼")) or (
        not coda and vowel in tuple("ㅏㅓㅕㅘㅝ") and not left.endswith(("가", "서", "다", "과", "사", "자"))
    )
    return bool(
        (infinitive and _AFTER_INFINITIVE.fullmatch(right))
        or (_NUMERAL.fullmatch(left) and _NUMERAL.fullmatch(right))
        or _NEGATION.fullmatch(left)
        or any(ending.fullmatch(left) and verb.fullmatch(right) for ending, verb in _AUXILIARIES)
    )
