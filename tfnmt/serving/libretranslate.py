"""LibreTranslate's `/languages` and `/translate`, which Weblate, OmegaT and other tools call."""

import asyncio
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import babel
import numpy as np
from aiohttp import web
from grpc import StatusCode

from tfnmt.base.languages import parse, same_language, usual_script
from tfnmt.config.search import MAX_BEAM_SIZE, MAX_ROW_BYTES
from tfnmt.inference.contract import plain_inputs
from tfnmt.serving.batcher import Batcher, Call, Model
from tfnmt.serving.errors import Refusal
from tfnmt.serving.http_server import json_object, reply
from tfnmt.serving.registry import Served
from tfnmt.serving.service import DEFAULT_SIGNATURE

# Callers ask for these by LibreTranslate's older code or by its newer one, so both are listed.
OLDER_CODES = {"zh-Hans": "zh", "zh-Hant": "zt", "pt-BR": "pb"}
PREFIXES = ("", "/models/{name}")  # the second is a server of one model


def libretranslate_routes(current: Callable[[], Mapping[str, Served]], batcher: Batcher) -> list[web.RouteDef]:
    """`current` gives the models by name, as they are at each request. Those of unknown languages are left out."""

    def models_for(request: web.Request) -> Mapping[str, Served]:
        models, name = current(), request.match_info.get("name")
        if name and name not in models:
            raise Refusal(f"There is no model {name}. Serving: {', '.join(models)}.", StatusCode.NOT_FOUND)
        return {name: models[name]} if name else models

    async def languages(request: web.Request) -> web.Response:
        return reply(listing(models_for(request)))

    async def translate(request: web.Request) -> web.Response:
        fields = await fields_of(request)
        source, target = (required_text(fields, name) for name in ("source", "target"))
        served = choose(models_for(request), source, target)
        rows = rows_of(fields.get("q"), batcher)
        alternatives = count_of_alternatives(fields)
        ranked = await best_translations(served.model, rows, 1 + alternatives, batcher)
        columns: dict[str, list] = {"translatedText": [texts[0] for texts in ranked]}
        if alternatives:
            columns["alternatives"] = [texts[1:] for texts in ranked]
        if source == "auto":  # nothing was detected, but only one language leads to the target
            columns["detectedLanguage"] = [{"language": codes_of(served.source_lang)[0], "confidence": 0}] * len(rows)
        return reply(columns if isinstance(fields["q"], list) else {name: each[0] for name, each in columns.items()})

    routes = []
    for prefix in PREFIXES:
        routes.append(web.get(f"{prefix}/languages", languages))
        routes += [method(f"{prefix}/translate", translate) for method in (web.get, web.post)]
    return routes


@cache
def codes_of(language: str | None) -> tuple[str, ...]:
    """The codes by which a caller may ask for a model's language, the most exact first."""
    if not language or not (tag := parse(language)):
        return ()
    bare = tag.partition("-")[0]
    with_script = f"{bare}-{usual_script(tag)}"
    # A model of de-DE answers for de, but one of zh-TW does not answer for zh, which is Simplified.
    codes = [tag, bare] if usual_script(bare) == usual_script(tag) else [tag]
    for newer in (tag, with_script):
        if newer in OLDER_CODES:
            codes += [newer, OLDER_CODES[newer]]
    return tuple(dict.fromkeys(codes))


def name_of(code: str) -> str:
    try:
        return babel.Locale.parse(code, sep="-").english_name or code
    except babel.UnknownLocaleError, ValueError:
        return code


def listing(models: Mapping[str, Served]) -> list[dict[str, Any]]:
    """Target languages are listed too, since Weblate looks for both sides among the codes."""
    names: dict[str, str] = {}
    targets: dict[str, set[str]] = {}
    for _, source_lang, target_lang in models.values():
        if source_lang and target_lang:
            for code in codes_of(source_lang):
                targets.setdefault(code, set()).update(codes_of(target_lang))
            names |= {code: name_of(side) for side in (source_lang, target_lang) for code in codes_of(side)}
    return [{"code": code, "name": names[code], "targets": sorted(targets.get(code, ()))} for code in sorted(names)]


