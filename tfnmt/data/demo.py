"""A synthetic English-Chinese corpus from a small grammar. Time and place move before the verb,
relative clauses move before their noun, and counted nouns take a measure word."""

import random
from pathlib import Path

from tfnmt.base.files import replacing

Phrase = tuple[str, str]  # English, Chinese


def phrases(text: str) -> list[list[str]]:
    return [entry.split("/") for entry in text.split(", ")]


PEOPLE = phrases(
    "the teacher/老师, the doctor/医生, the student/学生, the driver/司机, the cook/厨师, the child/孩子, "
    "my friend/我的朋友, my sister/我的姐姐, your brother/你的哥哥, our neighbour/我们的邻居, Mr Wang/王先生, Anna/安娜"
)
THINGS = phrases(
    "book/本/书, dictionary/本/词典, cat/只/猫, dog/只/狗, bird/只/鸟, horse/匹/马, car/辆/汽车, bicycle/辆/自行车, "
    "table/张/桌子, ticket/张/票, map/张/地图, chair/把/椅子, key/把/钥匙, shirt/件/衬衫, jacket/件/夹克, "
    "flower/朵/花, computer/台/电脑, skirt/条/裙子, box/个/盒子, quilt/床/被子, puzzle/个/拼图"
)
QUALITIES = phrases("red/红色的, white/白色的, black/黑色的, big/大, small/小, new/新, beautiful/漂亮的")
VERBS = phrases("buy/bought/买, sell/sold/卖, see/saw/看见, find/found/找到, draw/drew/画, borrow/borrowed/借")
PLACES = phrases(
    "at the market/在市场, in the park/在公园, at school/在学校, in Beijing/在北京, in the shop/在商店, "
    "at the station/在车站, near the river/在河边"
)
PAST = phrases("yesterday/昨天, last week/上周, this morning/今天早上, last year/去年, on Monday/星期一")
FUTURE = phrases("tomorrow/明天, next week/下周, tonight/今晚, next year/明年")
UNITS = "one two three four five six seven eight nine".split()  # noqa: SIM905
TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
DIGITS = ["", *"一二三四五六七八九"]


def number(value: int) -> Phrase:
    tens, units = divmod(value, 10)
    if not tens:
        return UNITS[units - 1], "两" if units == 2 else DIGITS[units]
    if tens == 1:
        return TEENS[units], f"十{DIGITS[units]}"
    return TENS[tens - 2] + (f"-{UNITS[units - 1]}" if units else ""), f"{DIGITS[tens]}十{DIGITS[units]}"


def perhaps(draw: random.Random, choices: list[list[str]]) -> Phrase:
    english, chinese = draw.choice(choices)
    return (f" {english}", chinese) if draw.random() < 0.6 else ("", "")


def thing(draw: random.Random) -> Phrase:
    noun, measure, chinese = draw.choice(THINGS)
    quality, chinese_quality = perhaps(draw, QUALITIES)
    chinese = measure + chinese_quality + chinese
    if draw.random() < 0.25:
        (person, chinese_person), (_, past, verb) = draw.choice(PEOPLE), draw.choice(VERBS)
        return f"the{quality} {noun} that {person} {past}", f"{chinese_person}{verb}的那{chinese}"
    value = draw.randint(1, draw.choice((1, 9, 9, 99)))
    if value == 1:
        return f"a{quality} {noun}", f"一{chinese}"
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + ("es" if noun.endswith("x") else "s")
    count, chinese_count = number(value)
    return f"{count}{quality} {plural}", chinese_count + chinese


def sentence(draw: random.Random) -> Phrase:
    (who, who_zh), (what, what_zh), (where, where_zh) = (
        draw.choice(PEOPLE),
        thing(draw),
        perhaps(draw, PLACES),
    )
    plain, past, verb = draw.choice(VERBS)
    form = draw.choice(("past", "past", "future", "negative", "question"))
    when, when_zh = perhaps(draw, FUTURE if form == "future" else PAST)
    english, chinese = {
        "past": (f"{who} {past} {what}{where}{when}.", f"{where_zh}{verb}了{what_zh}。"),
        "future": (f"{who} will {plain} {what}{where}{when}.", f"会{where_zh}{verb}{what_zh}。"),
        "negative": (f"{who} did not {plain} {what}{where}{when}.", f"没有{where_zh}{verb}{what_zh}。"),
        "question": (f"did {who} {plain} {what}{where}{when}?", f"{where_zh}{verb}了{what_zh}吗？"),
    }[form]
    return english[0].upper() + english[1:], who_zh + when_zh + chinese


def demo_pairs(count: int = 12_000) -> list[Phrase]:
    draw = random.Random(0)
    return [sentence(draw) for _ in range(count)]


def write_demo(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_text(
            "".join(f"{english}\t{chinese}\n" for english, chinese in [("en", "zh"), *demo_pairs()]), "utf-8"
        )
    return path
