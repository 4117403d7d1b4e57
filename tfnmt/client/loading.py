"""`tfnmt.load`: one way to call a run, an export or a server."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tfnmt.base.errors import UserError
from tfnmt.client.translator import Model, Translator
from tfnmt.config.resolve import pick
from tfnmt.config.schema import flag
from tfnmt.config.search import SearchConfig
from tfnmt.config.serving import ClientConfig
from tfnmt.exporting import model_card
from tfnmt.runs.folder import Run

REQUESTS_IN_FLIGHT = 4


def load(
    model: str | Path,
    *,
    glossary: Mapping[str, str] | str | Path | None = None,
    memory: Sequence[str | Path] | str | Path | None = None,
    **settings: Any,
) -> Translator:
    """Open a run folder, an export's folder (its newest version, or one version) or grpc://HOST:PORT/NAME.

    `glossary` maps source terms to required target terms, or names a file of them. `memory` names files or
    folders of approved translations. `settings` are `beam_size`; for a server `timeout`, `tls` and `tls_ca`;
    and for a run any other search setting.
    """
    search, client = pick(SearchConfig, settings), pick(ClientConfig, settings)
    if unknown := [name for name in settings if not hasattr(search, name) and not hasattr(client, name)]:
        raise UserError(f"There is no setting {unknown[0]!r} for loading a model.")
    overrides = {name: value for name, value in settings.items() if hasattr(search, name) and name != "beam_size"}
    run, is_remote = Run(Path(model)), str(model).startswith("grpc://")
    if overrides and not run.exists():
        raise UserError(
            f"{flag(next(iter(overrides)))} is fixed in an export. Use the run's folder, or export it again."
        )

    opened: Model
    if run.exists():
        from tfnmt.client.local import RunModel

        opened, languages = RunModel.of(run, overrides), run.languages
    elif is_remote:
        from tfnmt.client.remote import RemoteModel

        opened, languages = RemoteModel(str(model), client), None
    else:
        version = find_version(Path(model))
        card = model_card.read_card(version)
        from tfnmt.exporting.session import LoadedExport

        opened = LoadedExport(version)
        languages = card.languages if card else None
    translator = Translator(opened, languages, settings.get("beam_size"), REQUESTS_IN_FLIGHT if is_remote else None)
    if glossary:
        translator.use_glossary(glossary)
    if memory:
        translator.use_memory(memory)
    return translator


def find_version(folder: Path) -> Path:
    if (folder / "saved_model.pb").exists():
        return folder
    if found := model_card.versions(folder):
        return found[-1]
    if not folder.exists():
        raise UserError(f"{folder} does not exist. A model is a run's folder, an export's, or grpc://HOST:PORT/NAME.")
    inside = [str(path) for path in sorted(folder.glob("*")) if model_card.versions(path) or Run(path).exists()]
    raise UserError(
        f"{folder} is neither a run nor an export." + (f" It holds: {', '.join(inside)}." if inside else "")
    )