def closeness(asked: str, language: str | None) -> int:
    """2 for the model's own code, 1 for another that it answers for, such as de-AT for de, and else 0."""
    codes = [code.lower() for code in codes_of(language)]
    if asked.lower() in codes:
        return 2 if asked.lower() == codes[0] else 1
    if not language or len(asked) > 35 or not parse(asked):
        return 0
    return int(same_language(asked, language) and usual_script(asked) == usual_script(language))


def choose(models: Mapping[str, Served], source: str, target: str) -> Served:
    """The one model that fits best. Between equals nothing is guessed, since one may be a trial."""
    fits = {}
    for name, served in models.items():
        source_fit = bool(served.source_lang) if source == "auto" else closeness(source, served.source_lang)
        fits[name] = source_fit * closeness(target, served.target_lang)
    best = [name for name, fit in fits.items() if fit and fit == max(fits.values())]
    if not best:
        serving = ", ".join(
            f"{name} ({served.source_lang or 'unknown'} to {served.target_lang or 'unknown'})"
            for name, served in models.items()
        )
        raise Refusal(f"No model translates {source:.35} to {target:.35}. Serving: {serving}.")
    if len(best) > 1:
        raise Refusal(
            f"{' and '.join(best)} each translate {source} to {target}. Choose one in the server's address, "
            f"as in /models/{best[0]}/translate."
        )
    return models[best[0]]


async def fields_of(request: web.Request) -> Mapping[str, Any]:
    if request.method != "POST":
        return request.query
    if request.content_type == "application/json":
        return await json_object(request)
    try:
        return {**request.query, **await request.post()}
    except (ValueError, LookupError) as error:  # not in the character set or the layout that it claims
        raise Refusal(f"The form cannot be read: {error}") from error


def required_text(fields: Mapping[str, Any], name: str) -> str:
    if not isinstance(fields.get(name), str):
        raise Refusal(f"Give {name}, a language code, in a form or in JSON with Content-Type: application/json.")
    return fields[name]


def count_of_alternatives(fields: Mapping[str, Any]) -> int:
    try:
        return min(max(0, int(fields.get("alternatives") or 0)), MAX_BEAM_SIZE - 1)
    except (TypeError, ValueError, OverflowError) as error:
        raise Refusal("alternatives must be a whole number.") from error


def rows_of(q: Any, batcher: Batcher) -> np.ndarray:
    texts = q if isinstance(q, list) else [q]
    batcher.check_rows(len(texts))
    if not all(isinstance(text, str) for text in texts):
        raise Refusal("Give q, a string or a list of strings.")
    rows = np.array([text.encode(errors="replace") for text in texts], object)
    if (longest := max(map(len, rows))) > MAX_ROW_BYTES:
        raise Refusal(f"A text has {longest:,} bytes, and the limit is {MAX_ROW_BYTES:,}. Split it into paragraphs.")
    return rows


async def best_translations(model: Model, rows: np.ndarray, count: int, batcher: Batcher) -> list[list[str]]:
    """For each row, its best translation and up to `count - 1` others that the model's own beam found."""
    if count == 1:
        call = Call(model, DEFAULT_SIGNATURE, ("translation",), is_padded=False)
        outputs = await asyncio.wrap_future(batcher.submit(call, {"text": rows}))
        return [[text.decode()] for text in outputs["translation"]]
    call = Call(model, "detailed", ("translations",), is_padded=True)
    outputs = await asyncio.wrap_future(batcher.submit(call, plain_inputs("detailed", rows)))
    distinct = [dict.fromkeys([best, *filter(None, others)]) for best, *others in outputs["translations"]]
    return [[text.decode() for text in texts][:count] for texts in distinct]
