"""Finding the site that a scenario names. A process holds each one once."""

import hashlib
from collections import OrderedDict
from functools import lru_cache
from pathlib import Path

from pydantic import Field, model_validator

from ag_comm_sim.settings import Settings, Tree
from ag_comm_sim.site.site_file import read_site_bytes, site_bytes, site_from_bytes
from ag_comm_sim.site.surface import Site
from ag_comm_sim.site.towns import StyleName, make_town
from ag_comm_sim.support.errors import InputError

_MOST_HELD = 4


class SiteSource(Settings):
    """A scenario's `site`: a file, or a made-up town."""

    file: str | None = None
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")  # the file's; loading fills it in
    style: StyleName | None = None
    seed: int = Field(0, ge=0, lt=2**63)

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_a_file(cls, data: Tree) -> Tree:
        return {"file": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_or_the_other(self) -> "SiteSource":
        if (self.file is None) == (self.style is None) or (self.file and self.seed):
            raise ValueError("give a file from `ag-comm site`, or else a style and a seed")
        return self


_held: OrderedDict[object, Site] = OrderedDict()
_carried: dict[object, bytes] = {}


def _key(source: SiteSource, size_m: float) -> object:
    return (source.style, source.seed, size_m) if source.style else source.sha256 or source.file


def find_site(source: SiteSource, size_m: float) -> Site:
    """The site of a scenario whose field is `size_m` wide."""
    key = _key(source, size_m)
    if key not in _held:
        _held[key] = _open(source, size_m)
        if len(_held) > _MOST_HELD:
            _held.popitem(last=False)
    _held.move_to_end(key)
    return _held[key]


def carry_site(source: SiteSource, size_m: float, content: bytes, name: str) -> None:
    """Use the copy that came with a bag, a run folder or a study, and not the file or the generator."""
    key = _key(source, size_m)
    if _carried.get(key) == content:
        return
    if source.sha256 and hashlib.sha256(content).hexdigest() != source.sha256:
        raise InputError(f"{name}: damaged; it is not the site that its scenario names")
    if site_from_bytes(content, name).size_m < size_m:
        raise InputError(f"{name}: damaged; its site is smaller than its scenario's field")
    _carried[key] = content
    _held.pop(key, None)


def site_content(source: SiteSource, size_m: float) -> bytes:
    """The site as a file, for a bag, a run folder or a study to carry."""
    if content := _carried.get(_key(source, size_m)):
        return content
    return _unchanged_file(source) if source.file else site_bytes(find_site(source, size_m))


def with_checksum(source: SiteSource, folder: Path) -> SiteSource:
    """A source that names its file from anywhere, and will notice if that changes."""
    if source.file is None:
        return source
    path = (folder / Path(source.file).expanduser()).absolute()
    if source.sha256 and (source.sha256 in _carried or source.sha256 in _held):
        return SiteSource(file=str(path), sha256=source.sha256)
    version = path.stat().st_mtime_ns if path.exists() else 0
    return SiteSource(file=str(path), sha256=source.sha256 or _checksum(path, version))


@lru_cache(maxsize=16)
def _checksum(path: Path, _version: int) -> str:
    return hashlib.sha256(read_site_bytes(path)).hexdigest()


def _open(source: SiteSource, size_m: float) -> Site:
    if content := _carried.get(_key(source, size_m)):
        return site_from_bytes(content, "the stored site")
    if source.style:
        return make_town(source.style, source.seed, size_m)
    return site_from_bytes(_unchanged_file(source), str(source.file))


def _unchanged_file(source: SiteSource) -> bytes:
    content = read_site_bytes(Path(source.file or ""))
    if source.sha256 and hashlib.sha256(content).hexdigest() != source.sha256:
        raise InputError(
            f"{source.file}: has changed since this scenario was loaded; "
            "put the earlier file back, or name it again with --set site=FILE"
        )
    return content
